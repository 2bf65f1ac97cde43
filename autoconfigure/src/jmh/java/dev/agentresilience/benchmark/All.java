package dev.agentresilience.benchmark;

/** The benchmarks of storms and quotas, with the peers in the same run. */
public final class All {
  private All() {}

  public static void main(String[] arguments) throws Exception {
    StormBenchmark.run();
    QuotaBenchmark.run();
    LimiterBenchmark.run();
  }
}
