package dev.agentresilience.langchain4j;

import static dev.agentresilience.testing.ModelReply.drop;
import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.text;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentRun;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.exception.InternalServerException;
import dev.langchain4j.model.anthropic.AnthropicChatModel;
import dev.langchain4j.model.anthropic.AnthropicStreamingChatModel;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.PartialResponse;
import dev.langchain4j.model.chat.response.PartialResponseContext;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import dev.langchain4j.model.chat.response.StreamingHandle;
import dev.langchain4j.model.embedding.listener.EmbeddingModelListener;
import dev.langchain4j.model.embedding.request.EmbeddingRequest;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.model.openai.OpenAiEmbeddingModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import reactor.adapter.JdkFlowAdapter;
import reactor.core.publisher.Flux;

class ModelBeanTest {
  @RegisterExtension final Apps apps = new Apps();
  @AutoClose private final ModelProvider provider = new ModelProvider();

  static class Listener implements StreamingChatResponseHandler {
    final List<String> parts = new CopyOnWriteArrayList<>();
    final CompletableFuture<ChatResponse> end = new CompletableFuture<>();

    @Override
    public void onPartialResponse(String part) {
      parts.add(part);
    }

    @Override
    public void onCompleteResponse(ChatResponse whole) {
      end.complete(whole);
    }

    @Override
    public void onError(Throwable failure) {
      end.completeExceptionally(failure);
    }
  }

  private OpenAiChatModel gpt() {
    return OpenAiChatModel.builder().baseUrl(provider.url() + "/v1").modelName("gpt").build();
  }

  private AnthropicChatModel claude() {
    return AnthropicChatModel.builder()
        .baseUrl(provider.url() + "/v1")
        .apiKey("test")
        .modelName("claude")
        .build();
  }

  private App app(String sdk, String... settings) {
    return prepare(sdk).settings(settings).start();
  }

  private App prepare(String sdk) {
    String url = provider.url() + "/v1";
    boolean isOpenAi = sdk.equals("openai");
    return apps.of()
        .bean(ChatModel.class, isOpenAi ? gpt() : claude())
        .bean(
            StreamingChatModel.class,
            isOpenAi
                ? OpenAiStreamingChatModel.builder().baseUrl(url).modelName("gpt").build()
                : AnthropicStreamingChatModel.builder()
                    .baseUrl(url)
                    .apiKey("test")
                    .modelName("claude")
                    .build())
        .domain("model", "preset=model", "retry.initial-delay=1ms", "breaker.enabled=false")
        .domain("model", "retry.budget.enabled=false", "rate-limit.max-cooldown=0");
  }

  private static Listener listenTo(App app) {
    Listener listener = new Listener();
    app.get(StreamingChatModel.class).chat("Hi", listener);
    return listener;
  }

  private int requestsFor(ModelReply reply, Runnable failing) {
    int before = provider.requests().size();
    provider.always(reply);
    assertThatThrownBy(failing::run).isInstanceOf(RuntimeException.class);
    return provider.requests().size() - before;
  }

  @ParameterizedTest
  @ValueSource(strings = {"openai", "anthropic"})
  void anOutageSendsMaxAttemptsAndAHopelessRequestOne(String sdk) {
    App app = app(sdk);
    ChatModel model = app.get(ChatModel.class);
    List<Runnable> styles =
        List.of(
            () -> model.chat("Hi"),
            () -> model.chatAsync("Hi").join(),
            () -> listenTo(app).end.orTimeout(60, SECONDS).join());

    for (Runnable style : styles) {
      assertThat(List.of(error(500), error(529), error(408), error(429), drop()))
          .extracting(reply -> requestsFor(reply, style))
          .containsExactly(3, 3, 3, 3, 3);
      assertThat(
              List.of(
                  error(429, "insufficient_quota", "You exceeded your current quota"),
                  error(400, "invalid_request_error", "Your credit balance is too low"),
                  error(413, "request_too_large", "Request exceeds the maximum size")))
          .extracting(reply -> requestsFor(reply, style))
          .containsExactly(1, 1, 1);
    }
  }

