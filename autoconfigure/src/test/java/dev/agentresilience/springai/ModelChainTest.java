package dev.agentresilience.springai;

import static dev.agentresilience.springai.ChatApps.ask;
import static dev.agentresilience.springai.ChatApps.client;
import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.anthropic.errors.AnthropicServiceException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.envelope.Envelopes;
import dev.agentresilience.springai.ChatModelTest.Till;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelProvider.Request;
import dev.agentresilience.testing.ModelReply;
import dev.agentresilience.tool.ToolCatalog;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.anthropic.AnthropicChatOptions;
import org.springframework.ai.chat.client.AdvisorParams;
import org.springframework.ai.chat.client.ChatClient.ChatClientRequestSpec;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.openai.OpenAiChatModel;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.ai.openai.http.okhttp.OpenAiHttpClientBuilderCustomizer;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;

class ModelChainTest {
  private static final List<String> TWO = List.of("claude", "gpt");
  private static final List<String> THREE = List.of("claude", "haiku", "gpt");

  @RegisterExtension final ModelApps apps = new ModelApps();
  private final ModelProvider provider = apps.provider;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void inAnOutageEachModelGetsItsAttemptsAndTheFirstFailureIsThrown(boolean stream) {
    App app = apps.chain(THREE).start();
    provider.always(error(500));

    Throwable thrown = catchThrowable(() -> ask(client(app).prompt("Hi"), stream));

    assertThat(provider.models())
        .containsExactly(
            "claude", "claude", "claude", "haiku", "haiku", "haiku", "gpt", "gpt", "gpt");
    assertThat(thrown).isInstanceOf(AnthropicServiceException.class);
    assertThat(thrown.getSuppressed())
        .filteredOn(later -> later.getMessage().contains("Scripted 500"))
        .hasSize(2);
  }

