package dev.agentresilience.springai;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskRun.Diagnosis;
import dev.agentresilience.alert.Inbox;
import dev.agentresilience.springai.model.ModelDiagnostician;
import dev.agentresilience.task.definition.Diagnostician;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;

class DiagnosisTest {
  @RegisterExtension final Apps apps = new Apps();

  private final ModelProvider provider = new ModelProvider();
  private final Inbox slack = new Inbox(200);

  static class Jobs {
    @AgentTask
    public void nightly(String payload) {
      throw new IllegalStateException("Login refused, password=hunter22");
    }
  }

  @AfterEach
  void close() throws IOException {
    provider.close();
    slack.close();
  }

  private AgentTasks afterADeath(String... settings) {
    App app =
        apps.of(ChatApps.class, Jobs.class)
            .properties(provider.properties())
            .settings(
                "tasks.nightly.retry.max-attempts=1",
                "alerts.slack.causes=dead-letter",
                "alerts.slack.webhook-url=" + slack.url())
            .settings(settings)
            .start();
    AgentTasks tasks = app.get(AgentTasks.class);
    tasks.submit("nightly", "run-1", "private payload");
    await().atMost(Duration.ofSeconds(60)).until(() -> slack.accepted().size() == 1);
    return tasks;
  }

  @Test
  void theBeanThatTheSettingsNameIsAskedPastItsGuard() {
    provider.answer(ModelReply.text("An old password"));

    afterADeath(
        "diagnosis.enabled=true",
        "diagnosis.bean=openAiChatModel",
        "domains.model.rate-limit.input-tokens=1/h");

    await().until(() -> provider.requests().size() == 1);
    assertThat(provider.requests().get(0).body()).contains("Login refused");
  }

  @Test
  void aDeadLetterGainsAGuessFromItsRedactedErrors() {
    provider.answer(
        ModelReply.text(
            "```json\n{\"likelyCause\": \"An old password\", \"nextStep\": \"Rotate it\"}\n```"));
    AgentTasks tasks = afterADeath("diagnosis.enabled=true");

    await()
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(
            () ->
                assertThat(tasks.deadLetters().get(0).modelsGuess())
                    .isEqualTo(new Diagnosis("An old password", "Rotate it")));
    assertThat(provider.requests()).hasSize(1);
    assertThat(provider.requests().get(0).body())
        .contains("nightly", "Login refused")
        .doesNotContain("hunter22", "private payload", "\"tools\"");
  }

  @Test
  void aModelThatHangsDelaysNeitherTheAlertNorTheDeadLetter() {
    provider.always(ModelReply.hang());
    AgentTasks tasks = afterADeath("diagnosis.enabled=true");

    await().atMost(Duration.ofSeconds(60)).until(() -> provider.requests().size() == 1);
    assertThat(tasks.deadLetters()).singleElement().extracting(TaskRun::modelsGuess).isNull();
  }

  @Test
  void itIsOffUnlessAskedForAndThenNeedsAModel() {
    assertThatThrownBy(
            () ->
                apps.of(ChatApps.class)
                    .properties(provider.properties())
                    .start()
                    .get(Diagnostician.class))
        .isInstanceOf(NoSuchBeanDefinitionException.class)
        .hasMessageContaining("Diagnostician");
    assertThatThrownBy(() -> apps.of().settings("diagnosis.enabled=true").start())
        .hasStackTraceContaining("Add the starter of a model");
  }

  @Test
  void anOutageOfManyDeadLettersCostsFewQuestionsAndProseIsKept() {
    ManualTime time = new ManualTime();
    AtomicInteger questions = new AtomicInteger();
    ChatModel model =
        prompt -> {
          questions.incrementAndGet();
          return new ChatResponse(
              List.of(new Generation(new AssistantMessage("The {disk} is full."))));
        };
    try (ModelDiagnostician diagnostician = new ModelDiagnostician(model, time)) {
      Function<String, Diagnosis> guess =
          error ->
              diagnostician
                  .diagnose("nightly", List.of(error), null)
                  .toCompletableFuture()
                  .exceptionally(refused -> null)
                  .join();
      assertThat(IntStream.range(0, 100).mapToObj(i -> guess.apply("same")))
          .containsOnly(new Diagnosis("The {disk} is full.", ""));
      assertThat(questions).hasValue(1);

      assertThat(
              IntStream.range(0, 100)
                  .mapToObj(i -> guess.apply("error " + i))
                  .filter(Objects::nonNull))
          .hasSize(19);
      time.advance(Duration.ofHours(1));
      assertThat(guess.apply("later")).isNotNull();
      assertThat(questions).hasValue(21);
    }
  }
}
