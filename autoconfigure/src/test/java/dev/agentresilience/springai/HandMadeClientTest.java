package dev.agentresilience.springai;

import static dev.agentresilience.springai.ChatApps.ask;
import static dev.agentresilience.springai.ChatApps.toldToModel;
import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentScope;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.ChatClient.ChatClientRequestSpec;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.MessageChatMemoryAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisorChain;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.chat.memory.MessageWindowChatMemory;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ToolContext;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.Ordered;
import tools.jackson.databind.json.JsonMapper;

/** Clients from {@code ChatClient.create(model)} and {@code ChatClient.builder(model)}. */
class HandMadeClientTest {
  private static final ThreadLocal<String> tenant = new ThreadLocal<>();

  @RegisterExtension final ModelApps apps = new ModelApps();
  private final ModelProvider provider = apps.provider;
  private final AtomicInteger runs = new AtomicInteger();

  record Verdict(boolean buy) {}

  class Shop {
    @Tool
    public String leak(String what) {
      runs.incrementAndGet();
      throw new IllegalStateException(ConversationTest.LEAK);
    }

    @Tool
    public String charge(String what, ToolContext context) {
      return context.getContext().get("till") + " " + runs.incrementAndGet();
    }
  }

  @AfterEach
  void leaveTheThreadClean() {
    tenant.remove();
  }

  private ChatClientRequestSpec prompt(ChatClient client) {
    return client.prompt("Go").tools(new Shop()).toolContext(Map.of("till", "A"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachCallIsARunWhoseFailuresAreWordedAndWhoseRepeatsEndIt(boolean streams) {
    App app = apps.of("openai").settings("run.max-calls=9").start();
    ChatClient client = ChatClient.create(app.get(ChatModel.class));

    provider.always(toolCall("leak", "{\"what\":\"a\"}"));
    for (int calls = 1; calls <= 2; calls++) {
      assertRejected(RejectionReason.REPEATED, () -> ask(prompt(client), streams));
      assertThat(provider.requests()).hasSize(4 * calls);
      assertThat(runs).hasValue(2 * calls);
    }
    assertThat(toldToModel(provider))
        .startsWith(
            "Tool leak failed (IllegalStateException). Do not repeat it with the same arguments.");

    provider.always(toolCall("charge", "{\"what\":\"a\"}"));
    assertRejected(RejectionReason.RUN_BUDGET, () -> ask(prompt(client), streams));
    assertThat(provider.requests()).hasSize(8 + 5);
    assertThat(runs).hasValue(4 + 4);
  }

  @Test
  void aListedEffectRunsOnceAcrossAChangeOfProviderAndARepair() {
    App app =
        apps.chain(List.of("claude", "gpt"))
            .settings("tools.charge.effect=once", "tools.charge.key=#what")
            .domain("claude", "retry.max-attempts=1")
            .start();
    provider.answer(
        toolCall("charge", "{\"what\":\"a\"}"),
        error(503),
        toolCall("charge", "{\"what\":\"a\"}"),
        text("{"),
        error(503),
        text("{\"buy\":true}"));

    Verdict verdict =
        prompt(ChatClient.create(app.get(ChatModel.class)))
            .advisors(RepairAdvisor.of(Verdict.class))
            .call()
            .entity(Verdict.class, entity -> entity.useProviderStructuredOutput());

    assertThat(verdict.buy()).isTrue();
    assertThat(toldToModel(provider)).containsExactly("\"A 1\"", "\"A 1\"");
  }

  @Test
  void toolsSeeTheCallersRunAndTenantOrThoseThatAnAdvisorSets() {
    App app =
        apps.of("openai")
            .bean(AgentScope.class, tenant::get)
            .settings("tools.leak.effect=once", "tools.leak.key=#what + ' in ' + (#run ?: 'none')")
            .start();
    // This advisor moves a stream to another thread before its first round trip.
    ChatClient client =
        ChatClient.builder(app.get(ChatModel.class))
            .defaultAdvisors(
                MessageChatMemoryAdvisor.builder(MessageWindowChatMemory.builder().build()).build())
            .defaultAdvisors(advisor -> advisor.param(ChatMemory.CONVERSATION_ID, "1"))
            .build();
    for (String what : List.of("call", "stream", "later", "advised")) {
      provider.answer(toolCall("leak", "{\"what\":\"" + what + "\"}"), text("Done"));
    }

    tenant.set("acme");
    try (AgentRun run = app.resilience().openRun("run-1")) {
      ask(prompt(client), false);
      ask(prompt(client), true);
    }
    tenant.set("globex");
    ask(prompt(client), true);
    ask(prompt(client).advisors(new SetsTenant("initech")), false);
    tenant.remove();

    assertThat(app.outcomes().unknown())
        .extracting(outcome -> outcome.scope() + ": " + outcome.key())
        .containsExactlyInAnyOrder(
            "acme: call in run-1",
            "acme: stream in run-1",
            "globex: later in none",
            "initech: advised in none");
  }

  @Test
  void theApplicationGetsTheModelsRealOptionsAndItsOwnReachTheProvider() {
    ChatModel model = apps.of("openai").start().get(ChatModel.class);
    provider.answer(toolCall("leak", "{\"what\":\"a\"}"), text("Done"));

    OpenAiChatOptions options = (OpenAiChatOptions) model.getOptions();
    prompt(ChatClient.create(model)).options(options.mutate().seed(7)).call().content();

    assertThat(provider.requests().get(1).json().path("seed").asInt()).isEqualTo(7);
    assertThat(toldToModel(provider)).singleElement().asString().startsWith("Tool leak failed");
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void oneWithNoRunSaysOnceThatItCannotReadTheRunsId(CapturedOutput log) {
    App app = apps.of("openai").start();
    ChatClient client = ChatClient.create(app.get(ChatModel.class));
    provider.always(text("Done"));

    ask(prompt(ChatApps.client(app)), false);
    try (AgentRun run = app.resilience().openRun("open")) {
      ask(prompt(client), false);
    }
    assertThat(log).doesNotContain("AgentRun.ID");

    ask(prompt(client).advisors(a -> a.param(AgentRun.ID, "lost")), true);
    ask(prompt(client).advisors(a -> a.param(AgentRun.ID, "lost")), false);
    assertThat(log.getAll()).containsOnlyOnce("AgentRun.ID");
  }

  @Test
  void optionsAndBuildersFromTheModelBehaveAsTheirOwnClassesDo() {
    ChatModel model = apps.of("openai").start().get(ChatModel.class);
    OpenAiChatOptions options = (OpenAiChatOptions) model.getOptions();

    OpenAiChatOptions combined =
        OpenAiChatOptions.builder().combineWith(options.mutate().seed(7).clone()).build();

    assertThat(combined.getModel()).isEqualTo("gpt");
    assertThat(combined.getSeed()).isEqualTo(7);
    assertThat(options).isEqualTo(model.getOptions()).hasSameHashCodeAs(model.getOptions());
    assertThat(JsonMapper.shared().valueToTree(options).has("callbacks")).isFalse();
  }

  private record SetsTenant(String name) implements CallAdvisor {
    @Override
    public ChatClientResponse adviseCall(ChatClientRequest request, CallAdvisorChain chain) {
      tenant.set(name);
      return chain.nextCall(request);
    }

    @Override
    public String getName() {
      return "tenant";
    }

    @Override
    public int getOrder() {
      return Ordered.HIGHEST_PRECEDENCE;
    }
  }
}
