package dev.agentresilience.springai;

import static dev.agentresilience.springai.ChatApps.client;
import static dev.agentresilience.springai.ModelApps.used;
import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.springai.provider.Dialect;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.test.util.ReflectionTestUtils;

/** What Spring AI has from 2.1 on. It is named in strings, as these classes are compiled on 2.0. */
@EnabledIf("dev.agentresilience.springai.ModelApps#isSpringAi21")
class SpringAi21Test {
  @RegisterExtension final ModelApps apps = new ModelApps();
  private final ModelProvider provider = apps.provider;

  record Verdict(boolean buy) {}

  @Test
  void theFinishReasonErrorFailsAWholeAnswerAndAStreamThatHasBegun() {
    ChatModel model = apps.of("openai").start().get(ChatModel.class);
    provider.answer(
        text("Hel").finishReason("error"), text("Hello"), text("Hel").finishReason("error"));

    assertThat(model.call("Hi")).isEqualTo("Hello");
    assertThatThrownBy(() -> model.stream("Hi").blockLast()).hasMessageContaining("error");
    assertThat(provider.requests()).hasSize(3);
  }

  @Test
  void anAnswerThatAFilterStoppedIsNotAskedForAgain() {
    App app = apps.of("openai").start();
    provider.always(text().finishReason("content_filter"));

    assertThatThrownBy(
            () ->
                client(app)
                    .prompt("Buy?")
                    .advisors(RepairAdvisor.of(Verdict.class))
                    .call()
                    .entity(Verdict.class))
        .extracting(failure -> failure.getClass().getSimpleName())
        .isEqualTo("ContentFilteredException");
    assertThat(provider.requests()).hasSize(1);
  }

  @Test
  void reasoningCountsInTheEstimateOfAPromptAndOfACancelledStream() {
    App app =
        apps.of("anthropic")
            .domain("model", "rate-limit.input-tokens=500/h", "rate-limit.output-tokens=9000/h")
            .start();
    ChatModel model = app.get(ChatModel.class);
    String thought = "word ".repeat(800);
    provider.answer(
        text("Hi").thinking(thought, "signed").usage(1, 0),
        text("Hi").thinking(thought, "signed").thenHang());
    AssistantMessage answer = model.call(new Prompt("Hi")).getResult().getOutput();

    model.stream(new Prompt("Hi")).blockFirst();

    await()
        .untilAsserted(
            () -> assertThat(used(app, "model", "output-tokens")).isBetween(800L, 2000L));
    assertThatThrownBy(
            () -> model.call(new Prompt(new UserMessage("Hi"), answer, new UserMessage("Why?"))))
        .hasMessageContaining("input-tokens");
  }

  @Test
  void theResponsesApiSendsItsAttemptsAndNotItsSdksRetries() throws Exception {
    ChatModel model =
        apps.responses()
            .settings("chat.models[0].bean=openAiResponsesChatModel", "chat.models[0].model=mini")
            .settings("chat.models[0].domain=model")
            .domain("model", "retry.initial-delay=1ms", "breaker.enabled=false")
            .start()
            .get(ChatModel.class);
    provider.always(error(500));

    assertThatThrownBy(() -> model.call("Hi")).hasMessageContaining("500");
    assertThatThrownBy(() -> model.stream("Hi").blockLast()).hasMessageContaining("500");
    provider.always(ModelReply.json(FAILED_RESPONSE));
    assertThatThrownBy(() -> model.call("Hi")).hasMessageContaining("server_error");

    assertThat(provider.models()).hasSize(3 * 3).containsOnly("mini");
    assertThat(provider.requests()).allMatch(request -> request.path().endsWith("/responses"));
  }

  @Test
  void anApplicationsOwnModelMayPassOnTheOptionsOfTheResponsesApi() throws Exception {
    ChatOptions options = apps.responses().start().get(ChatModel.class).getOptions();
    ChatModel own =
        new EveryModelTest.Own() {
          @Override
          public ChatOptions getOptions() {
            return options;
          }
        };

    ChatModel model = apps.bare().bean(ChatModel.class, own).start().get(ChatModel.class);

    assertThat(model.call("Hi")).isEqualTo("Hello");
  }

  @Test
  void aRequestToTheResponsesApiIsPricedUnderTheNameThatItIsSentWith() throws Exception {
    ChatModel model = apps.responses().start().get(ChatModel.class);
    ChatOptions.Builder<?> builder = model.getOptions().mutate();
    ReflectionTestUtils.invokeMethod(builder, "deploymentName", "east");
    ChatOptions options = builder.build();
    provider.always(error(400));

    assertThatThrownBy(() -> model.call(new Prompt("Hi", options))).hasMessageContaining("400");

    assertThat(provider.models()).containsExactly(Dialect.of(options).modelOf(options));
  }

  private static final String FAILED_RESPONSE =
      """
      {"id": "resp_1", "object": "response", "status": "failed", "output": [],
       "error": {"code": "server_error", "message": "The model failed"}}""";
}
