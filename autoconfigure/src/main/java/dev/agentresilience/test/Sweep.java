package dev.agentresilience.test;

import dev.agentresilience.test.harness.FaultKind;
import dev.agentresilience.test.harness.GuardedCall;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.function.ThrowingConsumer;

/**
 * Runs a task or a block once to find its steps, and then anew for every step and every fault. Each
 * fault passes, and approvals are granted. Nothing runs before {@link #verify}.
 *
 * @param <R> what a run gives: a task's {@code TaskRun}, or a block's value
 */
public final class Sweep<R extends @Nullable Object> {

  private static final Log log = LogFactory.getLog(Sweep.class);

  /** More would show nothing new, and a run that hangs takes long to fail. */
  private static final int MAX_FAILURES = 20;

  /** All that need no exception of the test's own. */
  private static final Set<FaultKind> FAULTS = EnumSet.complementOf(EnumSet.of(FaultKind.FAILURE));

  private final AgentTester agent;
  private final SweepSubject<R> subject;
  private final List<Block> preparations = new ArrayList<>();
  private @Nullable String only;

  /** Code that may throw anything. */
  @FunctionalInterface
  public interface Block {
    void run() throws Exception;
  }

  /**
   * What a sweep that has passed has tried.
   *
   * @param steps the name of each step, in the order of the run with no fault
   * @param cases how many runs had a fault
   * @param needAPerson the tools that some fault left with an unknown outcome
   */
  public record Summary(List<String> steps, int cases, List<String> needAPerson) {

    public Summary {
      steps = List.copyOf(steps);
      needAPerson = List.copyOf(needAPerson);
    }

    @Override
    public String toString() {
      return "%d cases at %d steps have passed. %s"
          .formatted(
              cases,
              steps.size(),
              needAPerson.isEmpty()
                  ? "No tool would need a person."
                  : "An unknown outcome would need a person for: "
                      + String.join(", ", needAPerson));
    }
  }

  Sweep(AgentTester agent, SweepSubject<R> subject) {
    this.agent = agent;
    this.subject = subject;
  }

  /** Adds what resets the world outside the library before each run: stubs, mocks and memory. */
  public Sweep<R> beforeEach(Block preparation) {
    preparations.add(preparation);
    return this;
  }

  /**
   * Tries one case alone, as a failure's message gives it.
   *
   * @param call which call of that step, from 1
   * @param fault the name of its method in {@link Fault}, such as {@code loseReply}
   */
  public Sweep<R> only(String step, int call, String fault) {
    List<String> names = FAULTS.stream().map(kind -> kind.method).toList();
    Assert.isTrue(
        names.contains(fault), () -> "'%s' is no fault. Use one of %s".formatted(fault, names));
    only = SweepCase.lineOf(step, call, fault);
    return this;
  }

  /**
   * Runs the sweep, and calls the check after each run. A block's value is null where it has ended
   * with an unknown outcome.
   *
   * @throws AssertionError if any run fails the check or the sweep's own
   */
  public Summary verify(ThrowingConsumer<R> check) {
    SweepRun<R> first = run(null, null, only == null ? check : result -> {});
    if (first.failure() != null) {
      throw new AssertionError(first.report(), first.failure());
    }
    List<SweepCase> all = casesOf(first.calls());
    List<SweepCase> cases =
        only == null ? all : all.stream().filter(it -> it.line().equals(only)).toList();
    List<String> steps =
        all.stream()
            .filter(it -> it.fault() == FaultKind.CRASH_AFTER)
            .map(it -> it.call().name())
            .toList();
    Assert.isTrue(!cases.isEmpty(), () -> "The run has no such case. Its steps are " + steps);
    Set<String> needAPerson = new TreeSet<>();
    List<SweepRun<R>> failed = new ArrayList<>();
    for (int i = 0; i < cases.size() && failed.size() < MAX_FAILURES; i++) {
      SweepRun<R> run = run(cases.get(i), first, check);
      needAPerson.addAll(run.toolsWithUnknownOutcome());
      if (run.failure() != null) {
        failed.add(run);
      }
    }
    if (!failed.isEmpty()) {
      throw new AssertionError(reportOf(failed), failed.get(0).failure());
    }
    Summary summary = new Summary(steps, cases.size(), List.copyOf(needAPerson));
    log.info(summary);
    return summary;
  }

  private List<SweepCase> casesOf(List<GuardedCall> calls) {
    List<SweepCase> cases = new ArrayList<>();
    GuardedCall lastAttempt = null;
    for (GuardedCall call : calls) {
      if (call.kind() == GuardedCall.Kind.TASK) {
        lastAttempt = call.name().equals(subject.name()) ? call : lastAttempt;
        continue;
      }
      String place = "the step '%s' (call %d)".formatted(call.name(), call.occurrence());
      FAULTS.stream()
          .filter(call.kind()::canHave)
          .forEach(fault -> cases.add(new SweepCase(call, fault, place)));
    }
    if (lastAttempt != null) {
      String place = "the end of " + subject.description();
      cases.add(new SweepCase(lastAttempt, FaultKind.CRASH_AFTER, place));
    }
    return cases;
  }

  private SweepRun<R> run(
      @Nullable SweepCase fault, @Nullable SweepRun<R> first, ThrowingConsumer<R> check) {
    agent.reset();
    ThrowingConsumer<Block> prepare = Block::run;
    preparations.forEach(prepare);
    SweepRun<R> run = new SweepRun<>(agent, subject, fault, first);
    run.runAndCheck(check);
    return run;
  }

  private String reportOf(List<SweepRun<R>> failed) {
    String others =
        failed.stream().skip(1).map(run -> "\n  " + run.fault()).collect(Collectors.joining());
    return failed.get(0).report() + (others.isEmpty() ? "" : "\n\nIt also fails with:" + others);
  }
}
