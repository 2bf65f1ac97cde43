package dev.agentresilience.task;

import dev.agentresilience.TaskRun.Diagnosis;
import dev.agentresilience.TaskRun.FailedAttempt;
import dev.agentresilience.alert.Redaction;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.task.command.CommandOutput;
import dev.agentresilience.task.definition.Diagnostician;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** Asks for a guess at a dead letter, and adds it to the record when it comes. */
final class Diagnoses {
  private static final Log log = LogFactory.getLog(Diagnoses.class);
  private static final int MAX_ERRORS = 10;
  private static final int MAX_TEXT = 1_000;
  private static final int MAX_OUTPUT = 4_000;

  private final TaskRecords records;
  private final Supplier<@Nullable Diagnostician> diagnostician;

  Diagnoses(TaskRecords records, Supplier<@Nullable Diagnostician> diagnostician) {
    this.records = records;
    this.diagnostician = diagnostician;
  }

  /** Never blocks or throws. */
  void request(TaskRecord dead) {
    Diagnostician configured = diagnostician.get();
    if (configured == null) {
      return;
    }
    CompletableFuture.completedFuture(dead)
        .thenCompose(run -> configured.diagnose(run.task, errorsOf(run), outputOf(run)))
        .thenCompose(
            diagnosis -> records.at(dead.address()).thenCompose(seen -> add(diagnosis, dead, seen)))
        .whenComplete(
            (stored, failure) -> {
              if (failure != null) {
                log.info(
                    "Run %s of task %s gets no diagnosis: %s"
                        .formatted(
                            dead.label(),
                            dead.task,
                            NestedExceptionUtils.getMostSpecificCause(failure)
                                .getClass()
                                .getSimpleName()));
              }
            });
  }

  private static List<String> errorsOf(TaskRecord run) {
    List<FailedAttempt> failures = run.failures;
    return IntStream.range(0, failures.size())
        .filter(index -> index == 0 || index > failures.size() - MAX_ERRORS)
        .mapToObj(index -> Redaction.of(failures.get(index).error(), MAX_TEXT))
        .toList();
  }

  /** Redacted before it is cut, since a secret that has lost its start is not recognised. */
  private static @Nullable String outputOf(TaskRecord run) {
    if (run.output == null) {
      return null;
    }
    String redacted = Redaction.of(run.output, 4 * CommandOutput.TAIL);
    return redacted.substring(Math.max(0, redacted.length() - MAX_OUTPUT));
  }

  /** Only to the death that it is about, which keeps its place in the list. */
  private CompletableFuture<StoreReply<TaskRecord>> add(
      Diagnosis diagnosis, TaskRecord dead, StoreReply<TaskRecord> seen) {
    TaskRecord current = seen.value();
    if (current == null || !current.isDeadLetter() || !current.failures.equals(dead.failures)) {
      return CompletableFuture.completedFuture(seen);
    }
    current.modelsGuess =
        new Diagnosis(
            Redaction.of(diagnosis.likelyCause(), MAX_TEXT),
            Redaction.of(diagnosis.nextStep(), MAX_TEXT));
    return records.save(seen, Duration.ofMillis(seen.dueAt() - seen.now()));
  }
}
