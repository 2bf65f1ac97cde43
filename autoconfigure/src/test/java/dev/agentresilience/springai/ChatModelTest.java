package dev.agentresilience.springai;

import static dev.agentresilience.springai.ChatApps.client;
import static dev.agentresilience.springai.ModelApps.counted;
import static dev.agentresilience.springai.ModelApps.used;
import static dev.agentresilience.testing.CallStyle.inBackground;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.ModelReply.drop;
import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.hang;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.anthropic.errors.AnthropicIoException;
import com.openai.errors.OpenAIIoException;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.model.Guarded;
import dev.agentresilience.springai.provider.SdkInterceptor;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.anthropic.AnthropicChatModel;
import org.springframework.ai.anthropic.AnthropicChatOptions;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.observation.ChatModelMeterObservationHandler;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.tool.annotation.Tool;

/** One guarded model, with requests counted at the provider and the SDKs' settings untouched. */
class ChatModelTest {
  @RegisterExtension final ModelApps apps = new ModelApps();
  private final ModelProvider provider = apps.provider;

  @ParameterizedTest
  @ValueSource(strings = {"anthropic", "openai"})
  void aFailedCallSendsItsAttemptsAndNoMoreBlockingAndStreaming(String sdk) {
    App app =
        apps.of(sdk)
            .domain("model", "breaker.enabled=false", "retry.budget.enabled=false")
            .domain("model", "rate-limit.max-cooldown=0")
            .start();
    ChatModel model = app.get(ChatModel.class);
    Map<ModelReply, Integer> expected = new LinkedHashMap<>();
    expected.put(error(500), 3);
    expected.put(error(529), 3);
    expected.put(error(408), 3);
    expected.put(error(429), 3);
    expected.put(drop(), 3);
    expected.put(text().thenDrop(), 3);
    expected.put(error(503).header("Retry-After", "0"), 3);
    expected.put(error(400).header("x-should-retry", "true"), 3);
    expected.put(error(500).header("x-should-retry", "false"), 1);
    expected.put(error(409), 1);
    expected.put(error(429, "insufficient_quota", "You exceeded your current quota"), 1);
    expected.put(error(400, "invalid_request_error", "Your credit balance is too low"), 1);
    expected.put(
        error(429, "rate_limit_exceeded", "Request too large: Limit 30000, Requested 41000"), 1);
    expected.put(error(413, "request_too_large", "Request exceeds the maximum size"), 1);

    Map<ModelReply, Integer> blocking = new LinkedHashMap<>();
    Map<ModelReply, Integer> streaming = new LinkedHashMap<>();
    for (ModelReply fault : expected.keySet()) {
      blocking.put(fault, sentInVain(model, fault, () -> model.call("Hi")));
      streaming.put(fault, sentInVain(model, fault, () -> model.stream("Hi").blockLast()));
    }

    assertThat(blocking.values()).containsExactlyElementsOf(expected.values());
    assertThat(streaming.values()).containsExactlyElementsOf(expected.values());
    assertThat(counted(app, "agent.wire.requests")).isEqualTo(provider.requests().size());
    assertThat(provider.requests())
        .noneMatch(request -> request.headers().containsKey("x-agent-resilience-round-trip"));
  }

  /** Starts on pooled connections, on which OkHttp is keenest to resend. */
  private int sentInVain(ChatModel model, ModelReply fault, Runnable call) {
    provider.always(text("warm"));
    model.call("Hi");
    model.stream("Hi").blockLast();
    int before = provider.always(fault).requests().size();
    assertThat(catchThrowable(call::run)).isNotNull();
    return provider.requests().size() - before;
  }

  @ParameterizedTest
  @ValueSource(strings = {"anthropic", "openai"})
  void aDroppedConnectionReachesTheCallerAsTheSdksOwnException(String sdk) {
    ChatModel model = apps.of(sdk).start().get(ChatModel.class);
    provider.always(drop());
    Class<?> type = sdk.equals("openai") ? OpenAIIoException.class : AnthropicIoException.class;

    assertThatThrownBy(() -> model.call("Hi"))
        .isInstanceOf(type)
        .hasCauseInstanceOf(IOException.class);
    assertThatThrownBy(() -> model.stream("Hi").blockLast()).isInstanceOf(type);
  }

  @Test
  void aPooledConnectionThatWentStaleCostsOneAttempt() throws IOException {
    App app = apps.of("anthropic").start();
    ChatModel model = app.get(ChatModel.class);
    provider.always(text("Hello"));
    model.call("Hi");
    provider.closeConnections();

    assertThat(model.call("Hi")).isEqualTo("Hello");
    assertThat(provider.requests()).hasSize(2);
    assertThat(app.attempts("transient")).isEqualTo(1);
  }

