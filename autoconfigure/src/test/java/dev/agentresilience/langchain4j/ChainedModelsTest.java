package dev.agentresilience.langchain4j;

import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentRun;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.autoconfigure.AgentResilienceHttpAutoConfiguration;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.langchain4j.ModelBeanTest.Listener;
import dev.agentresilience.langchain4j.Shop.Clerk;
import dev.agentresilience.langchain4j.Shop.Style;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelProvider.Request;
import dev.agentresilience.testing.ModelReply;
import dev.agentresilience.testing.SkippingTime;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.exception.HttpException;
import dev.langchain4j.exception.InternalServerException;
import dev.langchain4j.model.anthropic.AnthropicChatModel;
import dev.langchain4j.model.anthropic.AnthropicStreamingChatModel;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import dev.langchain4j.service.AiServices;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.http.client.autoconfigure.HttpClientAutoConfiguration;
import org.springframework.boot.http.client.autoconfigure.imperative.ImperativeHttpClientAutoConfiguration;
import org.springframework.boot.restclient.autoconfigure.RestClientAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientResponseException;
import reactor.adapter.JdkFlowAdapter;
import tools.jackson.databind.JsonNode;

/** Anthropic's and OpenAI's real models in a chain, counted at a server on loopback. */
class ChainedModelsTest {
  @RegisterExtension final Apps apps = new Apps();
  @AutoClose private final ModelProvider provider = new ModelProvider();

  private final Stock stock = new Stock();

  static class Stock {
    final AtomicInteger calls = new AtomicInteger();

    @Tool
    public String stock(String item) {
      return "left: " + calls.incrementAndGet();
    }
  }

  static class Models {
    @Bean
    ChatModel claude(ModelProvider provider) {
      return AnthropicChatModel.builder()
          .baseUrl(provider.url() + "/v1")
          .apiKey("key")
          .modelName("claude")
          .thinkingType("enabled")
          .thinkingBudgetTokens(1024)
          .returnThinking(true)
          .build();
    }

    @Bean
    StreamingChatModel claudeStream(ModelProvider provider) {
      return AnthropicStreamingChatModel.builder()
          .baseUrl(provider.url() + "/v1")
          .apiKey("key")
          .modelName("claude")
          .thinkingType("enabled")
          .thinkingBudgetTokens(1024)
          .returnThinking(true)
          .build();
    }

    @Bean
    ChatModel gpt(ModelProvider provider) {
      return OpenAiChatModel.builder()
          .baseUrl(provider.url() + "/v1")
          .modelName("gpt")
          .maxCompletionTokens(900)
          .returnThinking(true)
          .sendThinking(true)
          .build();
    }

    @Bean
    StreamingChatModel gptStream(ModelProvider provider) {
      return OpenAiStreamingChatModel.builder()
          .baseUrl(provider.url() + "/v1")
          .modelName("gpt")
          .returnThinking(true)
          .sendThinking(true)
          .build();
    }
  }

  private App chain(String... entries) {
    App app = apps.of(Models.class).bean(ModelProvider.class, provider);
    for (int index = 0; index < entries.length; index++) {
      String[] entry = entries[index].split(":", -1);
      String key = "chat.models[" + index + "].";
      String domain = entry[entry.length - 1].replace("Stream", "");
      app.settings(key + "bean=" + entry[0], key + "domain=" + domain)
          .domain(domain, "preset=model", "retry.initial-delay=1ms", "retry.max-attempts=2")
          .domain(domain, "breaker.enabled=false", "retry.budget.enabled=false");
      if (entry.length > 1) {
        app.settings(key + "model=" + entry[1]);
      }
    }
    return app;
  }

  private App bothChains() {
    return chain("claude", "gpt", "claudeStream", "gptStream");
  }

  private Clerk clerkOf(App app) {
    return AiServices.builder(Clerk.class)
        .chatModel(app.get(ChatModel.class))
        .streamingChatModel(app.get(StreamingChatModel.class))
        .tools(stock)
        .build();
  }

  private static ModelReply checking(String item) {
    return toolCall("stock", "{\"item\":\"" + item + "\"}");
  }

  private Request last() {
    return provider.requests().get(provider.requests().size() - 1);
  }

  @ParameterizedTest
  @EnumSource
  void anOutageSendsMaxAttemptsToEachModelAndARefusedRequestOne(Style style) {
    App app = bothChains().start();
    Clerk clerk = clerkOf(app);
    provider.always(request -> error(request.isAnthropic() ? 529 : 503));

    Throwable first = Causes.unwrap(catchThrowable(() -> style.ask(clerk, "Hi")));
    assertThat(provider.models()).containsExactly("claude", "claude", "gpt", "gpt");
    assertThat(first).isInstanceOf(InternalServerException.class).hasMessageContaining("529");
    assertThat(first.getSuppressed()).anyMatch(later -> later.getMessage().contains("503"));
    assertThat(app.get(MeterRegistry.class).get("agent.wire.requests").counters())
        .extracting(counter -> counter.count())
        .containsExactly(2.0, 2.0);

    provider.always(error(400));
    assertThatThrownBy(() -> style.ask(clerk, "Hi")).hasMessageContaining("Scripted 400");
    assertThat(provider.requests()).hasSize(5);
  }

