package dev.agentresilience.quota;

/** What a limit counts. */
enum Dimension {
  REQUESTS("requests"),
  INPUT_TOKENS("input-tokens"),
  OUTPUT_TOKENS("output-tokens"),
  TOKENS("tokens");

  private final String key;

  Dimension(String key) {
    this.key = key;
  }

  /** Its name under {@code rate-limit}, in metrics and in Redis. */
  String key() {
    return key;
  }

  long of(QuotaUsage cost) {
    return switch (this) {
      case REQUESTS -> cost.requests();
      case INPUT_TOKENS -> cost.input();
      case OUTPUT_TOKENS -> cost.output();
      case TOKENS -> cost.input() + cost.output();
    };
  }
}