  @ParameterizedTest
  @CsvSource({"openai, false", "openai, true", "anthropic, false", "anthropic, true"})
  void aStreamIsRetriedUnseenBeforeItsFirstChunkAndFailsWithNoRepeatedTextAfterIt(
      String sdk, boolean cutShort) throws Exception {
    UnaryOperator<ModelReply> broken =
        cutShort ? ModelReply::thenCutShort : ModelReply::thenOverloadEvent;
    provider.answer(broken.apply(text()), text("Hel", "lo"), broken.apply(text("Hel")));
    App app = app(sdk);

    Listener retried = listenTo(app);
    assertThat(retried.end.get(60, SECONDS).aiMessage().text()).isEqualTo("Hello");
    assertThat(retried.parts).containsExactly("Hel", "lo");

    Listener failed = listenTo(app);
    assertThat(failed.end).failsWithin(60, SECONDS).withThrowableOfType(ExecutionException.class);
    assertThat(failed.parts).containsExactly("Hel");
    assertThat(provider.requests()).hasSize(3);
  }

  @Test
  void aStreamThatFallsSilentTimesOutAndIsClosedWhileASteadyOneLivesOn() throws Exception {
    ManualTime time = new ManualTime();
    Semaphore cues = new Semaphore(0);
    provider.answer(text("x", "y", "z").onCue(cues), text("a", "b").thenHang());
    App app =
        prepare("openai")
            .time(time)
            .domain("model", "timeout.attempt=1s", "timeout.total=1d")
            .start();

    Listener steady = listenTo(app);
    await().until(() -> provider.requests().size() == 1);
    for (int chunk = 1; chunk <= 3; chunk++) {
      time.advance(Duration.ofMillis(900));
      cues.release();
      int sent = chunk;
      await().until(() -> steady.parts.size() == sent);
    }
    assertThat(steady.end.get(60, SECONDS).aiMessage().text()).isEqualTo("xyz");

    Listener silent = listenTo(app);
    await().until(() -> silent.parts.size() == 2);
    // The gap's timeout starts only once the listener has returned.
    await()
        .until(
            () -> {
              time.advance(Duration.ofSeconds(1));
              return silent.end.isDone();
            });

    assertThatThrownBy(silent.end::join).hasCauseInstanceOf(ToolTimeoutException.class);
    assertThat(provider.requests()).hasSize(2);
    await().until(() -> provider.abandoned() == 1);
  }

  @Test
  void aCancelledStreamFreesItsPermitAndSettlesItsTokens() throws Exception {
    provider.answer(text("a").thenHang(), text("b"));
    App app =
        app(
            "openai",
            "domains.model.bulkhead.max-concurrent=1",
            "domains.model.rate-limit.output-tokens=1100/h",
            "domains.model.rate-limit.max-wait=0");
    Listener cancelling =
        new Listener() {
          @Override
          public void onPartialResponse(PartialResponse part, PartialResponseContext context) {
            context.streamingHandle().cancel();
          }
        };

    app.get(StreamingChatModel.class).chat("Hi", cancelling);
    await().until(() -> provider.abandoned() == 1);

    assertThat(listenTo(app).end.get(60, SECONDS).aiMessage().text()).isEqualTo("b");
    assertThat(cancelling.end).isNotDone();
  }

  @Test
  void aPublisherIsRetriedAndCancelledToo() {
    provider.answer(error(503), text("Hel", "lo"), text("a").thenHang());
    Flux<String> parts =
        JdkFlowAdapter.flowPublisherToFlux(app("openai").get(StreamingChatModel.class).chat("Hi"));

    assertThat(parts.limitRate(1).collectList().block(Duration.ofSeconds(60)))
        .containsExactly("Hel", "lo");
    assertThat(parts.blockFirst(Duration.ofSeconds(60))).isEqualTo("a");
    await().until(() -> provider.abandoned() == 1);
  }

