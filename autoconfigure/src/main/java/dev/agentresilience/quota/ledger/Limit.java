package dev.agentresilience.quota.ledger;

/** At most {@code amount} of a dimension in any span of {@code period} microseconds. */
public record Limit(Dimension dimension, long amount, long period) {

  /** As in the settings: {@code 1s}, {@code 10m}, {@code 1d}. */
  public String periodText() {
    long millis = period / Micros.MILLISECOND;
    if (millis % 1_000 != 0) {
      return millis + "ms";
    }
    long seconds = millis / 1_000;
    if (seconds % 86_400 == 0) {
      return seconds / 86_400 + "d";
    }
    if (seconds % 3_600 == 0) {
      return seconds / 3_600 + "h";
    }
    return seconds % 60 == 0 ? seconds / 60 + "m" : seconds + "s";
  }

  /** As in the settings: {@code rate-limit.requests 50/m}. */
  public String describe() {
    String per = periodText().replaceFirst("^1(?=\\D)", "");
    return "rate-limit." + dimension.key() + " " + amount + "/" + per;
  }

  /** How long a cost can count at most, with its margin and as debt against one process's share. */
  public long longestCounted(QuotaUsage cost, int processes) {
    double periods = (double) dimension.of(cost) * processes / amount;
    return (long) (period * Math.max(1, Math.min(periods, Window.MOST_PERIODS_OF_DEBT)))
        + Micros.SECOND;
  }
}
