package dev.agentresilience.conversation;

import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static java.util.Collections.singletonMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approval;
import dev.agentresilience.Approval.State;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.Outcomes;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.conversation.PaymentTools.Shipment;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A person's decisions on the calls of a model that words each of them anew. */
class ApprovalConversationTest {
  @AutoClose
  private static final Desk desk =
      new Desk("openai", List.of(PaymentTools.class), PaymentTools.LISTED);

  private final PaymentTools tools = desk.app.get(PaymentTools.class);
  private final Approvals approvals = desk.app.get(Approvals.class);
  private final AgentTasks tasks = desk.app.get(AgentTasks.class);
  private final String ticket = desk.newTicket();

  /** An annotated tool and a listed one, under each AI library. */
  static Stream<Arguments> toolsAndLibraries() {
    return Stream.of("refund", "credit")
        .flatMap(
            tool ->
                Stream.of(Route.SPRING_AI, Route.LANGCHAIN4J)
                    .map(route -> Arguments.of(tool, route)));
  }

  private String payment(int cents, String reason) {
    return "{\"order\":\"%s\",\"cents\":%d,\"reason\":\"%s\"}".formatted(ticket, cents, reason);
  }

  private String about(String name, String value) {
    return "{\"order\":\"%s\",\"%s\":\"%s\"}".formatted(ticket, name, value);
  }

  private void modelPays(String tool) {
    desk.scriptReworded(ticket, word -> List.of(toolCall(tool, payment(600, word)), text("Bye")));
  }

  private void chat(Route route) {
    route.ask(desk, ticket, tools);
  }

  private TaskRun work(Route route) {
    return desk.work(ticket, () -> chat(route));
  }

  private List<Approval> pending() {
    return approvals.pending().stream()
        .filter(request -> request.arguments().toString().contains(ticket))
        .toList();
  }

  private String theRequest() {
    assertThat(pending()).hasSize(1);
    return pending().get(0).id();
  }

  private State stateOf(String id) {
    return approvals.find(id).orElseThrow().state();
  }

  private List<String> done() {
    return desk.bank.done(ticket).stream().map(work -> work.replace("/" + ticket, "")).toList();
  }

  private String lastTold() {
    List<String> told = desk.told(ticket);
    return told.get(told.size() - 1);
  }

  private void assertDone() {
    TaskRun run = desk.awaitRest(ticket);
    assertThat(run.state()).as("%s", run.lastError()).isEqualTo(TaskState.DONE);
  }

  @ParameterizedTest
  @EnumSource(
      names = {"SPRING_AI", "SPRING_AI_STREAM", "HAND_MADE", "LANGCHAIN4J", "LANGCHAIN4J_STREAM"})
  void aTaskGoesOnFromTheApprovedCallThoughItsModelWouldWordItOtherwise(Route route) {
    desk.scriptReworded(
        ticket, word -> List.of(toolCall("writeOff", about("reason", word)), text("Bye")));
    assertThat(work(route).state()).isEqualTo(TaskState.NEEDS_APPROVAL);

    approvals.approve(theRequest(), "ada");

    assertDone();
    assertThat(done()).containsExactly("writeOff/wording1");
    assertThat(desk.requests(ticket)).hasSize(2);
  }

  @ParameterizedTest
  @MethodSource("toolsAndLibraries")
  void aTaskNeedsOneApprovalForOneRefund(String tool, Route route) {
    modelPays(tool);
    work(route);

    approvals.approve(theRequest(), "ada");

    assertDone();
    assertThat(done()).containsExactly(tool + "/600/wording1");
  }

  @Test
  void aChatThatRewordsItsPendingCallFortyTimesHasOneRequest() {
    modelPays("refund");
    chat(Route.SPRING_AI);
    String first = theRequest();

    for (int repeat = 1; repeat < 40; repeat++) {
      chat(Route.SPRING_AI);
    }

    assertThat(theRequest()).isEqualTo(first);
  }