  /** LangChain4j's own client also does so, when the response is there before it listens. */
  static class StreamsOnTheCallingThread implements StreamingChatModel, StreamingHandle {
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

    @Override
    public void doChat(ChatRequest request, StreamingChatResponseHandler handler) {
      handler.onPartialResponse(new PartialResponse("a"), new PartialResponseContext(this));
      closed.join();
    }

    @Override
    public void cancel() {
      closed.complete(true);
    }

    @Override
    public boolean isCancelled() {
      return closed.isDone();
    }
  }

  @Test
  void aStreamOnTheCallingThreadIsClosedWhenItIsCancelled() {
    StreamsOnTheCallingThread own = new StreamsOnTheCallingThread();
    StreamingChatModel model =
        apps.of().bean(StreamingChatModel.class, own).start().get(StreamingChatModel.class);

    Flux<String> parts = JdkFlowAdapter.flowPublisherToFlux(model.chat("Hi"));

    assertThat(parts.blockFirst(Duration.ofSeconds(60))).isEqualTo("a");
    assertThat(own.closed).succeedsWithin(60, SECONDS);
  }

  @Test
  void aStreamOnTheCallingThreadIsClosedWhenItFallsSilent() {
    StreamsOnTheCallingThread own = new StreamsOnTheCallingThread();
    ManualTime time = new ManualTime();
    Listener silent = listenTo(apps.of().time(time).bean(StreamingChatModel.class, own).start());
    await().until(() -> silent.parts.contains("a"));

    // The gap's timeout starts only once the listener has returned.
    await()
        .until(
            () -> {
              time.advance(Duration.ofMinutes(5));
              return own.isCancelled();
            });

    assertThatThrownBy(() -> silent.end.get(60, SECONDS))
        .hasCauseInstanceOf(ToolTimeoutException.class);
  }

  @Test
  void usageCountsForTheRunWithCacheWritesAndWithoutCacheReads() {
    provider.always(text("Hi").usage(2_000, 0).cache(8_000, 500));
    App app = app("anthropic", "run.max-tokens=5000");
    ChatModel model = app.get(ChatModel.class);

    try (AgentRun run = app.resilience().openRun("run-1")) {
      model.chat("Hi");
      model.chat("Hi");
      assertThatThrownBy(() -> model.chat("Hi")).hasMessageContaining("run.max-tokens");
    }
  }

  @Test
  void aPromptThatCanNeverFitTheQuotaIsNotSent() {
    ChatModel model =
        app("openai", "domains.model.rate-limit.input-tokens=100/m").get(ChatModel.class);

    assertThatThrownBy(() -> model.chat("word ".repeat(100)))
        .isInstanceOf(CallRejectedException.class);
    AiMessage reasoned = AiMessage.builder().text("Hi").thinking("word ".repeat(100)).build();
    assertThatThrownBy(() -> model.chat(UserMessage.from("Hi"), reasoned, UserMessage.from("Why?")))
        .isInstanceOf(CallRejectedException.class);
    assertThat(provider.requests()).isEmpty();
  }

  @Test
  void everyLineOfARateLimitHeaderReachesTheQuota() {
    provider.always(
        text("Hello")
            .header("RateLimit", "\"minute\";r=50;t=60")
            .header("ratelimit", "\"day\";r=0;t=3600"));
    App app = apps.of().bean(ChatModel.class, gpt()).domain("model", "rate-limit.max-wait=0");
    ChatModel model = app.start().get(ChatModel.class);

    model.chat("Hi");

    assertThatThrownBy(() -> model.chat("Hi")).isInstanceOf(CallRejectedException.class);
    assertThat(provider.requests()).hasSize(1);
  }

  @Test
  void severalModelsKeepTheirClassesAndHaveADomainEach() {
    provider.always(error(500));
    App app =
        apps.of()
            .bean(OpenAiChatModel.class, gpt())
            .bean(AnthropicChatModel.class, claude())
            .domain("open-ai-chat-model", "retry.max-attempts=1")
            .start();

    assertThatThrownBy(() -> app.get(OpenAiChatModel.class).chat("Hi")).hasMessageContaining("500");

    assertThat(provider.requests()).hasSize(1);
    assertThat(app.get(Engine.class).domains())
        .extracting(Domain::name)
        .containsExactly("anthropicChatModel", "open-ai-chat-model");
  }

