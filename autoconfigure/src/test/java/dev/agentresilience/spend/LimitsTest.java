package dev.agentresilience.spend;

import static dev.agentresilience.RejectionReason.DENIED;
import static dev.agentresilience.RejectionReason.RUN_BUDGET;
import static dev.agentresilience.RejectionReason.SPEND_LIMIT;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Alert;
import dev.agentresilience.AlertCause;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.Approval;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.Effect;
import dev.agentresilience.Runs;
import dev.agentresilience.Spending;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolCall;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ModelProvider;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.model.chat.client.autoconfigure.ChatClientAutoConfiguration;
import org.springframework.ai.model.openai.autoconfigure.OpenAiChatAutoConfiguration;
import org.springframework.ai.model.tool.autoconfigure.ToolCallingAutoConfiguration;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;

/** Limits as an application meets them. An answer reserves 1 and costs 1. */
class LimitsTest {

  @RegisterExtension final Apps apps = new Apps();
  @AutoClose private final ModelProvider provider = new ModelProvider();
  private final List<Alert> alerts = new CopyOnWriteArrayList<>();
  private volatile String tenant = "acme";
  private App app;

  static class Tools {

    @Tool
    @AgentTool(effect = Effect.NONE)
    public String look() {
      return "Nothing yet";
    }

    @AgentTool(effect = Effect.NONE)
    public void buy(String... costs) {
      for (String cost : costs) {
        ToolCall.current().recordCost(new BigDecimal(cost));
      }
    }
  }

  @ImportAutoConfiguration({
    ToolCallingAutoConfiguration.class,
    OpenAiChatAutoConfiguration.class,
    ChatClientAutoConfiguration.class
  })
  static class Tickets {
    private final ChatClient chat;
    private final Tools tools;

    Tickets(ChatClient.Builder chat, Tools tools) {
      this.chat = chat.build();
      this.tools = tools;
    }

    @AgentTask
    public void ticket(String question) {
      ask(question);
    }

    public String ask(String question) {
      return chat.prompt(question).tools(tools).call().content();
    }
  }

  private App prepare(String... settings) {
    AgentScope scope =
        new AgentScope() {
          @Override
          public String current() {
            return tenant;
          }

          @Override
          public String planOf(String name) {
            return Map.of("acme", "free", "globex", "Gold Plus").get(name).toString();
          }
        };
    return apps.of(Tools.class, Tickets.class)
        .bean(AgentScope.class, scope)
        .bean(AlertChannel.class, alerts::add)
        .properties(provider.properties())
        .settings("prices.gpt.input=0", "prices.gpt.output=1000", "spend.max-output=1000")
        .settings("scheduler.poll-interval=20ms")
        .settings(settings);
  }

  private void start(String... settings) {
    app = prepare(settings).start();
    provider.always(text("Done").usage(10, 1_000));
  }

  private void modelLooks(int times) {
    for (int round = 0; round < times; round++) {
      provider.answer(toolCall("look", "{}").usage(10, 1_000));
    }
  }

  private String ask() {
    return app.get(Tickets.class).ask("Well?");
  }

  private TaskRun task() {
    return app.get(AgentTasks.class).find("t-1").orElseThrow();
  }

  private Approval awaitRequest() {
    await().until(() -> task().state() == TaskState.NEEDS_APPROVAL);
    List<Approval> pending = app.get(Approvals.class).pending();
    assertThat(pending).hasSize(1);
    return pending.get(0);
  }

  @Test
  void aTaskAsksAtEachMaxCostAndIsNeverChargedForAReplay() {
    start("run.max-cost=2.50");
    modelLooks(6);
    app.get(AgentTasks.class).submit("ticket", "t-1", "Well?");

    Approval first = awaitRequest();
    assertThat(first.tool()).isEqualTo("run.max-cost");
    assertThat(first.arguments()).isEqualTo(Map.of("spent", "2", "more", "2.5"));
    assertThat(provider.requests()).hasSize(2);
    app.get(Approvals.class).approve(first.id(), "ann");

    await().until(() -> provider.requests().size() == 5);
    app.get(Approvals.class).approve(awaitRequest().id(), "ann");

    await().until(() -> task().state() == TaskState.DONE);
    assertThat(provider.requests()).hasSize(7);
    assertThat(app.get(Runs.class).find("t-1").orElseThrow().cost()).isEqualTo("7");
    RecordKey run = new RecordKey("run", Digests.id("acme", "t-1"));
    assertThat(app.get(Stores.class).records().get(run).join().current().json())
        .contains("\"costGrants\":2");
    assertThat(app.get(Spending.class).thisMonth("acme")).isEqualTo("7");
  }

