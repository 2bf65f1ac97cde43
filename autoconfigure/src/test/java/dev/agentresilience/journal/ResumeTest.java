package dev.agentresilience.journal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;

import dev.agentresilience.AgentRun;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.RunStep;
import dev.agentresilience.Runs;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.agent.Conversation;
import dev.agentresilience.agent.Turn;
import dev.agentresilience.tool.listed.ModelTools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.util.Assert;

/** What the next attempt of a durable run replays, and what it does again. */
class ResumeTest {

  record Quote(UUID id, Map<String, Object> extra) {}

  private static Desk desk;

  @BeforeAll
  static void start() {
    desk = new Desk(app -> app);
  }

  @AfterAll
  static void stop() {
    desk.close();
  }

  @BeforeEach
  void nextCase() {
    desk.nextCase();
    desk.decisions = 0;
  }

  private static List<String> ask(String question) {
    return desk.chat.ask(question);
  }

  private static <T> T step(String name, Class<T> type, Callable<T> work) throws Exception {
    return AgentRun.current().step(name, type, work);
  }

  private static void assertStopsAtChangedQuestion(ThrowingCallable attempt) {
    assertThatThrownBy(attempt)
        .isInstanceOfSatisfying(
            CallRejectedException.class,
            stop -> assertThat(stop.reason()).isEqualTo(RejectionReason.QUESTION_CHANGED))
        .hasMessageContainingAll("AgentRun.STEP", "AgentRun.step");
  }

  @Test
  void aFailureLineIsReplayedAndTheFailureThatEndedTheAttemptIsNot() throws Exception {
    desk.shop.failOnce("lookup", new ToolRefusedException("No such order"));
    desk.chat.failAt(4);
    assertThatThrownBy(() -> desk.attempt(() -> ask("lookup refund stock")))
        .hasMessage("overloaded");

    List<String> said = desk.attempt(() -> ask("lookup refund stock"));

    assertThat(said.get(1)).contains("No such order");
    assertThat(desk.chat.requests).hasSize(4);
    assertThat(desk.shop.ran()).hasSize(2);
    assertThat(desk.history().steps())
        .extracting(step -> step.name() + " " + step.outcome())
        .containsExactly(
            "model SUCCEEDED",
            "lookup FAILED",
            "model SUCCEEDED",
            "refund SUCCEEDED",
            "model SUCCEEDED",
            "stock SUCCEEDED",
            "model SUCCEEDED");
    assertThat(desk.history().inputTokens()).isEqualTo(400);
    assertThat(desk.history().outputTokens()).isEqualTo(40);
  }

  @Test
  void aPlainRunRecordsNothing() throws Exception {
    for (int attempt = 0; attempt < 2; attempt++) {
      try (AgentRun run = desk.app.resilience().openRun(desk.id)) {
        ask("lookup");
        run.step("look", String.class, () -> desk.shop.lookup("now"));
      }
    }
    assertThat(desk.shop.count("lookup")).isEqualTo(4);
    assertThat(desk.app.get(Runs.class).find(desk.id)).isEmpty();
  }

  @Test
  void aQuestionThatIsAskedTwiceHasTwoAnswers() throws Exception {
    List<?> first = desk.attempt(() -> List.of(ask("#q"), ask("#q")));

    assertThat(first).doesNotHaveDuplicates();
    assertThat(desk.<List<?>>attempt(() -> List.of(ask("#q"), ask("#q")))).isEqualTo(first);
  }

  @Test
  void aReplayedToolDoesNotGiveItsConversationToTheNext() throws Exception {
    desk.chat.beforeRequest =
        history -> {
          if (desk.chat.requests.size() == 3) {
            desk.chat.beforeRequest = any -> {};
            throw new TransientToolException("overloaded");
          }
        };
    assertThatThrownBy(() -> desk.attempt(() -> ask("ask:refund ask:refund")))
        .hasMessage("overloaded");

    desk.attempt(() -> ask("ask:refund ask:refund"));

    assertThat(desk.shop.count("refund")).isEqualTo(2);
    assertThat(desk.chat.requests).hasSize(7);
  }

