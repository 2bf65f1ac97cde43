package dev.agentresilience.task;

import dev.agentresilience.journal.Journal;
import dev.agentresilience.run.TaskAttempt;
import java.time.Duration;
import java.util.Set;

/** What an attempt's worker shares with the calls of its body. */
record RunningAttempt(
    String address,
    Duration timeout,
    TaskCancellation cancellation,
    Set<String> pausedDomains,
    Journal journal)
    implements TaskAttempt {

  @Override
  public boolean isStopped() {
    return cancellation.isCancelled();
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