  @ParameterizedTest
  @MethodSource("toolsAndLibraries")
  void aRewordedCallRunsWithWhatThePersonSaw(String tool, Route route) {
    modelPays(tool);
    chat(route);
    String id = theRequest();
    chat(route);

    approvals.approve(id, "ada");
    chat(route);

    assertThat(done()).containsExactly(tool + "/600/wording1");
    assertThat(stateOf(id)).isEqualTo(State.USED);
    assertThat(lastTold()).contains("\"changedArguments\":{\"reason\":\"wording1\"}", "done");
  }

  @Test
  void aChatThatChangesMoreThanItsWordsReplacesItsRequest() {
    desk.scriptReworded(
        ticket, word -> List.of(toolCall("writeOff", about("reason", word)), text("Bye")));
    chat(Route.SPRING_AI);
    String first = theRequest();

    chat(Route.SPRING_AI);

    assertThat(theRequest()).isNotEqualTo(first);
    assertThat(stateOf(first)).isEqualTo(State.WITHDRAWN);
  }

  @Test
  void aRequestThatATaskWaitsForIsNotReplaced() {
    desk.scriptReworded(
        ticket, word -> List.of(toolCall("writeOff", about("reason", word)), text("Bye")));
    work(Route.SPRING_AI);
    String first = theRequest();

    chat(Route.SPRING_AI);

    assertThat(theRequest()).isEqualTo(first);
    assertThat(lastTold()).contains("approval is pending");
  }

  @ParameterizedTest
  @EnumSource
  void anEditedCallRunsAndTheModelIsToldOfIt(Route route) {
    modelPays("refund");
    work(route);
    String id = theRequest();

    approvals.approve(id, "ada", Map.of("cents", 50L, "order", ticket));

    assertDone();
    assertThat(done()).containsExactly("refund/50/wording1");
    assertThat(lastTold()).contains("A person approved", "\"cents\":50", "done");
    assertThat(approvals.find(id).orElseThrow())
        .extracting(Approval::state, Approval::edits)
        .containsExactly(State.USED, Map.of("cents", 50));
  }

  @ParameterizedTest
  @MethodSource("toolsAndLibraries")
  void anEditPassesThroughMethodSecurity(String tool, Route route) {
    modelPays(tool);
    chat(route);

    approvals.approve(theRequest(), "ada", Map.of("cents", 20_000));
    chat(route);

    assertThat(done()).isEmpty();
    assertThat(lastTold()).contains("\"cents\":20000").doesNotContain("done");
  }

  @ParameterizedTest
  @MethodSource("toolsAndLibraries")
  void aRepeatOfAnEditedCallFindsItsEffect(String tool, Route route) {
    modelPays(tool);
    chat(route);
    approvals.approve(theRequest(), "ada", Map.of("cents", 300));

    chat(route);
    chat(route);

    assertThat(done()).containsExactly(tool + "/300/wording1");
    assertThat(lastTold()).contains("\"cents\":300", "done");
    assertThat(pending()).isEmpty();
  }

