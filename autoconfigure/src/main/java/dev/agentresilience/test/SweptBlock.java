package dev.agentresilience.test;

import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.failure.Disposition;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** A block of code in a sweep, with a caller that comes back under the same id after a failure. */
record SweptBlock<R extends @Nullable Object>(AgentTester agent, Callable<R> block)
    implements SweepSubject<R> {

  private static final int MAX_FAILURES = 5;

  /** Longer than the default cooldowns, leases and {@code settle}. */
  private static final Duration PAUSE = Duration.ofMinutes(1);

  @Override
  public String name() {
    return RUN;
  }

  @Override
  public String description() {
    return "the block";
  }

  private static Duration pauseAfter(Exception failure) {
    return Disposition.decisiveIn(failure) instanceof OutcomeUnknownException unknown
        ? PAUSE.plus(unknown.retryAfter().orElse(Duration.ZERO))
        : PAUSE;
  }

  @Override
  public Ending<R> runToEnd() {
    int failures = 0;
    for (int round = 1; ; round++) {
      try {
        R value = agent.runDurably(RUN, block);
        return new Ending<>(value, SweepSubject.finishTaskRuns(agent), null);
      } catch (Exception failure) {
        boolean waitsForAPerson = Disposition.of(failure) == Disposition.APPROVAL;
        if (round == MAX_ROUNDS || (!waitsForAPerson && ++failures == MAX_FAILURES)) {
          return new Ending<>(
              null, "The block still throws in try %d: %s".formatted(round, failure), failure);
        }
        SweepSubject.grantApprovals(agent);
        agent.process().skip(waitsForAPerson ? Duration.ZERO : pauseAfter(failure));
      }
    }
  }
}
