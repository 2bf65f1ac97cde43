package dev.agentresilience.springai;

import static dev.agentresilience.springai.pool.PoolApps.keyOf;
import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentScope;
import dev.agentresilience.Alert;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.scope.Callers;
import dev.agentresilience.springai.pool.PoolApps;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.anthropic.AnthropicChatOptions;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.openai.OpenAiChatOptions;

/** Requests that carry a key of their own, and tenants' shares of a model. */
class OwnKeyTest {
  @RegisterExtension final ModelApps apps = new ModelApps();
  private final ModelProvider provider = apps.provider;

  private static ChatClient.ChatClientRequestSpec withKey(App app, String sdk, String key) {
    ChatOptions.Builder<?> options =
        sdk.equals("anthropic")
            ? AnthropicChatOptions.builder().httpHeaders(Map.of("x-api-key", key))
            : OpenAiChatOptions.builder().customHeaders(Map.of("Authorization", "Bearer " + key));
    return ChatClient.create(app.get(ChatModel.class)).prompt("Hi").options(options);
  }

  @ParameterizedTest
  @ValueSource(strings = {"anthropic", "openai"})
  void aKeyHasItsOwnBreakerAndCooldownWithNoSetting(String sdk) {
    App app =
        apps.of(sdk)
            .domain("model", "retry.max-attempts=1", "breaker.consecutive-failures=2")
            .domain("model", "rate-limit.max-wait=0")
            .start();
    Map<String, ModelReply> faults =
        Map.of(
            "sk-empty", error(429, "insufficient_quota", "You exceeded your current quota"),
            "sk-busy", error(429).header("Retry-After", "60"));
    provider.always(request -> faults.getOrDefault(keyOf(request), text("Hello")));

    assertThatThrownBy(() -> withKey(app, sdk, "sk-empty").call().content());
    assertThatThrownBy(() -> withKey(app, sdk, "sk-empty").stream().content().blockLast());
    assertThatThrownBy(() -> withKey(app, sdk, "sk-busy").call().content());

    assertRejected(
        RejectionReason.BREAKER_OPEN, () -> withKey(app, sdk, "sk-empty").call().content());
    assertThat(
            assertRejected(
                RejectionReason.COOLDOWN, () -> withKey(app, sdk, "sk-busy").call().content()))
        .hasMessageNotContaining("sk-busy");
    assertThat(withKey(app, sdk, "sk-well").call().content()).isEqualTo("Hello");
    assertThat(app.get(ChatModel.class).call("Hi")).isEqualTo("Hello");
    assertThat(provider.requests())
        .extracting(PoolApps::keyOf)
        .hasSize(5)
        .startsWith("sk-empty", "sk-empty", "sk-busy", "sk-well");
  }

  @Test
  void aKeyThatSpringAiIgnoresGetsNoRateOfItsOwn() {
    App app =
        apps.of("anthropic")
            .domain("model", "rate-limit.requests=1/h", "rate-limit.max-wait=0")
            .start();
    provider.always(text("Hello"));
    ChatModel model = app.get(ChatModel.class);

    model.call(new Prompt("Hi", AnthropicChatOptions.builder().apiKey("sk-ignored").build()));

    assertThat(keyOf(provider.requests().get(0))).isNotEqualTo("sk-ignored");
    assertRejected(RejectionReason.QUOTA, () -> model.call("Hi"));
  }

  /** Stands for a model that connects wherever each request says. */
  static class Router implements ChatModel {
    @Override
    public ChatOptions getOptions() {
      return OpenAiChatOptions.builder().model("gpt").build();
    }

    @Override
    public ChatResponse call(Prompt prompt) {
      return new ChatResponse(List.of(new Generation(new AssistantMessage("Hello"))));
    }
  }

  @Test
  void anAddressCountsWhereTheApplicationsOwnModelCanFollowIt() {
    ChatModel model =
        apps.bare(Router.class)
            .domain("model", "rate-limit.requests=1/h", "rate-limit.max-wait=0")
            .start()
            .get(ChatModel.class);
    Prompt here = new Prompt("Hi", OpenAiChatOptions.builder().baseUrl(provider.url()).build());

    model.call("Hi");
    assertRejected(RejectionReason.QUOTA, () -> model.call("Hi"));
    model.call(here);
    assertRejected(RejectionReason.QUOTA, () -> model.call(here));
  }

