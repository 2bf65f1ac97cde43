package dev.agentresilience.task.attempt;

import dev.agentresilience.journal.Journal;
import dev.agentresilience.run.TaskAttempt;
import dev.agentresilience.store.RecordList;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * What an attempt's worker shares with the calls of its body.
 *
 * @param ifCancelled the list that holds its task run once that is cancelled, and no other
 */
public record RunningAttempt(
    String address,
    Duration timeout,
    TaskCancellation cancellation,
    Set<String> pausedDomains,
    Journal journal,
    RecordList<?> ifCancelled)
    implements TaskAttempt {

  @Override
  public boolean isStopped() {
    return cancellation.isCancelled();
  }

  @Override
  public CompletableFuture<?> stopIfCancelled() {
    return ifCancelled
        .positions(1)
        .thenAccept(
            found -> {
              if (!found.isEmpty()) {
                cancellation.cancel(TaskCancellation.Reason.CANCELLED);
              }
            });
  }

  @Override
  public void effectBegins() {
    cancellation.effectBegins();
  }

  @Override
  public void effectEnded() {
    cancellation.effectEnded();
  }

  @Override
  public void repeatInterrupt() {
    cancellation.repeatInterrupt();
  }

  @Override
  public void metPause(String domain) {
    pausedDomains.add(domain);
  }
}
