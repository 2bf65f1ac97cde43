package dev.agentresilience.quota.ledger;

/** What a limit counts. */
public enum Dimension {
  REQUESTS("requests"),
  INPUT_TOKENS("input-tokens"),
  OUTPUT_TOKENS("output-tokens"),
  TOKENS("tokens");

  private final String key;

  Dimension(String key) {
    this.key = key;
  }

  /** Its name under {@code rate-limit}, in metrics and in Redis. */
  public String key() {
    return key;
  }

  public long of(QuotaUsage cost) {
    return switch (this) {
      case REQUESTS -> cost.requests();
      case INPUT_TOKENS -> cost.input();
      case OUTPUT_TOKENS -> cost.output();
      case TOKENS -> cost.input() + cost.output();
    };
  }
}