  @Test
  void aRevokedKeyOfATenantRaisesNoAlertForTheModel() {
    List<Alert> alerts = new CopyOnWriteArrayList<>();
    App app = apps.chain(List.of("gpt", "claude")).bean(AlertChannel.class, alerts::add).start();
    provider.answer(error(401), error(404)).always(text("Hello"));

    assertThatThrownBy(() -> withKey(app, "openai", "sk-revoked").call().content());
    app.get(ChatModel.class).call("Hi");

    await().until(() -> !alerts.isEmpty());
    assertThat(alerts)
        .singleElement()
        .satisfies(alert -> assertThat(alert.detail()).contains("404"));
  }

  @Test
  void aChainAnswersUnderTheApplicationsKeyInAnOutageButNotForAKeyThatFails() {
    App app =
        apps.chain(List.of("claude", "gpt", "haiku"))
            .settings("defaults.breaker.consecutive-failures=2")
            .domain("claude", "retry.max-attempts=1")
            .domain("haiku", "retry.max-attempts=1", "rate-limit.max-wait=0")
            .start();
    Map<String, ModelReply> faults =
        Map.of(
            "sk-revoked", error(401),
            "sk-barred", error(404),
            "sk-empty", error(402),
            "sk-busy", error(429).header("Retry-After", "600"));
    provider.always(request -> faults.getOrDefault(keyOf(request), text("Hello")));

    // The later calls meet the key's own cooldown or breaker.
    for (String key : faults.keySet()) {
      assertThatThrownBy(() -> withKey(app, "anthropic", key).call().content());
      assertThatThrownBy(() -> withKey(app, "anthropic", key).stream().content().blockLast());
      assertThatThrownBy(() -> withKey(app, "anthropic", key).call().content());
    }
    assertThat(provider.requests()).extracting(PoolApps::keyOf).hasSameElementsAs(faults.keySet());

    provider.answer(error(429));
    assertThat(withKey(app, "anthropic", "sk-well").call().content()).isEqualTo("Hello");
    assertThat(keyOfLastRequest()).isEqualTo("sk-well");

    // The third call meets the breaker that the outage has opened for this key.
    provider.always(request -> keyOf(request).equals("sk-other") ? error(500) : text("Hello"));
    for (int call = 0; call < 3; call++) {
      assertThat(withKey(app, "anthropic", "sk-other").call().content()).isEqualTo("Hello");
    }
    assertThat(provider.requests()).filteredOn(each -> keyOf(each).equals("sk-other")).hasSize(2);
  }

  private String keyOfLastRequest() {
    return keyOf(provider.requests().get(provider.requests().size() - 1));
  }

  @Test
  void aPoolDoesNotAnswerUnderTheApplicationsKeyWhileTheRequestsOwnWorks() {
    App app =
        apps.chain(List.of("gpt", "claude"))
            .settings("chat.models[0].pool=equals", "chat.models[1].pool=equals")
            .start();
    provider.always(text("Hello"));

    for (int i = 0; i < 4; i++) {
      withKey(app, "openai", "sk-own").call().content();
    }

    assertThat(provider.requests()).extracting(PoolApps::keyOf).containsOnly("sk-own");
  }

  @Test
  void aTenantsShareHoldsForStreamsAndWhicheverKeyItBrings() {
    Callers callers = new Callers();
    App app =
        apps.of("anthropic")
            .bean(AgentScope.class, callers)
            .domain("model", "per-scope.rate-limit.requests=2/h", "rate-limit.max-wait=0")
            .start();
    provider.always(text("Hello"));
    ChatModel model = app.get(ChatModel.class);

    callers.as("a", model).stream("Hi").blockLast();
    withKey(app, "anthropic", "sk-one").call().content();

    assertRejected(
        RejectionReason.QUOTA, () -> withKey(app, "anthropic", "sk-two").call().content());
    assertThat(callers.as("b", model).call("Hi")).isEqualTo("Hello");
    assertThat(provider.requests()).hasSize(3);
  }
}
