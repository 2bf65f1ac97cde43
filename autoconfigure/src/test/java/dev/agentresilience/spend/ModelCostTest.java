package dev.agentresilience.spend;

import static dev.agentresilience.RejectionReason.SPEND_LIMIT;
import static dev.agentresilience.testing.ModelReply.drop;
import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentScope;
import dev.agentresilience.Spending;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.anthropic.AnthropicChatModel;
import dev.langchain4j.model.anthropic.AnthropicStreamingChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.PartialResponse;
import dev.langchain4j.model.chat.response.PartialResponseContext;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.model.openai.OpenAiChatRequestParameters;
import dev.langchain4j.model.openai.OpenAiEmbeddingModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import io.micrometer.core.instrument.MeterRegistry;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.document.Document;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.ai.model.anthropic.autoconfigure.AnthropicChatAutoConfiguration;
import org.springframework.ai.model.openai.autoconfigure.OpenAiChatAutoConfiguration;
import org.springframework.ai.model.openai.autoconfigure.OpenAiEmbeddingAutoConfiguration;
import org.springframework.ai.model.tool.autoconfigure.ToolCallingAutoConfiguration;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Bean;
import tools.jackson.databind.JsonNode;

/** What each kind of request is charged. Each test is a tenant of its own. */
class ModelCostTest {

  /** Ten tokens by the estimate. */
  private static final String QUESTION = "x".repeat(40);

  /** In millionths: that input as a cache's writes, and 4,096 tokens of output. */
  private static final int RESERVATION = 10 * 2 + 4_096 * 5;

  /** As in a real application, no other thread than the caller's has the tenant. */
  private static final ThreadLocal<String> CURRENT = new ThreadLocal<>();

  private static volatile String tenant;

  @AutoClose private static final ModelProvider provider = new ModelProvider();

  @AutoClose private static final App app = appWith().start();

  private static App appWith(String... settings) {
    App app =
        App.of(Models.class)
            .bean(AgentScope.class, CURRENT::get)
            .properties(provider.properties())
            .properties("spring.ai.openai.embedding.model=text-embedding-3.small")
            .domain("model", "retry.initial-delay=1ms", "breaker.enabled=false")
            .settings("spend.per-scope=1/month", "prices.text-embedding-3.small.input=0.02");
    for (String model : new String[] {"claude", "gpt", "o3"}) {
      String price = "prices." + model + ".";
      app.settings(
          price + "input=1", price + "output=5", price + "cache-read=0.1", price + "cache-write=2");
    }
    return app.settings(settings);
  }

  @ImportAutoConfiguration({
    AnthropicChatAutoConfiguration.class,
    OpenAiChatAutoConfiguration.class,
    OpenAiEmbeddingAutoConfiguration.class,
    ToolCallingAutoConfiguration.class
  })
  static class Models {
    final BeanFactory beans;
    private final String url = provider.url() + "/v1";

    Models(BeanFactory beans) {
      this.beans = beans;
    }

    @Bean
    dev.langchain4j.model.chat.ChatModel claude() {
      return AnthropicChatModel.builder()
          .baseUrl(url)
          .apiKey("test")
          .modelName("claude")
          .maxTokens(4_096)
          .build();
    }

    @Bean
    dev.langchain4j.model.chat.ChatModel gpt() {
      return OpenAiChatModel.builder().baseUrl(url).modelName("gpt").build();
    }

    @Bean
    StreamingChatModel claudeStream() {
      return AnthropicStreamingChatModel.builder()
          .baseUrl(url)
          .apiKey("test")
          .modelName("claude")
          .maxTokens(4_096)
          .build();
    }

    @Bean
    StreamingChatModel gptStream() {
      return OpenAiStreamingChatModel.builder().baseUrl(url).modelName("o3").build();
    }

    @Bean
    dev.langchain4j.model.embedding.EmbeddingModel vectors() {
      return OpenAiEmbeddingModel.builder()
          .baseUrl(url)
          .modelName("text-embedding-3.small")
          .build();
    }
  }

  enum Route {
    SPRING_ANTHROPIC("anthropicChatModel", false),
    SPRING_ANTHROPIC_STREAM("anthropicChatModel", true),
    SPRING_OPENAI("openAiChatModel", false),
    SPRING_OPENAI_STREAM("openAiChatModel", true),
    LANGCHAIN4J_ANTHROPIC("claude", false),
    LANGCHAIN4J_ANTHROPIC_STREAM("claudeStream", true),
    LANGCHAIN4J_OPENAI("gpt", false),
    LANGCHAIN4J_OPENAI_STREAM("gptStream", true);