  @ParameterizedTest
  @EnumSource
  void aDurableConversationMovesAwayAndBackAndEachModelGetsOnlyItsOwnReasoning(Style style) {
    App app = bothChains().start();
    Clerk clerk = clerkOf(app);
    provider.answer(error(529), error(529), checking("nails").thinking("By gpt.", ""));
    provider.answer(checking("screws").thinking("By claude.", "c2ln"));
    provider.answer(error(529), error(529), error(503), error(503));
    try (AgentRun ignored = app.resilience().openDurableRun("run")) {
      assertThatThrownBy(() -> style.ask(clerk, "Check")).hasMessageContaining("529");
    }
    List<Request> before = provider.requests();
    assertThat(before).hasSize(8);

    provider.answer(error(529), error(529), text("Both ", "there."));
    try (AgentRun ignored = app.resilience().openDurableRun("run")) {
      assertThat(style.ask(clerk, "Check")).isEqualTo("Both there.");
    }

    assertThat(stock.calls).hasValue(2);
    assertThat(provider.requests().get(8).body()).isEqualTo(before.get(4).body());
    assertThat(last().body()).isEqualTo(before.get(7).body());
    assertThat(last().body()).contains("By gpt.").doesNotContain("By claude.", "toolu_");
    Request toClaude = before.get(4);
    assertThat(toClaude.body()).contains("By claude.", "c2ln").doesNotContain("By gpt.", "call_");
    assertThat(toClaude.json().findValuesAsString("tool_use_id"))
        .hasSize(2)
        .isEqualTo(toClaude.json().findValuesAsString("id"));
    assertThat(before.get(0).json().has("thinking")).isTrue();
    assertThat(toClaude.json().has("thinking")).as("in a turn that gpt began").isFalse();
  }

  @ParameterizedTest
  @EnumSource
  void aLongWaitInAHeaderMovesOnAtOnceAndHoldsForTheNextCall(Style style) {
    Clerk clerk = clerkOf(bothChains().start());
    provider.answer(error(429).header("Retry-After", "40")).always(text("Hello"));

    assertThat(style.ask(clerk, "Hi")).isEqualTo("Hello");
    assertThat(style.ask(clerk, "Hi")).isEqualTo("Hello");
    assertThat(provider.models()).containsExactly("claude", "gpt", "gpt");
  }

  @Test
  void aModelWithNoSuccessorWaitsAsLongAsTheServerSays() {
    SkippingTime time = new SkippingTime();
    Clerk clerk = clerkOf(chain("gpt", "gptStream").time(time).start());
    for (Style style : Style.values()) {
      provider.answer(error(429).header("retry-after-ms", "17000"), text("Hello"));
      long start = time.nanos();
      assertThat(style.ask(clerk, "Hi")).isEqualTo("Hello");
      assertThat(Duration.ofNanos(time.nanos() - start)).isGreaterThan(Duration.ofSeconds(16));
    }
  }

  /** An application's own model, which drops the headers as LangChain4j's clients do. */
  @ImportAutoConfiguration({
    HttpClientAutoConfiguration.class,
    ImperativeHttpClientAutoConfiguration.class,
    RestClientAutoConfiguration.class,
    AgentResilienceHttpAutoConfiguration.class
  })
  static class OnRestClient {
    @Bean
    ChatModel own(RestClient.Builder builder, ModelProvider provider) {
      RestClient client = builder.baseUrl(provider.url()).build();
      return new ChatModel() {
        @Override
        public ChatResponse doChat(ChatRequest request) {
          try {
            String body = client.get().uri("/messages").retrieve().body(String.class);
            return ChatResponse.builder().aiMessage(AiMessage.from(body)).build();
          } catch (RestClientResponseException failed) {
            throw new HttpException(failed.getStatusCode().value(), "Failed");
          }
        }
      };
    }
  }

  @Test
  void theWaitIsAlsoReadFromARestClientOfBootsBuilder() {
    SkippingTime time = new SkippingTime();
    App app = apps.of(OnRestClient.class).bean(ModelProvider.class, provider).time(time).start();
    provider.answer(error(429).header("Retry-After", "17"), text("Hello"));
    long start = time.nanos();

    assertThat(app.get(ChatModel.class).chat("Hi")).contains("Hello");
    assertThat(Duration.ofNanos(time.nanos() - start)).isGreaterThan(Duration.ofSeconds(16));
  }

