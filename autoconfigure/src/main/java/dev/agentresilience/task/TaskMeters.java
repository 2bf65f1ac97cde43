package dev.agentresilience.task;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.TaskState;
import dev.agentresilience.task.attempt.TaskAttemptResult;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The meters of one task. They exist from the start, so that a first dead letter is a rise. */
final class TaskMeters {
  private final Counter done;
  private final Counter dead;
  private final Counter skipped;
  private final Counter cancelled;
  private final Map<TaskAttemptResult.Result, Timer> attempts =
      new EnumMap<>(TaskAttemptResult.Result.class);
  private final DistributionSummary attemptsUntilSuccess;
  private final Timer recovery;

  TaskMeters(String task, MeterRegistry meters) {
    done = runs(task, "done", meters);
    dead = runs(task, "dead", meters);
    skipped = runs(task, "skipped", meters);
    cancelled = runs(task, "cancelled", meters);
    for (TaskAttemptResult.Result result : TaskAttemptResult.Result.values()) {
      attempts.put(
          result,
          Timer.builder("agent.task.attempts")
              .description("Attempts of a task")
              .tags("task", task, "result", result.name().toLowerCase(Locale.ROOT))
              .register(meters));
    }
    attemptsUntilSuccess =
        DistributionSummary.builder("agent.task.attempts.until.success")
            .description("The attempts that a successful run took, the last included")
            .tag("task", task)
            .register(meters);
    recovery =
        Timer.builder("agent.task.recovery")
            .description("The time from a run's first failure to its success")
            .tag("task", task)
            .register(meters);
  }

  private static Counter runs(String task, String outcome, MeterRegistry meters) {
    return Counter.builder("agent.task.runs")
        .description("Runs of a task that have ended")
        .tags("task", task, "outcome", outcome)
        .register(meters);
  }

  void ended(TaskRecord run, TaskAttemptResult.Result result, long elapsedNanos, Instant now) {
    requireNonNull(attempts.get(result)).record(elapsedNanos, TimeUnit.NANOSECONDS);
    if (run.state == TaskState.DEAD) {
      dead.increment();
    } else if (run.state == TaskState.DONE) {
      done.increment();
      attemptsUntilSuccess.record(run.attempts);
      if (!run.failures.isEmpty()) {
        recovery.record(Duration.between(run.failures.get(0).endedAt(), now));
      }
    }
  }

  void cancelled() {
    cancelled.increment();
  }

  void diedUnstarted() {
    dead.increment();
  }

  void skipped() {
    skipped.increment();
  }
}
