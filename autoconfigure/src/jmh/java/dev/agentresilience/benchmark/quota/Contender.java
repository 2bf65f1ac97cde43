package dev.agentresilience.benchmark.quota;

/** Who is measured. */
public enum Contender {
  AGENT_RESILIENCE("Agent Resilience"),
  BUCKET4J("Bucket4j"),
  BACKOFF("backoff only");

  private final String title;

  Contender(String title) {
    this.title = title;
  }

  public String title() {
    return title;
  }

  Client connect(int redisPort, String keyPrefix) {
    return switch (this) {
      case AGENT_RESILIENCE -> new StarterClient(redisPort, keyPrefix);
      case BUCKET4J -> new Bucket4jClient(redisPort, keyPrefix);
      case BACKOFF -> new BackoffClient();
    };
  }
}
