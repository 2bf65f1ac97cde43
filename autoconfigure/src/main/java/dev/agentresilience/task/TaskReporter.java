package dev.agentresilience.task;

import dev.agentresilience.AlertCause;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.TaskState;
import dev.agentresilience.alert.Alerts;
import dev.agentresilience.task.attempt.TaskAttemptResult;
import dev.agentresilience.task.definition.TaskDefinition;
import dev.agentresilience.time.Timekeeper;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Tells the log, the meters and the alerts of what has been stored. Nothing here blocks. */
final class TaskReporter {
  private static final Log log = LogFactory.getLog(TaskReporter.class);

  private final MeterRegistry registry;
  private final Alerts alerts;
  private final Diagnoses diagnoses;
  private final Timekeeper time;
  private final Map<String, TaskMeters> meters = new ConcurrentHashMap<>();

  TaskReporter(MeterRegistry registry, Alerts alerts, Diagnoses diagnoses, Timekeeper time) {
    this.registry = registry;
    this.alerts = alerts;
    this.diagnoses = diagnoses;
    this.time = time;
  }

  TaskMeters metersOf(TaskDefinition task) {
    return meters.computeIfAbsent(task.name(), name -> new TaskMeters(name, registry));
  }

  void ended(TaskDefinition task, TaskRecord run, TaskAttemptResult result, long elapsedNanos) {
    if (run.state == TaskState.UNDONE) {
      changed(run, "undone", false);
    } else if (result.result() == TaskAttemptResult.Result.SUCCESS) {
      alerts.taskSucceeded(task.name());
    } else if (result.result() == TaskAttemptResult.Result.FAILURE && !isDenied(run, result)) {
      alerts.taskFailed(task.name(), run.label(), String.valueOf(run.lastError()));
    }
    if (run.resultLost != null) {
      log.warn(
          "Task %s is done, but its result is not stored: run=%s cause=\"%s\""
              .formatted(task.name(), run.label(), run.resultLost));
    }
    if (run.state == TaskState.DEAD) {
      log.warn(
          "Task %s has a dead letter: run=%s attempt=%d cause=%s"
              .formatted(task.name(), run.label(), run.attempts, result.cause()));
      alerts.changed(AlertCause.DEAD_LETTER);
      diagnoses.request(run);
    } else if (!result.cause().isEmpty()) {
      log.info(
          "Retrying task %s: run=%s attempt=%d cause=%s wait=%s"
              .formatted(
                  task.name(),
                  run.label(),
                  run.attempts,
                  result.cause(),
                  TaskRetryPolicy.print(result.span())));
    }
    metersOf(task).ended(run, result.result(), elapsedNanos, time.now());
  }

  /** A person's denial ends a task run, but says nothing of the task's health. */
  private static boolean isDenied(TaskRecord run, TaskAttemptResult result) {
    return run.refusedAfterDenial != null || result.cause().equals(RejectionReason.DENIED.name());
  }

  /** The task is null where only another process has it. */
  void cancelled(@Nullable TaskDefinition task, TaskRecord run, TaskState before) {
    changed(run, "cancelled", before == TaskState.DEAD);
    if (task != null) {
      metersOf(task).cancelled();
    }
  }

  void commitUnknown(@Nullable TaskDefinition task, TaskRecord run) {
    log.warn(
        "Task %s has a dead letter: run=%s attempt=0 cause=Its transaction may not have committed"
            .formatted(run.task, run.label()));
    alerts.changed(AlertCause.DEAD_LETTER);
    if (task != null) {
      metersOf(task).diedUnstarted();
    }
  }

  void skipped(TaskDefinition task, String tick) {
    log.info("Tick " + tick + " is skipped, because an earlier one is unfinished");
    metersOf(task).skipped();
  }

  void leftDeadLetters(TaskRecord run, String how) {
    changed(run, how, true);
  }

  void changed(TaskRecord run, String how, boolean wasDead) {
    log.info("Run %s of task %s is %s".formatted(run.label(), run.task, how));
    if (wasDead) {
      alerts.changed(AlertCause.DEAD_LETTER);
    }
  }
}
