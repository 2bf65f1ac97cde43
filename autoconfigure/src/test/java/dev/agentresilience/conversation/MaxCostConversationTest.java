package dev.agentresilience.conversation;

import static dev.agentresilience.conversation.Desk.calling;
import static dev.agentresilience.testing.ModelReply.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Approvals;
import dev.agentresilience.Effect;
import dev.agentresilience.Runs;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolCall;
import java.math.BigDecimal;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A task that reaches run.max-cost. An answer reserves 1 and costs 1. */
class MaxCostConversationTest {
  @AutoClose
  private static final Desk desk =
      new Desk(
          "openai",
          List.of(DeskTools.class, Letters.class),
          "run.max-cost=2",
          "spend.max-output=5",
          "prices.m.input=0",
          "prices.m.output=200000",
          "prices.gpt.input=0",
          "prices.gpt.output=200000");

  private static final List<String> sent = new CopyOnWriteArrayList<>();

  private final String ticket = desk.newTicket();

  static class Letters {

    @AgentTool(effect = Effect.ONCE, key = "#to")
    public void post(String to) {
      sent.add(to);
      ToolCall.current().recordCost(BigDecimal.ONE);
    }
  }

  private void approveAndAwaitDone(TaskRun run) {
    assertThat(run.state()).as("%s", run.lastError()).isEqualTo(TaskState.NEEDS_APPROVAL);
    Approvals approvals = desk.app.get(Approvals.class);
    assertThat(approvals.pending()).hasSize(1);
    approvals.approve(approvals.pending().get(0).id(), "ann");
    await().until(() -> desk.awaitRest(ticket).state() != TaskState.NEEDS_APPROVAL);
    assertThat(desk.awaitRest(ticket).state()).isEqualTo(TaskState.DONE);
    assertThat(desk.app.get(Runs.class).find(ticket).orElseThrow().cost()).isEqualTo("3");
  }

  @ParameterizedTest
  @EnumSource
  void itsConversationGoesOnAfterTheApprovalAndPaysForEachAnswerOnce(Route route) {
    desk.script(ticket, calling("refund", ticket), calling("note", ticket), text("Bye"));

    approveAndAwaitDone(
        desk.work(ticket, () -> route.ask(desk, ticket, desk.app.get(DeskTools.class))));

    assertThat(desk.requests(ticket)).hasSize(3);
    assertThat(desk.bank.done(ticket)).hasSize(2);
  }

  @Test
  void anEffectThatCostsMoneyWaitsForTheApprovalAndHappensOnce() {
    Letters letters = desk.app.get(Letters.class);

    TaskRun run = desk.work(ticket, () -> List.of("a", "b", "c").forEach(letters::post));

    assertThat(sent).containsExactly("a", "b");
    approveAndAwaitDone(run);
    assertThat(sent).containsExactly("a", "b", "c");
  }
}
