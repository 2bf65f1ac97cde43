package dev.agentresilience.springai.pool;

import static dev.agentresilience.springai.pool.PoolApps.keyOf;
import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static dev.agentresilience.testing.NoAnswers.errorInside;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentRun;
import dev.agentresilience.Alert;
import dev.agentresilience.AlertCause;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.envelope.Envelopes;
import dev.agentresilience.springai.ChatApps;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import dev.agentresilience.tool.ToolCatalog;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.ChatClient.ChatClientRequestSpec;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.ai.tool.annotation.Tool;
import reactor.core.Disposable;

class PoolTest {
  @AutoClose private final ModelProvider provider = new ModelProvider();
  @AutoClose private App app;

  private final AtomicInteger lookUps = new AtomicInteger();

  class Stock {
    @Tool
    public String stock() {
      return "left-" + lookUps.incrementAndGet();
    }
  }

  private App pool(String sdk, String... keys) {
    app = PoolApps.of(provider, sdk, List.of(keys)).settings("shutdown.grace=0");
    List.of(keys).forEach(key -> app.domain(key, "retry.initial-delay=1ms"));
    return app;
  }

  private ChatClientRequestSpec prompt() {
    return app.get(ChatClient.Builder.class).build().prompt("Hi").tools(new Stock());
  }

  private String ask(boolean stream) {
    return ChatApps.ask(prompt(), stream);
  }

  private String keys() {
    return String.join("", provider.requests().stream().map(PoolApps::keyOf).toList());
  }

  private static ModelReply reasoned(String by) {
    return toolCall("stock", "{}").thinking("thought-of-" + by, "signed-for-" + by);
  }

  @ParameterizedTest
  @CsvSource({"anthropic,false", "anthropic,true", "openai,false", "openai,true"})
  void aConversationStaysWhileItsKeyIsWellAndItsReasoningNeverLeavesThat(
      String sdk, boolean stream) {
    pool(sdk, "a", "b", "c").start();
    provider.answer(reasoned("a"), reasoned("a"), error(429).header("Retry-After", "60"));
    provider.answer(reasoned("b"), text("Done")).always(text("Hello"));

    assertThat(ask(stream)).isEqualTo("Done");
    ask(stream);
    ask(stream);
    ask(stream);

    assertThat(keys()).isEqualTo("aaabb" + "cbc");
    assertThat(provider.requests().get(2).body()).contains("thought-of-a");
    assertThat(provider.requests().get(3).body())
        .contains("left-2")
        .doesNotContain("of-a", "for-a");
    assertThat(provider.requests().get(4).body()).contains("of-b").doesNotContain("of-a", "for-a");
    assertThat(lookUps).hasValue(3);
  }

  @Test
  void reasoningOfNoKnownKeyIsSentToNone() {
    pool("anthropic", "a", "b").start();
    provider.answer(text("Hello").thinking("A thought", "signed-for-b")).always(text("Done"));
    List<Message> history = new ArrayList<>(List.of(new UserMessage("Hi")));
    // As in a chat memory from before the pool.
    history.add(app.get(PoolApps.class).b().call(new Prompt(history)).getResult().getOutput());
    history.add(new UserMessage("Go on"));

    app.get(ChatModel.class).call(new Prompt(history));

    assertThat(keys()).isEqualTo("ba");
    assertThat(provider.requests().get(1).body()).contains("Hello").doesNotContain("signed-for-b");
  }

