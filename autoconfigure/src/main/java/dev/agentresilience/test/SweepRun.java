package dev.agentresilience.test;

import dev.agentresilience.Effect;
import dev.agentresilience.Outcomes;
import dev.agentresilience.RunStep;
import dev.agentresilience.Runs;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.test.SweepSubject.Ending;
import dev.agentresilience.test.harness.GuardedCall;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;
import org.springframework.util.function.ThrowingConsumer;

/** One run of a sweep, its checks, and what it has left behind. */
final class SweepRun<R extends @Nullable Object> {

  private static final Pattern DIGITS = Pattern.compile("\\d\\d");

  private final AgentTester agent;
  private final SweepSubject<R> subject;
  private final @Nullable SweepCase fault;

  /** The run with no fault, or null if this is it. */
  private final @Nullable SweepRun<R> first;

  private List<GuardedCall> calls = List.of();
  private List<RunStep> history = List.of();
  private List<String> questions = List.of();
  private List<String> toolsWithUnknownOutcome = List.of();
  private List<String> toolsLeftUnreconciled = List.of();
  private int requests;
  private @Nullable Throwable failure;

  SweepRun(
      AgentTester agent,
      SweepSubject<R> subject,
      @Nullable SweepCase fault,
      @Nullable SweepRun<R> first) {
    this.agent = agent;
    this.subject = subject;
    this.fault = fault;
    this.first = first;
  }

  @SuppressWarnings("NullAway") // A block that is not done has no value, as Sweep.verify says.
  void runAndCheck(ThrowingConsumer<R> check) {
    Ending<R> ending;
    try {
      if (fault != null) {
        agent.faults().on(fault.call()).arm(fault.fault());
      }
      if (first != null && fault != null && fault.isAtEnd()) {
        // Every question has been put by then, and each is put again after the crash.
        agent.script().beforeRequest(first.requests, () -> awaitNextSecond(first.questions));
      }
      ending = subject.runToEnd();
    } catch (AssertionError unfinished) {
      failure = unfinished;
      return;
    } finally {
      observe();
    }
    try {
      checkEffects();
      checkQuestions(ending);
      checkEnding(ending);
      check.acceptWithException(ending.result());
    } catch (Exception | AssertionError failed) {
      failure = failed;
    }
  }

  /** Skipped time does not move the system's clock, and two attempts are milliseconds apart. */
  private static void awaitNextSecond(List<String> questions) {
    long second = Instant.now().getEpochSecond();
    boolean mayHoldTheTime = questions.stream().anyMatch(DIGITS.asPredicate());
    while (mayHoldTheTime && Instant.now().getEpochSecond() == second) {
      LockSupport.parkNanos(10_000_000);
    }
  }

  private void observe() {
    calls = agent.plan().calls();
    requests = agent.script().prompts().size();
    questions = agent.script().questions();
    history =
        agent.context().getBean(Runs.class).find(SweepSubject.RUN).stream()
            .flatMap(found -> found.steps().stream())
            .toList();
    toolsWithUnknownOutcome =
        agent.context().getBean(Outcomes.class).unknown().stream()
            .map(UnknownOutcome::tool)
            .toList();
    toolsLeftUnreconciled =
        toolsWithUnknownOutcome.stream().filter(agent.plan()::couldReconcile).toList();
  }

  private void checkEffects() {
    for (GuardedCall call : calls) {
      String key = call.key();
      if (call.effect() == Effect.ONCE && key != null && agent.plan().successes(key) > 1) {
        throw new AssertionError(
            "The body of the ONCE tool '%s' has succeeded %d times for one key.%s"
                .formatted(
                    call.name(),
                    agent.plan().successes(key),
                    call.hasReconcile() ? " Does its reconcile find what was applied?" : ""));
      }
    }
  }

  /** A script answers a changed question as it did before, and a real model would not. */
  private void checkQuestions(Ending<R> ending) {
    boolean hasOnlyRestarted =
        fault != null && fault.fault().isCrash() && toolsWithUnknownOutcome.isEmpty();
    if (first != null
        && hasOnlyRestarted
        && questions.size() > first.questions.size()
        && (answers() > first.answers() || ending.error() != null)) {
      throw new AssertionError(
          "After the restart the model was asked another question, so a conversation began again. Record what varies with AgentRun.step, or name the conversation with AgentRun.STEP. The questions were:"
              + questions.stream()
                  .map(question -> "\n  " + StringUtils.truncate(question, 300))
                  .collect(Collectors.joining()));
    }
  }

  private long answers() {
    return history.stream()
        .filter(step -> step.kind() == RunStep.Kind.ANSWER)
        .filter(step -> step.outcome() == RunStep.Outcome.SUCCEEDED)
        .count();
  }

  private void checkEnding(Ending<R> ending) {
    boolean needsAPerson =
        first != null && !toolsWithUnknownOutcome.isEmpty() && toolsLeftUnreconciled.isEmpty();
    if (ending.error() != null && !needsAPerson) {
      throw new AssertionError(ending.error(), ending.cause());
    }
    if (!agent.plan().haveAllFired()) {
      throw new AssertionError(
          "The run has not come to that step, as the first run did. Reset what it remembers, such as a cache or a stub, in beforeEach.");
    }
  }

  @Nullable SweepCase fault() {
    return fault;
  }

  @Nullable Throwable failure() {
    return failure;
  }

  List<GuardedCall> calls() {
    return calls;
  }

  List<String> toolsWithUnknownOutcome() {
    return toolsWithUnknownOutcome;
  }

  String report() {
    StringBuilder text = new StringBuilder("The sweep fails with ");
    text.append(fault == null ? "no fault" : fault).append(":\n");
    text.append(
        failure instanceof AssertionError ? String.valueOf(failure.getMessage()).strip() : failure);
    for (String tool : toolsWithUnknownOutcome) {
      text.append("\n\nThe outcome of '%s' is unknown, and waits for a person. ".formatted(tool));
      text.append(
          toolsLeftUnreconciled.contains(tool)
              ? "Its reconcile has not settled it: does that throw, or has the task too few attempts?"
              : "Give it a reconcile that can tell, or allow for a dead run in verify.");
    }
    text.append("\n\nHistory:").append(history.isEmpty() ? " nothing was recorded" : "");
    for (RunStep step : history) {
      text.append("\n  %s %s %s".formatted(step.kind(), step.name(), step.outcome()));
      text.append(step.attempts() > 1 ? ", " + step.attempts() + " attempts" : "");
    }
    text.append("\nCalls that came to a body: ")
        .append(
            calls.stream()
                .filter(call -> call.kind() != GuardedCall.Kind.TASK)
                .map(GuardedCall::name)
                .toList());
    if (fault != null) {
      text.append("\n\nTo repeat this one case, add before verify: ").append(fault.line());
    }
    return text.toString();
  }
}
