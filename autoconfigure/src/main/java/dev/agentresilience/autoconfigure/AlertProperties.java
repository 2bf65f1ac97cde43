package dev.agentresilience.autoconfigure;

import dev.agentresilience.AlertCause;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The {@code alerts} keys, described for IDEs. {@link AlertSettings} reads them. */
public record AlertProperties(Slack slack, Mail mail, Pagerduty pagerduty) {
  /**
   * The {@code alerts.slack} keys.
   *
   * @param webhookUrl Address of an incoming webhook. If unset, Slack is not used.
   * @param after Failures in a row at which Slack is told.
   * @param causes Causes of which Slack is told. If unset, all.
   */
  public record Slack(
      @Nullable String webhookUrl, @DefaultValue("1") int after, List<AlertCause> causes) {}

  /**
   * The {@code alerts.mail} keys.
   *
   * @param to Recipients. If unset, no mail is sent.
   * @param from Sender. If unset, the first recipient.
   * @param after Failures in a row at which mail is sent.
   * @param causes Causes for which mail is sent. If unset, all.
   */
  public record Mail(
      List<String> to,
      @Nullable String from,
      @DefaultValue("3") int after,
      List<AlertCause> causes) {}

  /**
   * The {@code alerts.pagerduty} keys.
   *
   * @param routingKey Integration key for the Events API v2. If unset, PagerDuty is not used.
   * @param url Address that takes the events. If unset, that of PagerDuty's US region.
   * @param after Failures in a row at which PagerDuty is told.
   * @param causes Causes of which PagerDuty is told. If unset, all.
   */
  public record Pagerduty(
      @Nullable String routingKey,
      @Nullable String url,
      @DefaultValue("5") int after,
      List<AlertCause> causes) {}
}