  @Test
  void aRetryInTheSameAttemptGoesOnWithTheConversation() throws Exception {
    desk.chat.failAt(2);
    desk.attempt(
        () -> {
          assertThatThrownBy(() -> ask("refund ship")).hasMessage("overloaded");
          assertThatThrownBy(() -> ask("refund ship"))
              .isInstanceOf(ApprovalRequiredException.class);
          desk.approveAll();
          return ask("refund ship");
        });

    assertThat(desk.chat.requests).hasSize(3);
    assertThat(desk.shop.ran()).hasSize(2);
  }

  @Test
  void aChangedSettingIsAskedAfreshUnlessAnEffectRestsOnIt() throws Exception {
    desk.attempt(
        () ->
            List.of(
                desk.chat.ask(null, "lookup", "Monday"), desk.chat.ask(null, "refund", "Monday")));

    List<List<String>> next =
        desk.attempt(
            () ->
                List.of(
                    desk.chat.ask(null, "lookup", "Tuesday"),
                    desk.chat.ask(null, "refund", "Tuesday")));

    assertThat(next.get(0)).noneMatch(message -> message.contains("Monday"));
    assertThat(next.get(1)).noneMatch(message -> message.contains("Tuesday"));
    assertThat(desk.shop.count("lookup")).isEqualTo(2);
    assertThat(desk.shop.count("refund")).isOne();
    assertThat(desk.history().inputTokens()).isEqualTo(600);
  }

  @Test
  void anEffectThatWasNotAppliedHoldsNoConversation() throws Exception {
    desk.shop.failOnce("refund", new ToolRefusedException("Not today"));
    desk.attempt(() -> ask("refund #monday"));

    desk.attempt(() -> ask("refund #tuesday"));

    assertThat(desk.shop.count("refund")).isOne();
  }

  @Test
  void aChangedQuestionStopsEveryLaterAttemptBeforeItsNewEffect() throws Exception {
    desk.attempt(() -> ask("refund #monday"));

    assertStopsAtChangedQuestion(() -> desk.attempt(() -> ask("refund #tuesday")));
    assertStopsAtChangedQuestion(() -> desk.attempt(() -> ask("refund #tuesday")));
    assertStopsAtChangedQuestion(() -> desk.attempt(() -> ask("#other") + desk.shop.refund("own")));

    desk.attempt(() -> List.of(ask("refund #monday"), ask("refund #new")));
    assertThat(desk.shop.count("refund")).isEqualTo(2);
  }

  @Test
  void aChangedQuestionAfterAnApprovalMakesADeadLetterAtOnce() {
    AtomicInteger day = new AtomicInteger();

    TaskRun dead = desk.task(() -> ask("ship #" + day.incrementAndGet()), TaskState.DEAD);

    assertThat(dead.attempts()).isOne();
    assertThat(dead.lastError()).contains("AgentRun.STEP");
    assertThat(desk.decisions).isOne();
    assertThat(desk.shop.ran()).isEmpty();
  }

  @Test
  void aChangedQuestionDoesNotAskWithoutEndAboutACallWithNoEffect() {
    AtomicInteger day = new AtomicInteger();

    TaskRun dead = desk.task(() -> ask("reveal #" + day.incrementAndGet()), TaskState.DEAD);

    assertThat(dead.lastError()).contains("AgentRun.STEP");
    assertThat(day).hasValue(2);
    assertThat(desk.shop.ran()).isEmpty();
    desk.tasks.cancel(desk.id, "ada");
  }

  /** Ends a conversation as an adapter does at its library's limit, after one answer. */
  private static String loopOnce(List<String> asked) {
    Conversation conversation = Conversation.begin(desk.app.get(ModelTools.class), null);
    conversation.identify(null, "loop", "");
    Turn turn = conversation.nextTurn().join();
    if (turn.recorded() == null) {
      asked.add(asked.isEmpty() ? "again" : "done");
    }
    String answer = asked.get(asked.size() - 1);
    turn.record(new RecordedAnswer("fake1", answer, "", 1, 1)).join();
    if (answer.equals("again")) {
      throw conversation.endAtLimit("its limit", null);
    }
    return answer;
  }