  @Test
  void theEnvelopeShowsTheChainAsALayerOfItsFirstDomain() {
    App app = apps.chain(THREE).start();

    assertThat(Envelopes.of(app.get(Engine.class), app.get(ToolCatalog.class)).table())
        .isEqualTo(
            """
            domain  owner   worst case  in outage  time  layers
            claude  claude  9           9          30m   retry 3 x models 3
            gpt     gpt     3           3          10m   retry 3
            haiku   haiku   3           3          10m   retry 3""");
    assertThatThrownBy(() -> apps.chain(THREE).settings("envelope.max-calls=8").start())
        .hasMessageContaining("claude (retry 3 x models 3) is 9 calls");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLongWaitGoesToTheNextModelNowAndSoDoCallsDuringTheCooldown(boolean stream) {
    App app = apps.chain(TWO).start();
    provider.answer(error(429).header("Retry-After", "60")).always(text("Hello"));

    assertThat(ask(client(app).prompt("Hi"), stream)).isEqualTo("Hello");
    assertThat(ask(client(app).prompt("Hi"), stream)).isEqualTo("Hello");

    assertThat(provider.models()).containsExactly("claude", "gpt", "gpt");
  }

  @Test
  void theLastModelIsWaitedForLongerThanMaxWait() {
    App app = apps.chain(TWO).settings("chat.max-wait=50ms").start();
    ModelReply wait = error(429).header("retry-after-ms", "200");
    provider.answer(wait, wait, text("Hello"));

    assertThat(app.get(ChatModel.class).call("Hi")).isEqualTo("Hello");
    assertThat(provider.models()).containsExactly("claude", "gpt", "gpt");
  }

  @Test
  void aModelWithNoCreditOrAnOpenBreakerIsSkippedAtOnce() {
    App app = apps.chain(TWO).domain("claude", "breaker.consecutive-failures=1").start();
    provider
        .answer(error(400, "invalid_request_error", "Your credit balance is too low"))
        .always(text("Hello"));

    app.get(ChatModel.class).call("Hi");
    app.get(ChatModel.class).call("Hi");

    assertThat(provider.models()).containsExactly("claude", "gpt", "gpt");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theThirdAnswersAfterA503AndAPromptThatIsTooLongAndSaysSo(boolean stream) {
    App app = apps.chain(THREE).start();
    provider.always(
        request ->
            switch (request.model()) {
              case "claude" -> error(503);
              case "haiku" -> error(400, "invalid_request_error", "prompt is too long: 9 > 8");
              default -> text("Hello");
            });

    ChatClientRequestSpec request = client(app).prompt("Hi");
    ChatResponse answer =
        stream ? request.stream().chatResponse().blockFirst() : request.call().chatResponse();

    assertThat(answer.getMetadata().getModel()).isEqualTo("gpt");
    assertThat(answer.getMetadata().<String>get("agent.resilience.domain")).isEqualTo("gpt");
    assertThat(provider.models()).containsExactly("claude", "claude", "claude", "haiku", "gpt");
  }

  @Test
  void ofTheFirstModelsRefusalsOnlyTooLongMovesOn() {
    ChatModel model = apps.chain(List.of("gpt", "claude")).start().get(ChatModel.class);
    for (ModelReply tooLong :
        List.of(
            error(400, "context_length_exceeded", "This model's maximum context length is 8"),
            error(400, "context_length_exceeded", "Your input exceeds the context window"),
            error(429, "rate_limit_exceeded", "Request too large: Limit 30000, Requested 41000"),
            error(413))) {
      provider.answer(tooLong, text("Hello"));
      assertThat(model.call("Hi")).isEqualTo("Hello");
    }
    provider.answer(error(400));

    assertThatThrownBy(() -> model.call("Hi")).hasMessageContaining("Scripted 400");
    assertThat(provider.requests()).hasSize(9);
  }

  @Test
  void aStreamMovesOnAfterEmptyChunksButNotAfterText() {
    App app = apps.chain(List.of("gpt", "claude")).domain("gpt", "retry.max-attempts=1").start();
    provider.answer(text().thenOverloadEvent(), text("Hello"), text("Hel").thenOverloadEvent());

    assertThat(ask(client(app).prompt("Hi"), true)).isEqualTo("Hello");
    assertThatThrownBy(() -> ask(client(app).prompt("Hi"), true))
        .hasMessageContaining("overloaded");

    assertThat(provider.models()).containsExactly("gpt", "claude", "gpt");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRunsBudgetEndsTheCallWhicheverModelMeetsIt(boolean stream) {
    App app = apps.chain(THREE).settings("run.max-calls=1").start();
    provider.always(error(500));

    try (var run = app.resilience().openRun("run")) {
      assertRejected(RejectionReason.RUN_BUDGET, () -> ask(client(app).prompt("Hi"), stream));
    }
    assertThat(provider.models()).containsOnly("claude");
  }

  @Test
  void aChainInsideAToolIsNotRetriedByIt() {
    App app =
        apps.chain(TWO).domain("outer", "retry.initial-delay=1ms", "calls=claude,gpt").start();
    provider.always(error(500));

    assertThatThrownBy(
            () -> app.resilience().call("outer", () -> app.get(ChatModel.class).call("Hi")))
        .hasMessageContaining("500");
    assertThatThrownBy(
            () ->
                app.resilience()
                    .call("outer", () -> app.get(ChatModel.class).stream("Hi").blockLast()))
        .hasMessageContaining("500");
    assertThat(provider.requests()).hasSize(12);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aConversationChangesProviderAndComesBackWithItsToolCallsAndNoForeignSignature(
      boolean stream) {
    App app = apps.chain(TWO).domain("claude", "retry.max-attempts=1").start();
    Till till = new Till();
    provider.answer(
        toolCall("charge", "{}").thinking("Claude's thought", "signed-by-anthropic"),
        error(529),
        toolCall("charge", "{}").thinking("GPT's thought", ""),
        text("Done"));

    assertThat(ask(thinking(app).tools(till), stream)).isEqualTo("Done");

    assertThat(provider.models()).containsExactly("claude", "claude", "gpt", "claude");
    assertThat(till.charges).hasValue(2);
    Request toGpt = provider.requests().get(2);
    assertThat(toGpt.json().at("/messages/1/tool_calls/0/id").asString())
        .matches("[a-zA-Z0-9]{9}")
        .isEqualTo(toGpt.json().at("/messages/2/tool_call_id").asString());
    assertThat(toGpt.json().at("/tools/0/function/name").asString()).isEqualTo("charge");
    assertThat(toGpt.body()).contains("receipt-1").doesNotContain("signed-by", "thinking");
    assertThat(provider.requests().get(3).body())
        .contains("receipt-1", "receipt-2", "signed-by-anthropic", "budget_tokens")
        .doesNotContain("GPT's thought");
  }

  @Test
  void aTurnThatAnotherProviderBeganGoesOnWithoutThinking() {
    App app = apps.chain(TWO).domain("claude", "retry.max-attempts=1").start();
    provider.answer(error(529), toolCall("charge", "{}"), text("Done"));

    assertThat(ask(thinking(app).tools(new Till()), false)).isEqualTo("Done");

    assertThat(provider.requests().get(0).json().has("thinking")).isTrue();
    assertThat(provider.requests().get(2).json().has("thinking")).isFalse();
    assertThat(provider.requests().get(2).body()).contains("receipt-1");
  }

  private static ChatClientRequestSpec thinking(App app) {
    return client(app).prompt("Pay").options(AnthropicChatOptions.builder().thinkingEnabled(1024));
  }

  @Test
  void theRequestsOptionsGoAlongAndEachBeansOwnStayWithIt() {
    App app =
        apps.chain(THREE)
            .properties("spring.ai.anthropic.chat.top-p=0.9", "spring.ai.openai.chat.seed=7")
            .properties("spring.ai.openai.chat.max-completion-tokens=900")
            .start();
    ModelReply noCredit = error(402, "billing_error", "No credit");
    provider.answer(noCredit, noCredit, text("{\"paid\":true}"));

    Receipt receipt =
        client(app)
            .prompt("Hi")
            .advisors(AdvisorParams.ENABLE_NATIVE_STRUCTURED_OUTPUT)
            .options(ChatOptions.builder().model("opus").temperature(0.2).maxTokens(50))
            .call()
            .entity(Receipt.class);

    assertThat(receipt.paid()).isTrue();
    assertThat(provider.models()).containsExactly("opus", "haiku", "gpt");
    assertThat(provider.requests().get(1).body()).contains("\"max_tokens\":50", "paid");
    // Spring AI 2.1 sends Anthropic no sampling options.
    if (!ModelApps.isSpringAi21()) {
      assertThat(provider.requests().get(1).body())
          .contains("\"temperature\":0.2", "\"top_p\":0.9");
    }
    assertThat(provider.requests().get(2).body())
        .contains("\"temperature\":0.2", "\"max_completion_tokens\":50", "\"seed\":7", "paid")
        .doesNotContain("top_p", "\"max_tokens\"");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aStandInThatRefusesIsAskedWithoutTheSamplingAndThenWithoutTheMaximum(boolean stream) {
    App app = apps.chain(TWO).domain("claude", "retry.max-attempts=1").start();
    provider.answer(error(503), error(400), error(422), text("Hello"));
    ChatOptions.Builder<?> options = ChatOptions.builder().temperature(0.2).maxTokens(50);

    assertThat(ask(client(app).prompt("Hi").options(options), stream)).isEqualTo("Hello");

    assertThat(provider.requests().subList(1, 4))
        .extracting(each -> each.json().has("temperature") + " " + each.json().has("max_tokens"))
        .containsExactly("true true", "false true", "false false");

    provider.answer(error(503), error(400, "billing_error", "No credit"));
    assertThatThrownBy(() -> ask(client(app).prompt("Hi").options(options), stream))
        .hasMessageContaining("503");
    assertThat(provider.requests()).hasSize(6);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aStandInIsNotSentAgainTheOptionsThatItHasRefused(boolean stream) {
    App app = apps.chain(TWO).domain("claude", "retry.max-attempts=1").start();
    provider.always(
        request ->
            request.isAnthropic()
                ? error(503)
                : request.json().path("temperature").asDouble(1) != 1
                    ? error(400, "unsupported_value", "Unsupported value: 'temperature'")
                    : text("Hello"));

    for (double temperature : new double[] {0.2, 0.2, 1}) {
      ChatOptions.Builder<?> options = ChatOptions.builder().temperature(temperature).maxTokens(50);
      assertThat(ask(client(app).prompt("Hi").options(options), stream)).isEqualTo("Hello");
    }

    assertThat(provider.requests())
        .filteredOn(each -> !each.isAnthropic())
        .extracting(each -> each.json().has("temperature") + " " + each.json().has("max_tokens"))
        .containsExactly("true true", "false true", "false true", "true true");
  }

  @Test
  void aRefusalThatMayBeOfOnePromptLeavesTheNextRequestItsOptions() {
    App app = apps.chain(TWO).domain("claude", "retry.max-attempts=1").start();
    ChatOptions.Builder<?> options = ChatOptions.builder().maxTokens(50);
    ModelReply noImages = error(400, "invalid_request_error", "It does not support images");
    ModelReply tooLong = error(400, "invalid_request_error", "max_tokens exceed the context limit");
    provider.answer(error(503), noImages, noImages, error(503), tooLong, text("Hello"));
    provider.answer(error(503), text("Hello"));

    assertThatThrownBy(() -> ask(client(app).prompt("Hi").options(options), false))
        .hasMessageContaining("503");
    ask(client(app).prompt("Hi").options(options), false);
    ask(client(app).prompt("Hi").options(options), false);

    assertThat(provider.requests())
        .filteredOn(each -> !each.isAnthropic())
        .extracting(each -> each.json().has("max_tokens"))
        .containsExactly(true, false, true, false, true);
  }

  @Test
  void aStandInIsNotAskedAgainForWhatItHasFiltered() {
    App app = apps.chain(TWO).domain("claude", "retry.max-attempts=1").start();
    provider.answer(error(503), error(400, "content_filter", "It was flagged"), text("Hello"));
    ChatOptions.Builder<?> options = ChatOptions.builder().temperature(0.2);

    assertThatThrownBy(() -> ask(client(app).prompt("Hi").options(options), false))
        .hasMessageContaining("503");
    assertThat(provider.models()).containsExactly("claude", "gpt");
  }

  /** As Bedrock does with thinking on, and a model whose alias hides what it needs. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTurnThatTheFirstModelWillNotTakeBackGoesOnWithTheOneThatBeganIt(boolean stream) {
    App app = apps.chain(TWO).domain("claude", "retry.max-attempts=1").start();
    provider.answer(error(529), toolCall("charge", "{}"), error(400), text("Done"));

    assertThat(ask(client(app).prompt("Pay").tools(new Till()), stream)).isEqualTo("Done");
    assertThat(provider.models()).containsExactly("claude", "gpt", "claude", "gpt");
  }

  @Test
  void whatTheFirstModelFiltersOrRefusesOfItsOwnTurnEndsTheCall() {
    App app = apps.chain(TWO).domain("claude", "retry.max-attempts=1").start();
    provider.answer(error(529), toolCall("charge", "{}"), error(400, "refused", "It was flagged"));
    provider.answer(toolCall("charge", "{}"), error(400));

    for (String words : List.of("flagged", "Scripted 400")) {
      assertThatThrownBy(() -> ask(client(app).prompt("Pay").tools(new Till()), false))
          .hasMessageContaining(words);
    }
    assertThat(provider.models()).containsExactly("claude", "gpt", "claude", "claude", "claude");
  }

  record Receipt(boolean paid) {}

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void twoProvidersOfOneProtocolSeeNeitherTheOthersHeadersNorItsReasoning(boolean stream) {
    App app =
        apps.with(LookAlikes.class)
            .properties("spring.ai.model.chat=none")
            .settings("chat.models[0].bean=first", "chat.models[0].domain=first")
            .settings("chat.models[1].bean=second", "chat.models[1].domain=model")
            .domain("first", "retry.max-attempts=1")
            .start();
    provider.answer(toolCall("charge", "{}").thinking("A thought", ""), error(500), text("Done"));

    assertThat(ask(client(app).prompt("Pay").tools(new Till()), stream)).isEqualTo("Done");

    assertThat(provider.models()).containsExactly("first", "first", "second");
    assertThat(provider.requests().get(1).body()).contains("A thought");
    assertThat(provider.requests().get(2).body()).contains("receipt-1").doesNotContain("A thought");
    assertThat(provider.requests().get(2).headers())
        .containsEntry("authorization", "Bearer key-of-second")
        .containsKey("x-second")
        .doesNotContainKey("x-first");
  }

  static class LookAlikes {
    @Value("${spring.ai.openai.base-url}")
    String url;

    @Bean
    OpenAiChatModel first(List<OpenAiHttpClientBuilderCustomizer> customizers) {
      return model("first", customizers);
    }

    @Bean
    OpenAiChatModel second(List<OpenAiHttpClientBuilderCustomizer> customizers) {
      return model("second", customizers);
    }

    private OpenAiChatModel model(
        String name, List<OpenAiHttpClientBuilderCustomizer> customizers) {
      return OpenAiChatModel.builder()
          .options(
              OpenAiChatOptions.builder()
                  .baseUrl(url)
                  .apiKey("key-of-" + name)
                  .customHeaders(Map.of("x-" + name, "secret"))
                  .model(name)
                  .build())
          .httpClientBuilderCustomizers(customizers)
          .build();
    }
  }
}
