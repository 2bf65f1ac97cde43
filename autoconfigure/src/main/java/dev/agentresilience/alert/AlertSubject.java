package dev.agentresilience.alert;

import dev.agentresilience.AlertCause;
import dev.agentresilience.store.Digests;

/** What one alert is about. All processes share one record for it. */
record AlertSubject(AlertCause cause, String subject) {
  String id() {
    return Digests.id(cause.name(), subject);
  }

  String trouble(int count) {
    return switch (cause) {
      case TASK_FAILING ->
          "Task " + subject + " has failed " + (count == 1 ? "once" : count + " times in a row");
      case DEAD_LETTER -> "Task " + subject + " has " + counted(count, "dead letter");
      case BREAKER_OPEN -> "The breaker of domain " + subject + " is open";
      case UNKNOWN_OUTCOME -> "Tool " + subject + " has " + counted(count, "unknown outcome");
      case APPROVAL_WAITING ->
          "Tool " + subject + " has " + counted(count, "call") + " waiting for approval";
      case QUOTA_HIGH -> "Domain " + subject + " has used more than 80% of its quota";
      case SPEND_HIGH -> "The limit of " + subject + " is nearly spent";
      case MODEL_UNUSABLE -> "Model " + subject + " refuses its requests";
      case STORE_UNREACHABLE -> "The " + subject + " store is unreachable";
    };
  }

  String recovery() {
    return "Resolved: "
        + switch (cause) {
          case TASK_FAILING -> "task " + subject + " has recovered";
          case DEAD_LETTER -> "task " + subject + " has no dead letters left";
          case BREAKER_OPEN -> "the breaker of domain " + subject + " is no longer open";
          case UNKNOWN_OUTCOME -> "tool " + subject + " has no unknown outcomes left";
          case APPROVAL_WAITING -> "no call of tool " + subject + " waits for approval";
          case QUOTA_HIGH -> "domain " + subject + " has quota to spare again";
          case SPEND_HIGH -> "the limit of " + subject + " has room again";
          case MODEL_UNUSABLE -> "model " + subject + " answers again";
          case STORE_UNREACHABLE -> "the " + subject + " store is reachable again";
        };
  }

  private static String counted(int count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }
}