  @Test
  void aLoopIsAskedAfreshOutsideATaskToo() throws Exception {
    List<String> asked = new CopyOnWriteArrayList<>();
    assertThatThrownBy(() -> desk.attempt(() -> loopOnce(asked))).hasMessageContaining("its limit");

    assertThat(desk.attempt(() -> loopOnce(asked))).isEqualTo("done");
    assertThat(desk.history().steps()).extracting(RunStep::name).containsExactly("model");
  }

  @Test
  void aLoopCostsNoOtherConversationItsAnswers() {
    List<String> asked = new CopyOnWriteArrayList<>();

    desk.task(
        () -> {
          ask("lookup");
          loopOnce(asked);
        },
        TaskState.DONE);

    assertThat(asked).containsExactly("again", "done");
    assertThat(desk.chat.requests).hasSize(2);
  }

  @Test
  void aNameOrAStepKeepsAChangingQuestionTheSame() {
    AtomicInteger day = new AtomicInteger();

    desk.task(
        () -> {
          desk.chat.ask("named", "ship #" + day.incrementAndGet(), "");
          ask("ship #" + step("day", Integer.class, day::incrementAndGet));
        },
        TaskState.DONE);

    assertThat(desk.chat.requests).hasSize(4);
    assertThat(desk.decisions).isEqualTo(2);
  }

  @Test
  void aConversationInsideAReplayedStepIsNotLeftBehind() throws Exception {
    Callable<String> first = () -> step("first", String.class, () -> ask("refund").get(2));
    desk.attempt(first);

    desk.attempt(() -> first.call() + ask("refund #second"));

    assertThat(desk.shop.count("refund")).isEqualTo(2);
  }

  /** Asks on two threads, of which the second begins once the first is under way. */
  private static List<List<String>> inParallel(
      Callable<List<String>> first, Callable<Boolean> isUnderWay, Callable<List<String>> second)
      throws Exception {
    FutureTask<List<String>> early = new FutureTask<>(AgentRun.current().wrap(first));
    FutureTask<List<String>> late = new FutureTask<>(AgentRun.current().wrap(second));
    Thread thread = new Thread(early);
    thread.start();
    Desk.soon().until(() -> isUnderWay.call() && thread.getState() != Thread.State.RUNNABLE);
    new Thread(late).start();
    return List.of(early.get(), late.get());
  }

  @Test
  void aThreadThatIsMerelyLateStopsNothing() throws Exception {
    desk.attempt(() -> inParallel(() -> ask("refund #a"), () -> true, List::of));

    desk.attempt(
        () ->
            inParallel(
                () -> ask("refund #b"),
                () -> desk.chat.requests.size() == 3,
                () -> ask("refund #a")));

    assertThat(desk.shop.count("refund")).isEqualTo(2);
  }

  @Test
  void threadsWithOneQuestionAndTheirOwnSettingsDoNotSwap() throws Exception {
    Callable<List<String>> ann = () -> desk.chat.ask(null, "refund", "Ann");
    Callable<List<String>> bob = () -> desk.chat.ask(null, "refund", "Bob");
    List<String> anns = desk.attempt(() -> inParallel(ann, () -> true, List::of)).get(0);

    List<List<String>> both = desk.attempt(() -> inParallel(bob, () -> true, ann));

    assertThat(both.get(1)).isEqualTo(anns);
    assertThat(both.get(0).get(0)).contains("Bob");
    assertThat(desk.<List<?>>attempt(() -> List.of(bob.call(), ann.call()))).isEqualTo(both);
  }

  @Test
  void aTaskThatRefusesAnAnswerGetsANewOneButNoNewEffect() {
    List<List<String>> attempts = new CopyOnWriteArrayList<>();

    desk.task(
        () -> {
          attempts.add(ask("lookup stock+refund+lookup lookup"));
          Assert.state(attempts.size() == 2, "A bad answer");
        },
        TaskState.DONE);

    assertThat(attempts.get(1).subList(0, 5)).isEqualTo(attempts.get(0).subList(0, 5));
    assertThat(attempts.get(1).subList(5, 9)).doesNotContainAnyElementsOf(attempts.get(0));
    assertThat(desk.shop.count("refund")).isOne();
  }

