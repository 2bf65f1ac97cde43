package dev.agentresilience.conversation;

import static dev.agentresilience.conversation.Desk.assertEnded;
import static dev.agentresilience.conversation.Desk.calling;
import static dev.agentresilience.conversation.Desk.order;
import static dev.agentresilience.testing.ModelReply.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approval;
import dev.agentresilience.Approvals;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a failure of a model's tool does to the task around the conversation. */
class TaskConversationTest {
  @AutoClose private static final Desk desk = new Desk("openai", List.of(DeskTools.class));

  private final DeskTools tools = desk.app.get(DeskTools.class);
  private final String ticket = desk.newTicket();

  private TaskRun work(Route route) {
    return desk.work(ticket, () -> route.ask(desk, ticket, tools));
  }

  @Test
  void thirtyTicketsWhoseRefundIsThrottledWaitAndThenRefund() {
    List<String> tickets = Stream.generate(desk::newTicket).limit(30).toList();
    for (String each : tickets) {
      desk.script(each, calling("refund", each), text("Sorry"));
      desk.bank.answer("refund/" + each, 429);
      desk.submit(each, () -> Route.SPRING_AI.ask(desk, each, tools));
    }

    for (String each : tickets) {
      assertEnded(desk.awaitRest(each), TaskState.DONE, 2);
      assertThat(desk.bank.count("refund/" + each)).isOne();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFailureThatMayPassEndsTheAttemptAndTheNextRepeatsNoEffect(Route route) {
    desk.script(ticket, calling("note", ticket).andToolCall("refund", order(ticket)), text("Bye"));
    desk.bank.answer("refund/" + ticket, 429);

    assertEnded(work(route), TaskState.DONE, 2);

    assertThat(desk.bank.count("note/" + ticket)).isOne();
    assertThat(desk.bank.count("refund/" + ticket)).isOne();
    assertThat(desk.requests(ticket)).as("The model never hears of it").hasSize(2);
  }

  @ParameterizedTest
  @EnumSource
  void aLostReplyMakesADeadLetterEvenIfTheTaskCatchesIt(Route route) {
    desk.script(ticket, calling("refund", ticket), text("Sorry"));
    desk.bank.answer("refund/" + ticket, Bank.LOST);

    TaskRun run =
        desk.work(ticket, () -> Desk.ignoringFailure(() -> route.ask(desk, ticket, tools)));

    assertEnded(run, TaskState.DEAD, 1);
    assertThat(run.lastError()).asString().contains("OutcomeUnknownException");
    assertThat(desk.bank.count("refund/" + ticket)).isOne();
  }

  @ParameterizedTest
  @EnumSource
  void aPermanentFailureIsToldToTheModel(Route route) {
    desk.script(ticket, calling("refund", ticket), text("Sorry"));
    desk.bank.answer("refund/" + ticket, 422);

    assertEnded(work(route), TaskState.DONE, 1);

    assertThat(desk.told(ticket))
        .containsExactly(
            route.wordsFailures()
                ? "Mine"
                : "Tool refund failed (HTTP 422). Fix the arguments and call it again.");
  }

  @ParameterizedTest
  @EnumSource(names = {"SPRING_AI", "LANGCHAIN4J_OWN_HANDLERS", "LANGCHAIN4J_FUTURE"})
  void aTaskThatCatchesItsConversationsRequestForApprovalStillWaitsForIt(Route route) {
    desk.script(ticket, calling("writeOff", ticket), text("Pending"));

    TaskRun run =
        desk.work(ticket, () -> Desk.ignoringFailure(() -> route.ask(desk, ticket, tools)));

    assertThat(run.state()).isEqualTo(TaskState.NEEDS_APPROVAL);
    Approvals approvals = desk.app.get(Approvals.class);
    Approval asked =
        approvals.pending().stream().filter(one -> ticket.equals(one.runId())).findAny().get();
    approvals.approve(asked.id(), "ann");
    await()
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofMinutes(1))
        .until(() -> desk.app.get(AgentTasks.class).find(ticket).get().state() == TaskState.DONE);
    assertThat(desk.bank.count("writeOff/" + ticket)).isOne();
  }

  @ParameterizedTest
  @EnumSource(names = {"SPRING_AI", "LANGCHAIN4J"})
  void anErrorResponseThatAToolReturnsEndsTheAttempt(Route route) {
    desk.script(ticket, calling("status", ticket), text("Sorry"));

    assertEnded(work(route), TaskState.DONE, 2);
  }

  @ParameterizedTest
  @EnumSource(names = {"SPRING_AI_STREAM", "LANGCHAIN4J"})
  void aGuardedCallInsideAnUnguardedToolEndsTheAttempt(Route route) {
    desk.script(ticket, calling("refundByHand", ticket), text("Sorry"));
    desk.bank.answer("refund/" + ticket, 429);

    assertEnded(work(route), TaskState.DONE, 2);
    assertThat(desk.bank.count("refund/" + ticket)).isOne();
  }

  @Test
  void anUnguardedToolsOwnFailureIsToldSinceARepeatMayDoHarm() {
    desk.script(ticket, calling("unguarded", ticket), text("Sorry"));
    desk.bank.answer("unguarded/" + ticket, 429);

    assertEnded(work(Route.SPRING_AI), TaskState.DONE, 1);
    assertThat(desk.told(ticket)).singleElement().asString().contains("It may have taken effect");
  }

  @ParameterizedTest
  @EnumSource(names = {"SPRING_AI", "LANGCHAIN4J_FUTURE"})
  void aNestedConversationWhoseToolHidesTheFailureEndsTheOuterOne(Route route) {
    String inner = desk.newTicket();
    desk.script(ticket, calling("delegate", inner), text("Sorry"));
    desk.script(inner, calling("refund", inner), text("Sorry"));
    desk.bank.answer("refund/" + inner, 429);

    assertEnded(work(route), TaskState.DONE, 2);

    assertThat(desk.bank.count("refund/" + inner)).isOne();
    assertThat(desk.requests(ticket)).hasSize(2);
  }

  @Test
  void anUnknownOutcomeCountsBeforeAnEarlierFailureAndTheTasksOwnException() {
    String second = desk.newTicket();
    desk.script(ticket, calling("refund", ticket), text("Sorry"));
    desk.script(second, calling("refund", second), text("Sorry"));
    desk.bank.answer("refund/" + ticket, 429);
    desk.bank.answer("refund/" + second, Bank.LOST);

    TaskRun run =
        desk.work(
            ticket,
            () -> {
              Desk.ignoringFailure(() -> Route.SPRING_AI.ask(desk, ticket, tools));
              Desk.ignoringFailure(() -> Route.SPRING_AI.ask(desk, second, tools));
              throw new IllegalStateException("Two tickets failed");
            });

    assertEnded(run, TaskState.DEAD, 1);
  }

  @Test
  void plainCodeThatCatchesAToolsFailureGoesOn() {
    desk.bank.answer("refund/" + ticket, 429);

    TaskRun run = desk.work(ticket, () -> Desk.ignoringFailure(() -> tools.refund(ticket)));

    assertEnded(run, TaskState.DONE, 1);
    assertThat(desk.bank.count("refund/" + ticket)).isZero();
  }

  @Test
  void chatMemoryHasOneResultForEachCallAfterASecondAttempt() {
    ChatMemory memory = MessageWindowChatMemory.withMaxMessages(20);
    desk.script(ticket, calling("refund", ticket).andToolCall("note", order(ticket)), text("Bye"));
    desk.bank.answer("refund/" + ticket, 429);

    TaskRun run =
        desk.work(
            ticket, () -> Route.service(desk).tools(tools).chatMemory(memory).build().chat(ticket));

    assertEnded(run, TaskState.DONE, 2);
    assertThat(memory.messages().get(1)).isInstanceOf(AiMessage.class);
    assertThat(memory.messages().subList(2, 4))
        .extracting(result -> ((ToolExecutionResultMessage) result).text())
        .containsExactly("done", "done");
    assertThat(memory.messages()).hasSize(5);
  }

  @Test
  void anEffectWhoseNestedToolNeedsApprovalIsADeadLetter() {
    desk.script(ticket, calling("close", ticket), text("Sorry"));

    TaskRun run = work(Route.SPRING_AI);

    assertEnded(run, TaskState.DEAD, 1);
    assertThat(run.lastError()).asString().contains("OutcomeUnknownException");
    assertThat(desk.bank.count("close/" + ticket)).isOne();
  }

  @ParameterizedTest
  @EnumSource(names = {"SPRING_AI", "LANGCHAIN4J"})
  void aToolThatRanUpToARejectedCallMayHaveTakenEffect(Route route) {
    desk.script(ticket, calling("mailThenRefundNothing", ticket), text("Sorry"));

    route.ask(desk, ticket, tools);

    assertThat(desk.bank.count("mail/" + ticket)).isOne();
    assertThat(desk.told(ticket))
        .containsExactly(
            "Tool mailThenRefundNothing failed (NO_KEY). It may have taken effect. Do not repeat this call.");
  }
}