  @Test
  void anEditedCallWhoseReplyIsLostTakesNoSecondApproval() {
    modelPays("refund");
    work(Route.SPRING_AI);
    desk.bank.answer("refund/" + ticket + "/300/wording1", Bank.LOST);
    approvals.approve(theRequest(), "ada", Map.of("cents", 300));
    assertThat(desk.awaitRest(ticket).state()).isEqualTo(TaskState.DEAD);

    Outcomes outcomes = desk.app.outcomes();
    outcomes.unknown().stream()
        .filter(unknown -> unknown.key().equals(ticket))
        .forEach(unknown -> outcomes.markNotApplied(unknown.id(), "ada"));
    tasks.replay(ticket);

    assertDone();
    assertThat(done()).as("The operator was wrong").hasSize(2).containsOnly("refund/300/wording1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"refund", "credit"})
  void anEditMustFitItsParameterAndKeepTheKey(String tool) {
    modelPays(tool);
    chat(Route.SPRING_AI);
    String id = theRequest();

    Map.<Map<String, Object>, String>of(
            Map.of("cents", "many"), "cents does not fit",
            Map.of("cents", 1.5), "cents does not fit",
            Map.of("reason", 7), "reason does not fit",
            singletonMap("reason", null), "leave out reason",
            Map.of("amount", 1), "The arguments are: cents, order, reason",
            Map.of("order", "another"), "cannot change the key")
        .forEach(
            (edits, message) ->
                assertThatIllegalArgumentException()
                    .isThrownBy(() -> approvals.approve(id, "ada", edits))
                    .withMessageContaining(message));

    assertThat(stateOf(id)).isEqualTo(State.PENDING);
  }

  @Test
  void anObjectThatHoldsTheKeyCanBeEditedInItsOtherFields() {
    String shipment = "{\"shipment\":{\"order\":\"%s\",\"boxes\":9,\"day\":\"2027-01-04\"}}";
    desk.script(ticket, toolCall("ship", shipment.formatted(ticket)), text("Bye"));
    work(Route.SPRING_AI);
    String id = theRequest();
    LocalDate day = LocalDate.of(2027, 1, 5);

    for (Object unfit :
        List.of(
            new Shipment("another", 2, day),
            Map.of("order", ticket, "boxes", 2, "day", "soon"),
            Map.of("order", ticket, "boxes", 1L << 40, "day", day))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> approvals.approve(id, "ada", Map.of("shipment", unfit)));
    }
    approvals.approve(id, "ada", Map.of("shipment", new Shipment(ticket, 2, day)));

    assertDone();
    assertThat(done()).containsExactly("ship/2/2027-01-05");
  }

  @ParameterizedTest
  @EnumSource(names = {"SPRING_AI", "LANGCHAIN4J"})
  void aCallWithNoEffectIsEditedUnderItsParametersOwnName(Route route) {
    String input = "{\"order\":\"%s\",\"%s\":500}";
    String name = route == Route.LANGCHAIN4J ? "howMany" : "rows";
    desk.script(ticket, toolCall("export", input.formatted(ticket, name)), text("Bye"));
    work(route);

    approvals.approve(theRequest(), "ada", Map.of("rows", 200));

    assertDone();
    assertThat(done()).containsExactly("export/200");
  }

  @Test
  void aCallOfTheApplicationsCodeCannotBeEditedNorUseAnEditedApproval() {
    Runnable call = () -> tools.refund(ticket, 600, "wording1");
    modelPays("refund");
    chat(Route.SPRING_AI);
    approvals.approve(theRequest(), "ada", Map.of("cents", 300));

    String id = catchThrowableOfType(ApprovalRequiredException.class, call::run).approvalId();

    assertThatIllegalArgumentException()
        .isThrownBy(() -> approvals.approve(id, "ada", Map.of("cents", 300)))
        .withMessageContaining("a model made");
    assertThat(done()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = "SPRING_AI_OWN_PROCESSOR", mode = EnumSource.Mode.EXCLUDE)
  void theModelReadsADenialsNote(Route route) {
    modelPays("refund");
    work(route);

    approvals.deny(theRequest(), "bob", "Offer a voucher");

    assertDone();
    assertThat(done()).isEmpty();
    assertThat(lastTold()).contains("a person refused it", "Their note: Offer a voucher");
  }

  @ParameterizedTest
  @EnumSource(
      names = {"SPRING_AI", "SPRING_AI_STREAM", "HAND_MADE", "LANGCHAIN4J", "LANGCHAIN4J_STREAM"})
  void allApprovalsOfOneAnswerAreAskedForTogetherAndWakeTheTaskOnce(Route route) {
    desk.scriptReworded(
        ticket,
        word ->
            List.of(
                toolCall("refund", payment(600, word))
                    .andToolCall("mail", about("body", "sorry"))
                    .andToolCall("credit", payment(700, word))
                    .andToolCall("writeOff", about("reason", "lost")),
                text("Bye")));
    AtomicInteger starts = new AtomicInteger();
    desk.work(
        ticket,
        () -> {
          starts.incrementAndGet();
          chat(route);
        });
    List<Approval> asked = pending();
    assertThat(asked)
        .extracting(Approval::tool)
        .containsExactlyInAnyOrder("refund", "credit", "writeOff");

    for (Approval request : asked) {
      assertThat(desk.awaitRest(ticket).state()).isEqualTo(TaskState.NEEDS_APPROVAL);
      assertThat(done()).isEmpty();
      if (request.tool().equals("writeOff")) {
        approvals.deny(request.id(), "bob");
      } else {
        approvals.approve(request.id(), "ada");
      }
    }

    assertDone();
    assertThat(done()).containsExactly("refund/600/wording1", "mail/sorry", "credit/700/wording1");
    assertThat(starts).hasValue(2);
  }

  @Test
  void aDurableRunEndsItsCallAndGoesOnWhenItIsOpenedAgain() {
    desk.scriptReworded(
        ticket,
        word ->
            List.of(
                toolCall("writeOff", about("reason", word))
                    .andToolCall("refund", payment(50, word))
                    .andToolCall("credit", payment(700, word)),
                text("Bye")));
    Runnable request =
        () -> {
          try (AgentRun ignored = desk.app.resilience().openDurableRun(ticket)) {
            chat(Route.SPRING_AI);
          }
        };

    List<String> ids =
        catchThrowableOfType(ApprovalRequiredException.class, request::run).approvalIds();
    assertThat(pending()).extracting(Approval::id).hasSize(2).hasSameElementsAs(ids);
    assertThat(done()).isEmpty();
    ids.forEach(id -> approvals.approve(id, "ada"));
    request.run();

    assertThat(done())
        .containsExactly("writeOff/wording1", "refund/50/wording1", "credit/700/wording1");
    assertThat(desk.requests(ticket)).hasSize(2);
  }

  @Test
  void anApprovalThatItsTaskHasNotUsedIsNoLaterChats() {
    modelPays("refund");
    AtomicBoolean isFirst = new AtomicBoolean(true);
    desk.work(
        ticket,
        () -> {
          if (isFirst.getAndSet(false)) {
            chat(Route.SPRING_AI);
          }
        });
    String id = theRequest();
    approvals.approve(id, "ada");
    assertDone();

    chat(Route.SPRING_AI);

    assertThat(done()).isEmpty();
    assertThat(stateOf(id)).isEqualTo(State.WITHDRAWN);
    assertThat(theRequest()).isNotEqualTo(id);
  }

  @Test
  void aRequestIsWithdrawnWhenTheLastTaskThatAskedIsCancelled() {
    modelPays("refund");
    String other = desk.newTicket();
    work(Route.SPRING_AI);
    desk.work(other, () -> chat(Route.SPRING_AI));
    String id = theRequest();

    tasks.cancel(ticket, "ada");
    assertThat(stateOf(id)).isEqualTo(State.PENDING);
    tasks.cancel(other, "ada");

    assertThat(stateOf(id)).isEqualTo(State.WITHDRAWN);
    assertThat(pending()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"SPRING_AI", "LANGCHAIN4J"})
  void aSecondMailWithAnotherBodyIsToldThatItsResultIsTheFirsts(Route route) {
    desk.script(
        ticket,
        toolCall("mail", about("body", "hello")),
        toolCall("mail", about("body", "hello")),
        toolCall("mail", about("body", "goodbye")),
        text("Bye"));

    chat(route);

    assertThat(done()).containsExactly("mail/hello");
    List<String> told = desk.told(ticket);
    assertThat(told.get(1)).isEqualTo(told.get(0)).doesNotContain("earlier");
    assertThat(told.get(2)).contains("This call did not run", "an earlier call", "done");
  }
}
