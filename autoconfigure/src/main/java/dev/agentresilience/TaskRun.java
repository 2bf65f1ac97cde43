package dev.agentresilience;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One submitted id or cron tick of a task, as it was when it was read. */
public interface TaskRun {

  String id();

  String task();

  TaskState state();

  /** The attempts begun since it was submitted or last replayed. */
  int attempts();

  /** The error of the latest failed attempt, or null if none has failed. */
  @Nullable String lastError();

  /** The tenant that submitted it. */
  @Nullable String scope();

  /** The payload as JSON text. */
  @Nullable String payload();

  Instant submittedAt();

  /** When it may next start; null unless it is waiting. */
  @Nullable Instant dueAt();

  /** When it became a dead letter, or was moved to the archive; null unless it is dead. */
  @Nullable Instant since();

  /** Whether it is a dead letter that can no longer be replayed. */
  boolean archived();

  /** The first failed attempt and the latest 99, those before a replay included. */
  List<FailedAttempt> failures();

  /** The last 16 KiB that a command wrote in its latest attempt. */
  @Nullable String output();

  /** Null unless diagnosis is switched on, and until it has arrived. */
  @Nullable Diagnosis modelsGuess();

  /** Who cancelled it; null unless somebody has. */
  @Nullable String cancelledBy();

  /** Who has asked for its undo; null unless that is under way, has stopped or is complete. */
  @Nullable String undoneBy();

  /** An attempt that failed. Its error is cut at 1,000 characters. */
  record FailedAttempt(int attempt, Instant startedAt, Instant endedAt, String error) {}

  /** A model's guess at why a run died. It may be wrong, and nothing acts on it. */
  record Diagnosis(String likelyCause, String nextStep) {}
}
