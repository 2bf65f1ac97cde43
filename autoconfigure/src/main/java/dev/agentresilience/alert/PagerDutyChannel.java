package dev.agentresilience.alert;

import dev.agentresilience.Alert;
import dev.agentresilience.AlertCause;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.time.Timekeeper;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.Map;

/** PagerDuty's Events API v2. */
public final class PagerDutyChannel implements AlertChannel {
  private static final int LONGEST_SUMMARY = 1_024;

  private final Webhook webhook;
  private final String routingKey;

  public PagerDutyChannel(URI url, String routingKey, Timekeeper time) {
    webhook = new Webhook(url, time);
    this.routingKey = routingKey;
  }

  @Override
  public void send(Alert alert) throws Exception {
    Map<String, Object> event = new LinkedHashMap<>();
    event.put("routing_key", routingKey);
    event.put("event_action", alert.resolved() ? "resolve" : "trigger");
    event.put("dedup_key", alert.key());
    if (!alert.resolved()) {
      event.put(
          "payload",
          Map.of(
              "summary", Redaction.cut(AlertText.headline(alert), LONGEST_SUMMARY),
              "source", alert.application(),
              "severity", severity(alert.cause()),
              "timestamp", alert.at().toString(),
              "component", alert.subject(),
              "class", AlertMeters.tag(alert.cause()),
              "custom_details", Map.of("count", alert.count(), "detail", alert.detail())));
    }
    webhook.post(event);
  }

  private static String severity(AlertCause cause) {
    return switch (cause) {
      case UNKNOWN_OUTCOME, STORE_UNREACHABLE -> "critical";
      case TASK_FAILING, DEAD_LETTER, BREAKER_OPEN, MODEL_UNUSABLE -> "error";
      case APPROVAL_WAITING, QUOTA_HIGH, SPEND_HIGH -> "warning";
    };
  }
}
