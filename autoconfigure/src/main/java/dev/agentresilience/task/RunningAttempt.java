package dev.agentresilience.task;

import dev.agentresilience.run.TaskAttempt;
import java.time.Duration;
import java.util.Set;

/** What an attempt's worker shares with the calls of its body. */
record RunningAttempt(
    String address, Duration timeout, TaskCancellation brake, Set<String> pausedDomains)
    implements TaskAttempt {

  @Override
  public boolean isStopped() {
    return brake.isPulled();
  }

  @Override
  public void repeatInterrupt() {
    brake.repeatInterrupt();
  }

  @Override
  public void metPause(String domain) {
    pausedDomains.add(domain);
  }
}