    private final String bean;
    private final boolean streams;

    Route(String bean, boolean streams) {
      this.bean = bean;
      this.streams = streams;
    }

    void ask(App app, boolean leavesAtFirstChunk) {
      Object model = app.get(Models.class).beans.getBean(bean);
      if (model instanceof ChatModel spring && streams) {
        spring.stream(QUESTION).take(leavesAtFirstChunk ? 1 : 99).blockLast();
      } else if (model instanceof ChatModel spring) {
        spring.call(QUESTION);
      } else if (model instanceof StreamingChatModel streaming) {
        Listener listener = new Listener(leavesAtFirstChunk, new CompletableFuture<>());
        streaming.chat(QUESTION, listener);
        listener.end.join();
      } else {
        ((dev.langchain4j.model.chat.ChatModel) model).chat(QUESTION);
      }
    }
  }

  private record Listener(boolean leaves, CompletableFuture<Boolean> end)
      implements StreamingChatResponseHandler {

    @Override
    public void onPartialResponse(PartialResponse part, PartialResponseContext context) {
      if (leaves) {
        context.streamingHandle().cancel();
        end.complete(false);
      }
    }

    @Override
    public void onCompleteResponse(ChatResponse whole) {
      end.complete(true);
    }

    @Override
    public void onError(Throwable failure) {
      end.completeExceptionally(failure);
    }
  }

  @BeforeEach
  void nextTenant() {
    tenant = UUID.randomUUID().toString();
    CURRENT.set(tenant);
  }

  private static BigDecimal millionths(App app) {
    return app.get(Spending.class).today(tenant).movePointRight(6);
  }

  private static void assertCharged(double millionths) {
    assertThat(millionths(app)).isEqualByComparingTo(BigDecimal.valueOf(millionths));
  }

  private static JsonNode lastRequest() {
    return provider.requests().get(provider.requests().size() - 1).json();
  }

  @ParameterizedTest
  @EnumSource
  void eachCachedTokenIsChargedOnceAndARefusalNever(Route route) {
    int writes = route.name().contains("ANTHROPIC") ? 300 : 0;
    provider.answer(error(529), error(500), text("Hel", "lo").usage(20, 7).cache(1_001, writes));

    route.ask(app, false);

    assertCharged(20 + 7 * 5 + 100.1 + writes * 2);
  }

  @ParameterizedTest
  @EnumSource
  void anAttemptWhoseUsageIsUnknownIsChargedItsReservation(Route route) {
    provider.answer(text().thenDrop(), text("Hello").usage(20, 7));

    route.ask(app, false);

    assertCharged(RESERVATION + 20 + 7 * 5);
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = ".*STREAM")
  void aCancelledStreamIsChargedForWhatItHasShown(Route route) {
    provider.answer(text("y".repeat(400), "never").onCue(new Semaphore(1)));

    route.ask(app, true);

    await().atMost(Duration.ofSeconds(10)).untilAsserted(() -> assertCharged(10 + 100 * 5));
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = ".*STREAM")
  void aStreamThatIsCutShortIsChargedItsReservationAndOneThatIsOverloadedAtOnceNothing(
      Route route) {
    provider.answer(text().thenOverloadEvent(), text("Hel").thenCutShort());

    assertThatThrownBy(() -> route.ask(app, false)).isInstanceOf(RuntimeException.class);

    assertCharged(RESERVATION);
  }

  @Test
  void aLangChain4jChainBoundsAndChargesEachModelThatItAsks() {
    try (App chain =
        appWith(
                "chat.models[0].bean=claude",
                "chat.models[0].domain=first",
                "chat.models[1].bean=gpt",
                "chat.models[1].domain=model",
                "domains.first.retry.max-attempts=1")
            .start()) {
      provider.answer(drop(), text("Hello").usage(20, 7));

      chain.get(dev.langchain4j.model.chat.ChatModel.class).chat(QUESTION);

      assertThat(lastRequest().path("max_tokens").asInt()).isEqualTo(4_096);
      assertThat(millionths(chain).intValue()).isEqualTo(RESERVATION + 55);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "SPRING_OPENAI, max_tokens",
    "SPRING_OPENAI_STREAM, max_tokens",
    "LANGCHAIN4J_OPENAI, max_tokens",
    "LANGCHAIN4J_OPENAI_STREAM, max_completion_tokens"
  })
  void aRequestWithNoMostOutputIsGivenOne(Route route, String field) {
    provider.answer(text("Hello"));

    route.ask(app, false);

    assertThat(lastRequest().propertyNames())
        .filteredOn(name -> name.startsWith("max_"))
        .hasSize(1);
    assertThat(lastRequest().path(field).asInt()).isEqualTo(4_096);
  }