  @Test
  void theLimitOfModelHoldsForSeveralModels() {
    provider.always(text("Hello"));
    App app =
        apps.of()
            .bean(OpenAiChatModel.class, gpt())
            .bean(AnthropicChatModel.class, claude())
            .domain("model", "rate-limit.requests=1/h", "rate-limit.max-wait=0")
            .start();

    app.get(OpenAiChatModel.class).chat("Hi");

    assertThatThrownBy(() -> app.get(AnthropicChatModel.class).chat("Hi"))
        .isInstanceOf(CallRejectedException.class);
  }

  record Decorator(ChatModel inner) implements ChatModel {
    @Override
    public ChatResponse chat(ChatRequest request) {
      return inner.chat(request);
    }
  }

  static class Decorated {
    @Bean
    @Primary
    ChatModel decorator(OpenAiChatModel inner) {
      return new Decorator(inner);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"model", "decorator"})
  void aDecoratorOfAModelBeanAddsNoRetryNoPermitAndNoCount(String domain) {
    App app =
        apps.of(Decorated.class)
            .bean(OpenAiChatModel.class, gpt())
            .domain(domain, "preset=model", "retry.initial-delay=1ms", "bulkhead.max-concurrent=1")
            .start();
    provider.answer(text("Hello")).always(error(500));

    assertThat(app.get(ChatModel.class).chat("Hi")).isEqualTo("Hello");
    assertThatThrownBy(() -> app.get(ChatModel.class).chat("Hi")).hasMessageContaining("500");

    assertThat(app.calls("success")).isEqualTo(1);
    assertThat(provider.requests()).hasSize(1 + 3);
  }

  @Test
  void everyWayIntoAnEmbeddingModelSendsItsAttemptsAndUsageIsSettled() {
    App app =
        apps.of()
            .bean(
                OpenAiEmbeddingModel.class,
                OpenAiEmbeddingModel.builder().baseUrl(provider.url()).modelName("small").build())
            .domain("embedding", "retry.initial-delay=1ms", "retry.max-attempts=2")
            .domain("embedding", "breaker.enabled=false", "retry.budget.enabled=false")
            .domain("embedding", "rate-limit.tokens=1000/h")
            .start();
    OpenAiEmbeddingModel model = app.get(OpenAiEmbeddingModel.class);
    provider.answer(text().usage(42, 0));

    assertThat(model.embed("four").content().vector()).containsExactly(4);
    assertThat(app.domainNamed("embedding").quota().status().limits().get(0).used()).isEqualTo(42);
    assertThat(
            List.<Runnable>of(
                () -> model.embed("a"),
                () -> model.embedAll(List.of(TextSegment.from("a"))),
                () -> model.embedAsync(EmbeddingRequest.builder().input("a").build()).join(),
                () -> model.addListener(new EmbeddingModelListener() {}).embed("a"),
                model::dimension))
        .extracting(way -> requestsFor(error(500), way))
        .containsOnly(2);
  }

  /** It cannot be subclassed, and lacks the method that LangChain4j's own models implement. */
  static class OwnModel implements ChatModel {
    final AtomicInteger calls = new AtomicInteger();

    private OwnModel() {}

    @Override
    public ChatResponse chat(ChatRequest request) {
      calls.incrementAndGet();
      throw new InternalServerException("down");
    }
  }

  @Test
  void anApplicationsOwnModelIsGuardedToo() {
    OwnModel own = new OwnModel();
    App app =
        apps.of().bean(ChatModel.class, own).domain("model", "retry.initial-delay=1ms").start();

    assertThatThrownBy(() -> app.get(ChatModel.class).chat("Hi")).hasMessage("down");
    assertThat(own.calls).hasValue(3);
  }
}