  @Test
  void aDurableRunPaysForTheRunsInItAndStopsAtADenial() {
    start("run.max-cost=1");
    ApprovalRequiredException asked;
    try (AgentRun run = app.resilience().openDurableRun("quote")) {
      try (AgentRun inner = app.resilience().openRun("inner")) {
        ask();
      }
      asked = catchThrowableOfType(ApprovalRequiredException.class, this::ask);
    }
    app.get(Approvals.class).deny(asked.approvalId(), "ann");

    try (AgentRun run = app.resilience().openDurableRun("quote")) {
      assertRejected(DENIED, this::ask);
    }
    assertThat(provider.requests()).hasSize(1);
  }

  @Test
  void aConversationThatIsNotDurableEndsAtMaxCost() {
    start("run.max-cost=2.50");
    modelLooks(2);

    assertThat(assertRejected(RUN_BUDGET, this::ask)).hasMessageContaining("run.max-cost");

    assertThat(provider.requests()).hasSize(2);
    assertThat(ask()).isEqualTo("Done");
  }

  @Test
  void aTaskOverALimitWaitsWithoutSpendingAnAttempt() {
    start("spend.per-scope=1/month", "tasks.ticket.retry.max-attempts=1");
    modelLooks(1);

    app.get(AgentTasks.class).submit("ticket", "t-1", "Well?");

    await().until(() -> provider.requests().size() == 1 && task().state() == TaskState.WAITING);
    assertThat(task().attempts()).isZero();
    assertThat(task().dueAt()).isBetween(Instant.now(), Instant.now().plus(Duration.ofHours(1)));
  }

  @Test
  void aPlanReplacesTheLimitOfATenantAndFourFifthsRaiseOneAlert() {
    start("spend.per-scope=1/month", "plans.gold-plus.spend=5/month");
    tenant = "globex";
    for (int call = 0; call < 4; call++) {
      ask();
    }
    await().until(() -> !alerts.isEmpty());
    ask();
    assertThat(assertRejected(SPEND_LIMIT, this::ask).retryAfter()).isPresent();
    assertThat(alerts).singleElement().returns(AlertCause.SPEND_HIGH, Alert::cause);
    assertThat(alerts.get(0).detail()).startsWith("4 of 5/month for tenant globex is spent.");

    tenant = "acme";
    ask();
    assertRejected(SPEND_LIMIT, this::ask);
    tenant = "unknown";
    assertThat(assertRejected(SPEND_LIMIT, this::ask))
        .hasCauseInstanceOf(NullPointerException.class);
    assertThat(app.get(Spending.class).today(null)).isEqualTo("6");
  }

  @Test
  void aToolThatReportsItsCostIsChargedAndThenLimited() {
    start("spend.limit=1/month");
    Tools tools = app.get(Tools.class);

    tools.buy("0.3", "0.1");
    tools.buy();
    tools.buy("0.25");

    assertRejected(SPEND_LIMIT, () -> tools.buy("0.3", "0.1"));
    assertThat(tools.look()).isNotEmpty();
    assertThat(app.get(Spending.class).today("acme")).isEqualTo("0.65");
  }

  @Test
  void aToolThatWasOnceFreeIsStillLimited() {
    start("spend.limit=1/month");
    Tools tools = app.get(Tools.class);

    tools.buy("0");
    tools.buy("0.6");

    assertRejected(SPEND_LIMIT, () -> tools.buy("0.6"));
  }

  @Test
  void aCostIsRoundedOrRefused() {
    start();
    Tools tools = app.get(Tools.class);

    tools.buy("0.1000000000000000055", "1e-999999999");

    assertThat(app.get(Spending.class).today(null)).isEqualTo("0.1");
    assertThatThrownBy(() -> tools.buy("-1")).isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> tools.buy("1e999999999")).isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void aLimitNeedsAStoreThatWasChosen() {
    assertThatThrownBy(() -> apps.of().asInProduction().settings("spend.limit=1/day").start())
        .hasStackTraceContaining("limits on money, and no store");
  }
}
