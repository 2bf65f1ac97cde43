package dev.agentresilience.springai;

import static dev.agentresilience.springai.ChatApps.client;
import static dev.agentresilience.springai.ModelApps.used;
import static dev.agentresilience.testing.CallStyle.inBackground;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.hang;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.springai.ChatModelTest.Till;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.prompt.Prompt;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

@ParameterizedClass
@ValueSource(strings = {"anthropic", "openai"})
class ChatStreamTest {
  @RegisterExtension final ModelApps apps = new ModelApps();
  private final ModelProvider provider = apps.provider;
  private final List<String> seen = new CopyOnWriteArrayList<>();
  private final String sdk;

  ChatStreamTest(String sdk) {
    this.sdk = sdk;
  }

  @Test
  void whatFailsBeforeTheFirstChunkIsRetriedUnseen() {
    App app = apps.of(sdk).domain("model", "retry.max-attempts=5").start();
    provider.answer(
        error(529),
        text().thenOverloadEvent(),
        text().thenDrop(),
        text().thenCutShort(),
        text("Hel", "lo"),
        text("Hel", "lo"));
    ChatModel model = app.get(ChatModel.class);

    long chunksAfterRetries = model.stream(new Prompt("Hi")).count().block();

    assertThat(provider.requests()).hasSize(5);
    assertThat(chunksAfterRetries).isEqualTo(model.stream(new Prompt("Hi")).count().block());
  }

  @Test
  void aStreamWhoseOnlyFinishReasonIsErrorIsRetried() {
    assumeTrue(sdk.equals("openai"), "Anthropic's protocol has an event for an error");
    ChatModel model = apps.of(sdk).start().get(ChatModel.class);
    provider.answer(text().finishReason("error"), text("Hello"));

    assertThat(model.stream("Hi").reduce(String::concat).block()).isEqualTo("Hello");
    assertThat(provider.requests()).hasSize(2);
  }

  @Test
  void whatFailsAfterItIsAnErrorAndRepeatsNoText() {
    App app = apps.of(sdk).start();
    for (ModelReply reply :
        List.of(
            text("Hel", "lo").thenOverloadEvent(),
            text("Hel", "lo").thenDrop(),
            text("Hel", "lo").thenCutShort())) {
      seen.clear();
      provider.answer(reply);

      assertThatThrownBy(() -> watch(app).blockLast()).isInstanceOf(RuntimeException.class);
      assertThat(seen).containsExactly("Hel", "lo");
    }
    assertThat(provider.requests()).hasSize(3);
  }

  @Test
  void aToolCallThatIsCutShortDoesNotRunAndAWholeOneRunsOnce() {
    App app = apps.of(sdk).start();
    Till till = new Till();
    provider.answer(
        toolCall("charge", "{}").thenCutShort(),
        toolCall("charge", "{}"),
        text().thenOverloadEvent(),
        text("Paid"));

    assertThat(client(app).prompt("Pay").tools(till).stream().content().collectList().block())
        .containsExactly("Paid");
    assertThat(till.charges).hasValue(1);
    assertThat(provider.requests()).hasSize(4);
  }

  @Test
  void aCancelledStreamClosesItsConnectionFreesItsPermitAndSettlesItsTokens() {
    App app =
        apps.of(sdk)
            .domain("model", "rate-limit.input-tokens=9000/h", "rate-limit.output-tokens=9000/h")
            .start();
    provider.always(text("x".repeat(40)).thenHang());

    // Several times, because the cancellation races with the error of the closed connection.
    for (int streams = 1; streams <= 10; streams++) {
      int cancelled = streams;
      Disposable stream = watch(app).subscribe();
      eventually(() -> seen.size() == cancelled);
      assertThat(freePermits(app)).isEqualTo(99);
      assertThat(used(app, "model", "output-tokens")).isGreaterThan(1_000);
      stream.dispose();

      eventually(() -> provider.abandoned() == cancelled && freePermits(app) == 100);
      eventually(() -> used(app, "model", "output-tokens") == 10L * cancelled);
      assertThat(used(app, "model", "input-tokens")).isEqualTo(cancelled);
    }
  }

  @Test
  void aStreamCancelledBeforeItsResponseIsNotSentAgain() {
    App app = apps.of(sdk).start();
    provider.always(hang());

    Disposable stream = watch(app).subscribe();
    eventually(() -> provider.requests().size() == 1);
    stream.dispose();

    eventually(() -> provider.abandoned() == 1 && freePermits(app) == 100);
    assertThat(provider.requests()).hasSize(1);
  }

  @Test
  void aStreamThatFallsSilentTimesOutAndASteadyOneLivesOn() throws Exception {
    ManualTime time = new ManualTime();
    App app =
        apps.of(sdk).time(time).domain("model", "timeout.attempt=1s", "timeout.total=1d").start();
    Semaphore cues = new Semaphore(0);
    provider.answer(text("x", "y", "z").onCue(cues), text("a", "b", "c").thenHang());

    Future<Long> steady = inBackground(() -> watch(app).count().block());
    eventually(() -> provider.requests().size() == 1);
    for (int chunk = 1; chunk <= 3; chunk++) {
      time.advance(Duration.ofMillis(900));
      cues.release();
      int sent = chunk;
      eventually(() -> seen.size() == sent);
    }
    assertThat(outcomeOf(steady)).isEqualTo(3);

    seen.clear();
    Future<String> silent = inBackground(() -> watch(app).blockLast());
    eventually(() -> seen.size() == 3);
    // The gap's timeout starts only once the subscriber has returned.
    eventually(
        () -> {
          time.advance(Duration.ofSeconds(1));
          return silent.isDone();
        });

    assertThatThrownBy(() -> outcomeOf(silent)).isInstanceOf(ToolTimeoutException.class);
    assertThat(seen).containsExactly("a", "b", "c");
    eventually(() -> provider.abandoned() == 1);
    assertThat(provider.requests()).hasSize(2);
  }

  /** OkHttp runs 64 at once, and starts each further one in the context of another. */
  @Test
  void manyStreamsAtOnceEachSendTheirOwnAttempts() {
    App app = apps.of(sdk).domain("model", "retry.max-attempts=1", "breaker.enabled=false").start();
    // Spring AI holds one of Reactor's bounded threads for each stream from Anthropic.
    int atOnce = sdk.equals("openai") ? 64 : Math.min(64, Schedulers.DEFAULT_BOUNDED_ELASTIC_SIZE);
    CompletableFuture<ModelReply> answer = new CompletableFuture<>();
    provider.always(request -> answer.join());

    CompletableFuture<?> streams =
        Flux.range(0, 80)
            .flatMap(each -> app.get(ChatModel.class).stream("Hi").onErrorComplete())
            .then()
            .toFuture();
    try {
      eventually(() -> provider.requests().size() >= atOnce && freePermits(app) == 20);
    } finally {
      answer.complete(error(500));
    }
    streams.join();

    assertThat(provider.requests()).hasSize(80);
    assertThat(ModelApps.counted(app, "agent.wire.requests")).isEqualTo(80);
    assertThat(ModelApps.counted(app, "agent.wire.resends")).isZero();
  }

  private Flux<String> watch(App app) {
    return client(app).prompt("Hi").stream().content().doOnNext(seen::add);
  }

  private static int freePermits(App app) {
    return app.domainNamed("model").permits().available();
  }

  private static void eventually(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(10)).until(condition);
  }
}
