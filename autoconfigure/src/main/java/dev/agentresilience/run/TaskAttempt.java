package dev.agentresilience.run;

import dev.agentresilience.journal.Journal;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** One attempt of a task, as the calls in it see it. */
public interface TaskAttempt {

  /** What the task run is stored under. Unlike its id, no other tenant's task run has the same. */
  String address();

  Duration timeout();

  Journal journal();

  /** Whether it has timed out, lost its lease, or been shut down or cancelled. */
  boolean isStopped();

  /** Asks the store, and stops the attempt if its task run has been cancelled. */
  CompletableFuture<?> stopIfCancelled();

  /** Until {@link #effectEnded}, a cancellation does not interrupt the body. */
  void effectBegins();

  void effectEnded();

  /** If it is stopped and its body was invoked on this thread, interrupts that again. */
  void repeatInterrupt();

  /** Notes a domain, by its canonical name, that has rejected a call because it is paused. */
  void metPause(String domain);
}
