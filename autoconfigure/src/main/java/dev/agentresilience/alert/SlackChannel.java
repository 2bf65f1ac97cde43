package dev.agentresilience.alert;

import dev.agentresilience.Alert;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.time.Timekeeper;
import java.net.URI;
import java.util.Map;

/** A Slack incoming webhook. */
public final class SlackChannel implements AlertChannel {
  private final Webhook webhook;

  public SlackChannel(URI webhookUrl, Timekeeper time) {
    webhook = new Webhook(webhookUrl, time);
  }

  @Override
  public void send(Alert alert) throws Exception {
    String text = AlertText.headline(alert) + "\n" + AlertText.body(alert);
    webhook.post(
        Map.of(
            "text", text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"),
            "mrkdwn", false,
            "unfurl_links", false,
            "unfurl_media", false));
  }
}