  @Test
  void anAnswerThatTheCodeHasPassedToAnEffectIsNotAskedAfresh() {
    AtomicInteger attempts = new AtomicInteger();

    desk.task(
        () -> {
          desk.shop.refund(ask("#draft").get(0));
          ask("#summary");
          Assert.state(attempts.incrementAndGet() == 2, "The database is down");
        },
        TaskState.DONE);

    assertThat(desk.shop.count("refund")).isOne();
    assertThat(desk.chat.requests).hasSize(3);
  }

  @Test
  void theReplayOfADeadLetterKeepsThePlanThatALaterQuestionWasMadeFrom() {
    AtomicBoolean isMended = new AtomicBoolean();
    desk.task(
        () -> {
          ask("refund #" + ask("lookup").hashCode());
          if (!isMended.getAndSet(true)) {
            throw new ToolRefusedException("no");
          }
          desk.shop.refund("the rest");
        },
        TaskState.DEAD);

    desk.tasks.replay(desk.id);

    desk.until(TaskState.DONE);
    assertThat(desk.shop.count("lookup")).isOne();
    assertThat(desk.shop.count("refund")).isEqualTo(2);
  }

  @Test
  void aThreadThatRefusesItsAnswerGetsANewOneAlthoughAnotherHasActedSince() {
    List<List<List<String>>> attempts = new CopyOnWriteArrayList<>();

    desk.task(
        () -> {
          AtomicBoolean isAnswered = new AtomicBoolean();
          attempts.add(
              inParallel(
                  () -> {
                    List<String> said = ask("#refused");
                    isAnswered.set(true);
                    return said;
                  },
                  isAnswered::get,
                  () -> List.of(desk.shop.refund(ask("#sent").get(0)))));
          Assert.state(attempts.size() == 2, "A bad answer");
        },
        TaskState.DONE);

    assertThat(attempts.get(1).get(0)).isNotEqualTo(attempts.get(0).get(0));
    assertThat(desk.shop.count("refund")).isOne();
  }

  @Test
  void aFailureOfAModelOrAToolIsNotTheTasksOwn() {
    desk.chat.failAt(2);
    desk.shop.failOnce("stock", new TransientToolException("down"));

    desk.task(
        () -> {
          ask("lookup lookup");
          try {
            desk.shop.stock("own");
          } catch (RuntimeException down) {
            throw new IllegalStateException("No stock", down);
          }
        },
        TaskState.DONE);

    assertThat(desk.chat.requests).hasSize(3);
    assertThat(desk.shop.count("lookup")).isEqualTo(2);
  }

  @Test
  void aDeadLetterKeepsItsContentAndItsReplayAsksAfreshAfterTheLastEffect() {
    desk.chat.padding = " secret-" + desk.id;
    desk.task(
        () -> {
          ask("refund lookup");
          desk.shop.failOnce("stock", new TransientToolException("down"));
          desk.shop.stock("own");
        },
        TaskState.DEAD);
    assertThat(desk.chat.requests).hasSize(3);
    assertThat(desk.storedSteps()).anyMatch(json -> json.contains(desk.chat.padding));

    Desk.Tickets.BODIES.put(desk.id, () -> ask("refund lookup"));
    desk.tasks.replay(desk.id);
    desk.until(TaskState.DONE);

    assertThat(desk.chat.requests).hasSize(5);
    assertThat(desk.shop.count("refund")).isOne();
  }