  @Test
  void outsideAnAttemptTheSdkKeepsItsRetries() {
    App app = apps.of("anthropic").start();
    provider.always(error(500).header("retry-after-ms", "1"));

    assertThatThrownBy(() -> Guarded.unwrap(app.get(ChatModel.class)).call("Hi"))
        .hasMessageContaining("500");
    assertThat(provider.requests()).hasSize(3);
    assertThat(counted(app, "agent.wire.requests")).isZero();
  }

  @Test
  void aModelWithNoGuardOfItsOwnSendsOnceInEachAttemptOfTheCallAroundIt() {
    App app =
        apps.of("anthropic")
            .domain("own", "retry.max-attempts=2", "retry.initial-delay=1ms")
            .start();
    provider.answer(drop(), error(500));

    assertThatThrownBy(
            () ->
                app.resilience()
                    .call("own", () -> Guarded.unwrap(app.get(ChatModel.class)).call("Hi")))
        .hasMessageContaining("500");
    assertThat(provider.requests()).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"anthropic", "openai"})
  void anOutageThatBeginsInsideAToolThatCallsTheModelSendsSeven(String sdk) {
    App app =
        apps.of(sdk, Summaries.class)
            .domain("summaries", "retry.max-attempts=3", "calls=model")
            .start();
    provider.answer(toolCall("summarise", "{}")).always(error(500));

    assertThatThrownBy(
            () -> client(app).prompt("Hi").tools(app.get(Summaries.class)).call().content())
        .hasMessageContaining("500");
    assertThat(provider.requests()).hasSize(7);
  }

  public static class Summaries {
    private final ChatModel model;

    Summaries(ChatModel model) {
      this.model = model;
    }

    @Tool(description = "Summarises")
    @AgentTool(domain = "summaries", effect = Effect.NONE)
    public String summarise() {
      return model.call("Summarise");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"anthropic", "openai"})
  void aModelThatFailsAfterAChargeIsRetriedAndTheChargeRunsOnce(String sdk) {
    App app = apps.of(sdk).start();
    Till till = new Till();
    provider.answer(toolCall("charge", "{}"), error(529), drop(), text("Paid"));

    assertThat(client(app).prompt("Pay").tools(till).call().content()).isEqualTo("Paid");
    assertThat(till.charges).hasValue(1);
    assertThat(provider.requests().get(3).body()).contains("receipt-1");
  }

  /** Has no key and no record, so only the model's guard keeps it from running again. */
  static class Till {
    final AtomicInteger charges = new AtomicInteger();

    @Tool(description = "Charges the customer")
    public String charge() {
      return "receipt-" + charges.incrementAndGet();
    }
  }

  @ParameterizedTest
  @CsvSource({"anthropic, 0, 2000", "anthropic, 500, 2500", "openai, 0, 10000"})
  void tokensAreSettledAsTheProviderCountsThem(String sdk, int cacheWrites, long input) {
    App app = withTokenLimits(sdk).start();
    provider.always(text("Hello").usage(2_000, 30).cache(8_000, cacheWrites));

    app.get(ChatModel.class).call("Hi");
    assertThat(used(app, "model", "input-tokens")).isEqualTo(input);
    assertThat(used(app, "model", "output-tokens")).isEqualTo(30);

    app.get(ChatModel.class).stream("Hi").blockLast();
    assertThat(used(app, "model", "input-tokens")).isEqualTo(2 * input);
    assertThat(used(app, "model", "output-tokens")).isEqualTo(60);
  }

  @Test
  void thePromptAndTheRequestsMaximumAreReservedWhileItRuns() {
    App app = withTokenLimits("openai").start();
    long[] reserved = new long[2];
    provider.always(
        request -> {
          reserved[0] = used(app, "model", "input-tokens");
          reserved[1] = used(app, "model", "output-tokens");
          return text("Hello");
        });

    app.get(ChatModel.class)
        .call(new Prompt("x".repeat(400), ChatOptions.builder().maxTokens(77).build()));

    assertThat(reserved).containsExactly(100, 77);
  }

  @Test
  void aPromptThatCanNeverFitTheQuotaIsNotSent() {
    App app = withTokenLimits("anthropic").start();

    assertRejected(RejectionReason.QUOTA, () -> app.get(ChatModel.class).call("x".repeat(400_004)));
    assertThat(provider.requests()).isEmpty();
  }

  private App withTokenLimits(String sdk) {
    return apps.of(sdk)
        .domain("model", "rate-limit.input-tokens=100000/m", "rate-limit.output-tokens=100000/m");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void headersThatLeaveNoRoomHoldTheNextCallBack(boolean stream) {
    App app = apps.of("openai").domain("model", "rate-limit.max-wait=1s").start();
    ChatModel model = app.get(ChatModel.class);
    provider.always(
        text("Hello")
            .header("x-ratelimit-limit-requests", "1")
            .header("x-ratelimit-remaining-requests", "0")
            .header("x-ratelimit-reset-requests", "1m0s"));

    assertThat(stream ? model.stream("Hi").reduce(String::concat).block() : model.call("Hi"))
        .isEqualTo("Hello");

    assertRejected(RejectionReason.QUOTA, () -> model.call("Hi"));
    assertThat(provider.requests()).hasSize(1);
  }

  @Test
  void anAttemptThatTimesOutClosesItsConnectionAndFreesItsPermit() {
    ManualTime time = new ManualTime();
    App app =
        apps.of("anthropic")
            .time(time)
            .domain("model", "timeout.attempt=500ms", "retry.max-attempts=1")
            .start();
    provider.always(hang());
    Future<String> call = inBackground(() -> app.get(ChatModel.class).call("Hi"));
    await().until(() -> provider.requests().size() == 1);

    time.advance(Duration.ofMillis(500));

    assertThatThrownBy(() -> outcomeOf(call)).isInstanceOf(ToolTimeoutException.class);
    await()
        .pollInterval(Duration.ofMillis(10))
        .until(
            () ->
                provider.abandoned() == 1 && app.domainNamed("model").permits().available() == 100);
  }

  @ParameterizedTest
  @CsvSource({
    "anthropic, spring.ai.anthropic.timeout",
    "openai, spring.ai.openai.chat.timeout",
    "openai, spring.ai.openai.timeout"
  })
  void theDomainsTimeoutsReplaceSpringAisDefaultButNotTheApplicationsOwn(String sdk, String key) {
    provider.always(text("Hello"));
    ChatModel standard = apps.of(sdk).start().get(ChatModel.class);
    standard.call("Hi");
    standard.stream("Hi").blockLast();
    apps.of(sdk).properties(key + "=7s").start().get(ChatModel.class).call("Hi");

    assertThat(provider.requests())
        .extracting(request -> request.headers().get("x-stainless-timeout"))
        .containsExactly(null, null, "7");
  }

  @Test
  void aSteadyStreamOutlivesTheDefaultTimeoutThatWasReplaced() {
    Duration standard = Duration.ofMillis(400);
    ChatModel model =
        AnthropicChatModel.builder()
            .options(
                AnthropicChatOptions.builder()
                    .baseUrl(provider.url())
                    .apiKey("test")
                    .timeout(standard)
                    .build())
            .httpClientBuilderCustomizer(
                http -> http.interceptor(new SdkInterceptor(UncheckedIOException::new, standard)))
            .build();
    App app = apps.bare().bean(ChatModel.class, model).start();
    provider.always(text("a", "b", "c").gap(Duration.ofMillis(250)));

    assertThat(app.get(ChatModel.class).stream("Hi").reduce(String::concat).block())
        .isEqualTo("abc");
    assertThat(provider.requests()).hasSize(1);
  }

  @Test
  void aRoundTripIsObservedAndItsUsageCountedOnce() {
    ObservationRegistry observations = ObservationRegistry.create();
    App app = apps.of("anthropic").bean(ObservationRegistry.class, observations).start();
    MeterRegistry meters = app.get(MeterRegistry.class);
    observations
        .observationConfig()
        .observationHandler(new DefaultMeterObservationHandler(meters))
        .observationHandler(new ChatModelMeterObservationHandler(meters));
    provider.always(text("Hello").usage(10, 5));

    var usage = client(app).prompt("Hi").call().chatResponse().getMetadata().getUsage();

    assertThat(usage.getTotalTokens()).isEqualTo(15);
    assertThat(meters.get("gen_ai.client.operation").timer().count()).isEqualTo(1);
    assertThat(
            meters
                .get("gen_ai.client.token.usage")
                .tag("gen_ai.token.type", "total")
                .counter()
                .count())
        .isEqualTo(15);
  }

  @Test
  void aRunsTokensAreThoseOfItsRoundTrips() {
    App app = apps.of("anthropic").settings("run.max-tokens=30").start();
    ChatModel model = app.get(ChatModel.class);
    provider.always(text("Hello").usage(10, 5));

    try (var run = app.resilience().openRun("run")) {
      model.call("Hi");
      model.stream("Hi").blockLast();
      assertRejected(RejectionReason.RUN_BUDGET, () -> model.call("Hi"));
    }
    assertThat(provider.requests()).hasSize(2);
  }
}
