package dev.agentresilience.conversation;

import static dev.agentresilience.conversation.Desk.calling;
import static dev.agentresilience.conversation.Desk.order;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.TaskState;
import dev.agentresilience.testing.ModelReply;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Tool calls that are not whole, and loops that do not end. */
class ToolLoopTest {
  @AutoClose private static final Desk desk = new Desk("openai", List.of(DeskTools.class));
  @AutoClose private static final Desk claude = new Desk("anthropic", List.of(DeskTools.class));

  private static String ask(Desk at, Route route, String ticket) {
    return route.ask(at, ticket, at.app.get(DeskTools.class));
  }

  private static String mail(String ticket, String text) {
    return "{\"order\":\"" + ticket + "\",\"text\":" + text + "}";
  }

  @ParameterizedTest
  @EnumSource
  void onlyTheWholeCallRunsAfterOneThatStoppedBeforeAnArgument(Route route) {
    String ticket = claude.newTicket();
    claude.script(
        ticket,
        calling("mail", ticket).atTokenLimit(),
        toolCall("mail", mail(ticket, "\"whole\"")),
        text("Sent"));

    ask(claude, route, ticket);

    assertThat(claude.bank.count("mail/" + ticket + "/null")).isZero();
    assertThat(claude.bank.count("mail/" + ticket + "/whole")).isOne();
    assertThat(claude.told(ticket).get(0))
        .contains(route.wordsFailures() ? "Mine" : "did not run: the token limit cut the call off");
  }

  @ParameterizedTest
  @EnumSource
  void theLastCallAtTheTokenLimitDoesNotRunEvenIfItLooksWhole(Route route) {
    String ticket = desk.newTicket();
    desk.script(
        ticket,
        calling("note", ticket).andToolCall("unguarded", order(ticket)).atTokenLimit(),
        calling("unguarded", ticket),
        text("Done"));

    ask(desk, route, ticket);

    assertThat(desk.bank.count("note/" + ticket)).isOne();
    assertThat(desk.bank.count("unguarded/" + ticket)).isOne();
    assertThat(desk.told(ticket).get(1))
        .contains(route.wordsFailures() ? "Mine" : "the token limit cut the call off");
  }

  @ParameterizedTest
  @CsvSource({
    "openai, SPRING_AI",
    "openai, SPRING_AI_STREAM",
    "openai, LANGCHAIN4J",
    "openai, LANGCHAIN4J_STREAM",
    "anthropic, SPRING_AI_STREAM",
    "anthropic, LANGCHAIN4J_STREAM"
  })
  void theModelIsToldOfACallThatBreaksOffInsideItsJson(String sdk, Route route) {
    Desk at = sdk.equals("openai") ? desk : claude;
    String ticket = at.newTicket();
    at.script(
        ticket,
        toolCall("mail", mail(ticket, "\"ha").replace("}", "")).atTokenLimit(),
        toolCall("mail", mail(ticket, "\"whole\"")),
        text("Sent"));

    assertThat(ask(at, route, ticket)).isEqualTo("Sent");

    assertThat(at.bank.count("mail/" + ticket + "/whole")).isOne();
    assertThat(at.told(ticket).get(0)).contains("the token limit cut the call off");
  }

  @ParameterizedTest
  @EnumSource(names = {"SPRING_AI", "HAND_MADE_STREAM", "LANGCHAIN4J", "LANGCHAIN4J_FUTURE"})
  void aCallThatLacksARequiredArgumentDoesNotRun(Route route) {
    String ticket = desk.newTicket();
    desk.script(
        ticket,
        calling("mail", ticket)
            .andToolCall("mail", mail(ticket, "null"))
            .andToolCall("unguarded", "{}"),
        text("Oh"));

    ask(desk, route, ticket);

    assertThat(desk.bank.count("mail/" + ticket + "/null")).isZero();
    assertThat(desk.bank.count("unguarded/null")).isZero();
    String fix = ". Fix the arguments and call it again.";
    assertThat(desk.told(ticket))
        .containsExactly(
            "Tool mail did not run: it lacks the required argument text" + fix,
            "Tool mail did not run: it lacks the required argument text" + fix,
            "Tool unguarded did not run: it lacks the required argument order" + fix);
  }

  @ParameterizedTest
  @EnumSource
  void aModelThatRepeatsASuccessfulCallEndsWithARejection(Route route) {
    String ticket = desk.newTicket();
    ModelReply again = calling("note", ticket);
    boolean hasDefaultLimit = route == Route.HAND_MADE || route == Route.HAND_MADE_STREAM;
    for (int more = hasDefaultLimit ? 9 : 0; more > 0; more--) {
      again.andToolCall("note", order(ticket));
    }
    desk.script(ticket, again);

    Throwable end = catchThrowable(() -> ask(desk, route, ticket));

    assertThat(end instanceof CompletionException ? end.getCause() : end)
        .isInstanceOfSatisfying(
            CallRejectedException.class,
            rejection -> assertThat(rejection.reason()).isEqualTo(RejectionReason.RUN_BUDGET));
    assertThat(desk.requests(ticket)).hasSize(hasDefaultLimit ? 5 : 7);
  }

  @Test
  void aTaskThatCatchesTheLimitIsNotDone() {
    String ticket = desk.newTicket();
    desk.script(ticket, calling("note", ticket));

    assertThat(
            desk.work(ticket, () -> Desk.ignoringFailure(() -> ask(desk, Route.SPRING_AI, ticket)))
                .state())
        .isEqualTo(TaskState.DEAD);
  }
}
