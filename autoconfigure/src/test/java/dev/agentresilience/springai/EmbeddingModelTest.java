package dev.agentresilience.springai;

import static dev.agentresilience.springai.ModelApps.used;
import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.NoAnswers.errorInside;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.ai.document.Document;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.ai.model.openai.autoconfigure.OpenAiEmbeddingAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;

class EmbeddingModelTest {
  @RegisterExtension final ModelApps apps = new ModelApps();
  private final ModelProvider provider = apps.provider;

  @ImportAutoConfiguration(OpenAiEmbeddingAutoConfiguration.class)
  static class OpenAi {}

  @Test
  void aResponseWithNoVectorIsRetried() {
    App app = apps.bare(OpenAi.class).domain("embedding", "retry.initial-delay=1ms").start();
    String usage = "{\"prompt_tokens\":1,\"total_tokens\":1}";
    provider.answer(
        errorInside(502, "Provider returned error"),
        ModelReply.json("{\"data\":[],\"model\":\"e\",\"usage\":" + usage + "}"),
        text());

    assertThat(app.get(EmbeddingModel.class).embed("four")).containsExactly(4);
  }

  @Test
  void fiftyBatchesArePacedAndA429RepeatsOnlyItsOwn() {
    ManualTime time = new ManualTime();
    App app =
        apps.bare(OpenAi.class)
            .time(time)
            .domain("embedding", "rate-limit.requests=5/s", "timeout.total=1h")
            .start();
    List<Long> arrivals = new CopyOnWriteArrayList<>();
    provider.always(
        request -> {
          arrivals.add(time.nanos());
          return arrivals.size() == 20 ? error(429) : text();
        });
    List<Document> documents =
        IntStream.rangeClosed(1, 50).mapToObj(size -> new Document("x".repeat(size))).toList();
    EmbeddingModel model = app.get(EmbeddingModel.class);

    CompletableFuture<List<float[]>> vectors =
        CompletableFuture.supplyAsync(
            () -> model.embed(documents, null, all -> all.stream().map(List::of).toList()));
    Awaitility.await()
        .pollInterval(Duration.ofMillis(2))
        .until(
            () -> {
              if (app.domainNamed("embedding").permits().available() == 100
                  || app.domainNamed("embedding").quota().status().queued() > 0) {
                time.advance(Duration.ofMillis(100));
              }
              return vectors.isDone();
            });

    assertThat(vectors.join())
        .extracting(vector -> (int) vector[0])
        .containsExactlyElementsOf(
            documents.stream().map(each -> model.getEmbeddingContent(each).length()).toList());
    assertThat(provider.requests()).hasSize(51);
    assertThat(provider.requests().get(20).body()).isEqualTo(provider.requests().get(19).body());
    for (int i = 5; i < arrivals.size(); i++) {
      assertThat(Duration.ofNanos(arrivals.get(i) - arrivals.get(i - 5)))
          .isGreaterThanOrEqualTo(Duration.ofMillis(900));
    }
  }

  @Test
  void everyWayInSendsItsAttemptsAndUsageIsSettled() {
    App app =
        apps.bare(OpenAi.class)
            .domain("embedding", "retry.initial-delay=1ms", "rate-limit.tokens=1000/m")
            .start();
    EmbeddingModel model = app.get(EmbeddingModel.class);
    provider.answer(text().usage(42, 0)).always(error(500));

    assertThat(model.embed("four")).containsExactly(4);
    assertThat(used(app, "embedding", "tokens")).isEqualTo(42);

    assertThatThrownBy(() -> model.embed(List.of("a", "b"))).hasMessageContaining("500");
    assertThatThrownBy(() -> model.embed(new Document("a"))).hasMessageContaining("500");
    assertThatThrownBy(model::dimensions).hasMessageContaining("500");
    assertThat(provider.requests()).hasSize(1 + 3 * 3);
  }
}
