package dev.agentresilience.time;

import java.time.Duration;

/**
 * A wait that grows with each failure, for calls, tasks and alerts.
 *
 * @param jitter the largest share that is added at random. It is added after the cap, so that those
 *     that have reached the cap still spread out
 */
public record Backoff(Duration initialDelay, Duration maxDelay, double multiplier, double jitter) {

  /** The wait after this many failures, from 1, for a random number from 0 to 1. */
  public Duration after(int failures, double random) {
    double initial = (double) Timekeeper.nanosOf(initialDelay);
    double grown = initial == 0 ? 0 : initial * Math.pow(multiplier, failures - 1);
    double capped = Math.min(grown, (double) Timekeeper.nanosOf(maxDelay));
    return Duration.ofNanos(Math.round(capped * (1 + jitter * random)));
  }
}
