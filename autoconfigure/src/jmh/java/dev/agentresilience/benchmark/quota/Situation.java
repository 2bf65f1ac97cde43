package dev.agentresilience.benchmark.quota;

/** A row of the quota benchmark. Its quotas are requests or tokens a second. */
public enum Situation {
  SHARED("4 JVMs share one quota", 4, 100, 100),
  LOWER("real quota is 70%", 4, 100, 70),
  TOKENS("token estimates off by up to half", 4, 100_000, 100_000),
  PAIR("2 JVMs share 20/s", 2, 20, 20);

  final String title;
  final int processes;
  final long configured;
  final long real;

  Situation(String title, int processes, long configured, long real) {
    this.processes = processes;
    this.title = title;
    this.configured = configured;
    this.real = real;
  }
}
