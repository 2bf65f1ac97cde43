package dev.agentresilience.quota;

/**
 * How far real usage tends to exceed the estimate. At a full quota the excess of the attempts in
 * flight would be throttled, so it is reserved beforehand.
 */
final class EstimateError {

  private static final double MOST = 2;
  private static final int MEMORY = 32;

  private double mean = 1;
  private double deviation;
  private int samples;

  void record(long estimated, long used) {
    if (estimated > 0) {
      double ratio = Math.min(MOST, (double) used / estimated);
      samples = Math.min(samples + 1, MEMORY);
      mean += (ratio - mean) / samples;
      deviation += (Math.abs(ratio - mean) - deviation) / samples;
    }
  }

  long padded(long estimate) {
    return Math.round(estimate * Math.max(1, Math.min(MOST, mean + 2 * deviation)));
  }
}