  @Test
  void aNewConversationGoesWhereTheQuotaAndTheBulkheadHaveMostRoom() {
    pool("openai", "a", "b").domain("a", "rate-limit.requests=1000/h");
    app.domain("b", "rate-limit.requests=100000/h", "bulkhead.max-concurrent=2").start();
    provider.always(text("Hello"));
    for (int call = 0; call < 4; call++) {
      ask(false);
    }
    assertThat(keys()).isEqualTo("abbb");

    provider.answer(text("Hel").thenHang());
    Disposable underWay = prompt().stream().content().subscribe();
    await().until(() -> keys().length() == 5);
    ask(false);
    ask(false);
    underWay.dispose();

    assertThat(keys()).isEqualTo("abbb" + "baa");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRevokedKeyLosesNoCallIsLeftOutAndAlerts(boolean stream) {
    List<Alert> alerts = new CopyOnWriteArrayList<>();
    pool("openai", "a", "b", "c").bean(AlertChannel.class, alerts::add);
    app.domain("b", "breaker.open-for=1h").start();
    provider.always(request -> keyOf(request).equals("b") ? error(401) : text("Hello"));

    for (int call = 0; call < 7; call++) {
      assertThat(ask(stream)).isEqualTo("Hello");
    }

    assertThat(keys()).isEqualTo("abcacaca");
    await().until(() -> !alerts.isEmpty());
    assertThat(alerts.get(0).cause()).isEqualTo(AlertCause.MODEL_UNUSABLE);
    assertThat(alerts.get(0).subject()).isEqualTo("b");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCallReturnsToAThrottledKeyAndWaitsWhenTheOtherIsRevoked(boolean stream) {
    pool("openai", "a", "b").settings("chat.max-wait=20ms").start();
    provider.answer(error(429).header("retry-after-ms", "300"), error(401), text("Hello"));

    assertThat(ask(stream)).isEqualTo("Hello");
    assertThat(keys()).isEqualTo("aba");
  }

  @Test
  void whenEveryKeysQuotaIsUsedACallWaitsLongerThanMaxWait() {
    pool("openai", "a", "b").settings("chat.max-wait=0");
    app.domain("a", "rate-limit.requests=1/s").domain("b", "rate-limit.requests=1/s").start();
    provider.always(text("Hello"));

    for (int call = 0; call < 4; call++) {
      assertThat(ask(false)).isEqualTo("Hello");
    }
    assertThat(keys()).hasSize(4).contains("a", "b");
  }

  @Test
  void anEqualGetsAllOfTheRequestsOptionsButItsOwnHeaders() {
    pool("openai", "a", "b").start();
    provider.always(text("Hello"));

    for (int call = 0; call < 2; call++) {
      prompt()
          .options(
              OpenAiChatOptions.builder()
                  .model("gpt-mini")
                  .reasoningEffort("high")
                  .toolChoice("required")
                  .customHeaders(Map.of("x-trace", "7")))
          .call()
          .content();
    }

    assertThat(keys()).isEqualTo("ab");
    ModelProvider.Request second = provider.requests().get(1);
    assertThat(second.json()).isEqualTo(provider.requests().get(0).json());
    assertThat(second.body()).contains("gpt-mini", "high", "required");
    assertThat(second.headers()).containsKeys("x-b", "x-trace").doesNotContainKey("x-a");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aResumedRunStaysWithItsKeyAndHasRecordedNoResponseWithoutAnAnswer(boolean stream) {
    pool("anthropic", "a", "b").domain("a", "retry.max-attempts=1");
    app.domain("b", "retry.max-attempts=1").start();
    provider.answer(
        text("Hello"), reasoned("b"), errorInside(502, "Down"), ModelReply.raw("text/html", ""));
    provider.answer(text("Hello"), text("Hello"), text("Done"));
    ask(stream);

    try (AgentRun ignored = app.resilience().openDurableRun("run")) {
      assertThatThrownBy(() -> ask(stream)).hasMessageContaining("Down");
    }
    ask(stream);
    ask(stream);
    try (AgentRun ignored = app.resilience().openDurableRun("run")) {
      assertThat(ask(stream)).isEqualTo("Done");
    }

    assertThat(keys()).isEqualTo("a" + "bba" + "ab" + "b");
    assertThat(provider.requests().get(3).body()).doesNotContain("signed-for-b");
    assertThat(provider.requests().get(6).body()).contains("signed-for-b", "left-1");
    assertThat(lookUps).hasValue(1);
  }

  @Test
  void theEnvelopeHoldsInAnOutageAndInTheWorstCase() {
    pool("openai", "a", "b", "c").settings("defaults.breaker.enabled=false").start();
    ChatModel model = app.get(ChatModel.class);

    provider.always(error(500));
    assertThatThrownBy(() -> model.call("Hi")).hasMessageContaining("500");
    assertThat(keys()).isEqualTo("aaabbbccc");

    provider.always(error(429));
    assertThatThrownBy(() -> model.call("Hi")).hasMessageContaining("429");
    assertThat(keys()).hasSizeBetween(9 + 10, 9 + 12);
    assertThat(Envelopes.of(app.get(Engine.class), app.get(ToolCatalog.class)).table())
        .containsPattern("a +a +12 +12 +40m +retry 3 x models 4");
  }

  @Test
  void aModelAfterThePoolIsAskedOnlyWhenAllItsMembersHaveFailed() {
    pool("openai", "a", "b")
        .settings("chat.models[2].bean=c", "chat.models[2].domain=model")
        .start();
    provider.answer(text("Hello"), error(401), error(401)).always(text("Hello"));

    ask(false);
    ask(false);

    assertThat(keys()).isEqualTo("a" + "bac");
  }

  @Test
  void twoMembersInOneDomainAreAMistake() {
    pool("openai", "a", "b").settings("chat.models[1].domain=a");

    assertThatThrownBy(app::start)
        .hasStackTraceContaining("Two models of pool keys are in domain a");
  }
}