  private static void askOpenAi(OpenAiChatOptions.Builder options) {
    app.get(Models.class)
        .beans
        .getBean("openAiChatModel", ChatModel.class)
        .call(new Prompt(QUESTION, options.build()));
  }

  @Test
  void aRequestThatCouldPassTheLimitOrHasNoPriceIsNotSent() {
    int before = provider.requests().size();

    assertThat(
            assertRejected(
                SPEND_LIMIT, () -> askOpenAi(OpenAiChatOptions.builder().model("gpt-mini"))))
        .hasMessageContaining("the model gpt-mini has no price");
    assertThat(
            assertRejected(
                SPEND_LIMIT,
                () -> askOpenAi(OpenAiChatOptions.builder().model("gpt").maxTokens(50_000).n(4))))
        .hasMessageContaining("never fit the limit of 1/month for tenant " + tenant);
    var fourAnswers =
        OpenAiChatRequestParameters.builder()
            .maxOutputTokens(50_000)
            .customParameters(Map.of("n", 4))
            .build();
    assertRejected(
        SPEND_LIMIT,
        () ->
            app.get(OpenAiChatModel.class)
                .chat(
                    ChatRequest.builder()
                        .messages(UserMessage.from(QUESTION))
                        .parameters(fourAnswers)
                        .build()));

    assertThat(provider.requests()).hasSize(before);
    assertCharged(0);
  }

  @Test
  void embeddingsAreChargedAndNoMeterNamesATenant() {
    provider.answer(text().usage(100, 0), text().usage(200, 0), text().usage(400, 0));

    app.get(EmbeddingModel.class).embed("a");
    app.get(EmbeddingModel.class).embed(new Document("a"));
    app.get(dev.langchain4j.model.embedding.EmbeddingModel.class).embed("a");

    assertCharged(14);
    MeterRegistry meters = app.get(MeterRegistry.class);
    assertThat(
            meters
                .get("agent.spend")
                .tags("model", "text-embedding-3.small", "domain", "embedding")
                .counter()
                .count())
        .isBetween(13.9e-6, 14.1e-6);
    assertThat(meters.getMeters()).noneMatch(meter -> meter.getId().toString().contains(tenant));
  }

  @Test
  void aHedgesLoserAndTheModelThatStandsInAreCharged() {
    try (App chain =
        appWith(
                "chat.models[0].bean=anthropicChatModel",
                "chat.models[0].domain=first",
                "chat.models[1].bean=openAiChatModel",
                "chat.models[1].domain=second",
                "domains.first.retry.max-attempts=1",
                "domains.second.hedge.delay=300ms")
            .start()) {
      Semaphore loser = new Semaphore(0);
      AtomicInteger copies = new AtomicInteger();
      provider
          .answer(drop())
          .always(
              request -> {
                if (copies.incrementAndGet() == 1) {
                  loser.acquireUninterruptibly();
                }
                return text("Hello").usage(20, 7);
              });

      chain.get(ChatModel.class).call(QUESTION);
      assertThat(millionths(chain).intValue()).isEqualTo(RESERVATION + 55);
      loser.release();

      await()
          .atMost(Duration.ofSeconds(10))
          .untilAsserted(
              () -> assertThat(millionths(chain).intValue()).isEqualTo(RESERVATION + 2 * 55));
    }
  }

  @Test
  void withNoLimitARequestIsLeftAsItIsAndAModelNeedsNoPrice() {
    try (App free = appWith("spend.per-scope=").start()) {
      provider.answer(text("Hello").usage(20, 7), text("Hello"), error(400));
      ChatModel model = free.get(Models.class).beans.getBean("openAiChatModel", ChatModel.class);

      model.call(QUESTION);
      assertThat(lastRequest().propertyNames()).noneMatch(name -> name.startsWith("max_"));
      model.call(new Prompt(QUESTION, OpenAiChatOptions.builder().model("other").build()));
      assertThatThrownBy(() -> model.call(QUESTION)).hasMessageContaining("400");

      assertThat(millionths(free)).isEqualByComparingTo("55");
    }
  }
}
