package dev.agentresilience.testing;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/** Time that jumps over each sleep, so that a call of minutes ends at once. */
public final class SkippingTime extends ManualTime {
  private final List<Duration> sleeps = new CopyOnWriteArrayList<>();

  @Override
  public CompletableFuture<Boolean> sleep(long nanos) {
    sleeps.add(Duration.ofNanos(nanos));
    advance(Duration.ofNanos(nanos));
    return completedFuture(true);
  }

  public List<Duration> sleeps() {
    return List.copyOf(sleeps);
  }
}