  @Test
  void aCancelledRunLosesItsContentAndKeepsItsHistory() {
    desk.chat.padding = " secret-" + desk.id;
    desk.task(
        () -> {
          ask("refund lookup");
          throw new ToolRefusedException("no");
        },
        TaskState.DEAD);
    assertThat(desk.storedSteps()).anyMatch(json -> json.contains(desk.chat.padding));

    desk.tasks.cancel(desk.id, "ada");

    assertThat(desk.storedSteps()).noneMatch(json -> json.contains(desk.chat.padding));
    assertThat(desk.app.get(Runs.class).find(desk.id).orElseThrow().steps()).isNotEmpty();
  }

  @Test
  void aTaskLosesItsContentEvenIfItsLastAttemptHadNothingToDo() {
    desk.chat.padding = " secret-" + desk.id;
    AtomicBoolean isClosed = new AtomicBoolean();

    desk.task(
        () -> {
          if (!isClosed.getAndSet(true)) {
            ask("lookup ship");
          }
        },
        TaskState.DONE);

    assertThat(desk.chat.requests).hasSize(2);
    Desk.soon()
        .until(
            () -> desk.storedSteps().stream().noneMatch(json -> json.contains(desk.chat.padding)));
    assertThat(desk.history().steps()).isNotEmpty();
  }

  @Test
  void aDiscardedDeadLetterLeavesNoStep() {
    desk.chat.padding = " secret-" + desk.id;
    desk.task(
        () -> {
          ask("refund");
          throw new ToolRefusedException("no");
        },
        TaskState.DEAD);
    assertThat(desk.storedSteps()).anyMatch(json -> json.contains(desk.chat.padding));

    desk.tasks.discard(desk.id);

    assertThat(desk.storedSteps()).noneMatch(json -> json.contains(desk.chat.padding));
  }

  @Test
  void nApprovalsOfCallsWithNoEffectTakeNDecisions() {
    desk.task(
        () -> {
          for (String words : List.of("same", "same", "other", "same")) {
            desk.shop.reveal(words);
          }
          desk.shop.stock("a read of its own");
          ask("reveal reveal");
        },
        TaskState.DONE);

    assertThat(desk.decisions).isEqualTo(6);
    assertThat(desk.shop.count("reveal")).isEqualTo(6);
    assertThat(desk.shop.count("stock")).isEqualTo(3);
  }

  @Test
  void aTaskWithoutResumeRecordsStepsButNoConversation() {
    desk.chat.failAt(2);

    desk.task(
        "forgetful",
        () -> {
          step("look", String.class, () -> desk.shop.stock("once"));
          ask("lookup");
        },
        TaskState.DONE);

    assertThat(desk.shop.count("lookup")).isEqualTo(2);
    assertThat(desk.history().steps()).extracting(RunStep::name).containsExactly("look");
  }

  @Test
  void aStepComesBackEqual() throws Exception {
    Callable<List<Object>> steps =
        () ->
            Arrays.asList(
                step("quote", Quote.class, () -> new Quote(UUID.randomUUID(), Map.of("cents", 5L))),
                step("now", Instant.class, Instant::now),
                step("count", long.class, System::nanoTime),
                step("count", long.class, System::nanoTime),
                step("nothing", String.class, () -> null),
                step("text", String.class, () -> "#`\"\\ \ud800 " + UUID.randomUUID()),
                step("text", String.class, () -> "订单".repeat(50) + UUID.randomUUID()));

    List<Object> first = desk.attempt(steps);

    assertThat(first).doesNotHaveDuplicates();
    assertThat(desk.attempt(steps)).isEqualTo(first);
  }

  @Test
  void aStepThatFailsIsNotRecordedAndItsRetryTakesItsPlace() throws Exception {
    desk.attempt(
        () -> {
          assertThatThrownBy(() -> step("id", String.class, () -> Files.readString(Path.of(""))))
              .isInstanceOf(IOException.class);
          return step("id", String.class, () -> "second try");
        });

    assertThat(desk.attempt(() -> step("id", String.class, () -> "again"))).isEqualTo("second try");
  }

  @Test
  void aTypeThatCannotComeBackIsRefusedBeforeTheWork() {
    assertThatThrownBy(() -> desk.attempt(() -> step("s", Runnable.class, () -> fail("It ran"))))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("Step s cannot be recorded");
  }
}