  @Test
  void aLimitThatASuccessShowsAsUsedUpSendsTheNextCallToTheNextModel() {
    ChatModel model = chain("gpt", "claude").start().get(ChatModel.class);
    provider.always(text("Hello"));
    provider.answer(
        text("Hello")
            .header("x-ratelimit-limit-requests", "10")
            .header("x-ratelimit-remaining-requests", "0")
            .header("x-ratelimit-reset-requests", "6m0s"));

    model.chat("Hi");
    ChatResponse answer = model.chat(UserMessage.from("Hi"));

    assertThat(provider.models()).containsExactly("gpt", "claude");
    assertThat(answer.aiMessage().attributes()).containsEntry("agent.resilience.domain", "claude");
  }

  @ParameterizedTest
  @EnumSource
  void eachModelThatIsAskedCountsForTheCallersRun(Style style) {
    App app = bothChains().settings("run.max-calls=1").start();
    Clerk clerk = clerkOf(app);
    provider.answer(error(529), error(529), text("Hello"));

    try (AgentRun ignored = app.resilience().openRun("run")) {
      assertThat(Causes.of(catchThrowable(() -> style.ask(clerk, "Hi"))))
          .anyMatch(CallRejectedException.class::isInstance);
    }
    assertThat(provider.models()).containsExactly("claude", "claude");
  }

  @Test
  void aStandInGetsItsOwnNameAndFewerParametersUntilItAccepts() {
    ChatModel model = chain("claude", "claude:haiku", "gpt").start().get(ChatModel.class);
    provider.always(
        request ->
            request.isAnthropic()
                ? error(529)
                : request.json().has("temperature") ? error(400) : text("Hello"));

    model.chat(
        ChatRequest.builder()
            .messages(UserMessage.from("Hi"))
            .modelName("opus")
            .temperature(0.2)
            .topK(5)
            .maxOutputTokens(500)
            .build());

    assertThat(provider.models()).containsExactly("opus", "opus", "haiku", "haiku", "gpt", "gpt");
    assertThat(provider.requests().get(2).json().path("top_k").asInt()).isEqualTo(5);
    assertThat(provider.requests().get(4).json().path("temperature").asDouble()).isEqualTo(0.2);
    JsonNode accepted = last().json();
    assertThat(accepted.path("max_completion_tokens").asInt()).isEqualTo(500);
    assertThat(accepted.has("max_tokens")).isFalse();
  }

  @Test
  void aReasoningModelOfOpenAiGetsTheLimitUnderTheNameThatItTakes() {
    StreamingChatModel model =
        chain("claudeStream", "gptStream:gpt-5").start().get(StreamingChatModel.class);
    provider.always(
        request ->
            request.isAnthropic()
                ? error(529)
                : request.json().has("max_tokens") ? error(400) : text("Hello"));
    Listener listener = new Listener();

    model.chat(
        ChatRequest.builder().messages(UserMessage.from("Hi")).maxOutputTokens(5_000).build(),
        listener);

    assertThat(listener.end).succeedsWithin(20, SECONDS);
    assertThat(provider.models()).containsOnlyOnce("gpt-5");
    assertThat(last().json().path("max_completion_tokens").asInt(0)).isEqualTo(5_000);
  }

  @Test
  void aStandInIsNotSentAgainTheParametersThatItHasRefused() {
    ChatModel model = chain("claude", "gpt").start().get(ChatModel.class);
    provider.always(
        request ->
            request.isAnthropic()
                ? error(529)
                : request.json().has("temperature")
                    ? error(400, "unsupported_value", "Unsupported value: 'temperature'")
                    : text("Hello"));

    for (String question : List.of("Hi", "Again")) {
      model.chat(
          ChatRequest.builder().messages(UserMessage.from(question)).temperature(0.2).build());
    }

    assertThat(provider.models()).filteredOn("gpt"::equals).hasSize(3);
  }

  @Test
  void aStandInWithNoCreditIsAskedOnce() {
    ChatModel model = chain("claude", "gpt").start().get(ChatModel.class);
    provider.always(
        request -> request.isAnthropic() ? error(529) : error(400, "billing_error", "No credit"));
    ChatRequest request =
        ChatRequest.builder().messages(UserMessage.from("Hi")).temperature(0.2).build();

    assertThatThrownBy(() -> model.chat(request)).hasMessageContaining("529");
    assertThat(provider.models()).containsOnlyOnce("gpt");
  }

  @Test
  void aStreamDoesNotMoveOnAfterItsFirstChunkAndAStandInsCanBeCancelled() {
    StreamingChatModel model = bothChains().start().get(StreamingChatModel.class);
    provider.answer(text("Hel").thenOverloadEvent());
    Listener broken = new Listener();
    model.chat("Hi", broken);
    assertThat(broken.end)
        .failsWithin(20, SECONDS)
        .withThrowableThat()
        .withMessageContaining("verload");
    assertThat(broken.parts).containsExactly("Hel");
    assertThat(provider.requests()).hasSize(1);

    provider.answer(error(529), error(529), text("a").thenHang());
    assertThat(
            JdkFlowAdapter.flowPublisherToFlux(model.chat("Hi")).blockFirst(Duration.ofSeconds(20)))
        .isEqualTo("a");
    await().until(() -> provider.abandoned() == 1);
  }
}
