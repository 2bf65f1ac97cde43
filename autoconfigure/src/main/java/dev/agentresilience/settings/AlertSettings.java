package dev.agentresilience.settings;

import dev.agentresilience.AlertCause;
import dev.agentresilience.settings.annotation.Format;
import dev.agentresilience.settings.annotation.Range;
import dev.agentresilience.settings.annotation.Secret;
import java.net.URI;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The {@code alerts} keys. */
public record AlertSettings(
    @DefaultValue Slack slack, @DefaultValue Mail mail, @DefaultValue PagerDuty pagerduty) {

  /**
   * The {@code alerts.slack} keys.
   *
   * @param webhookUrl Address of an incoming webhook. If unset, Slack is not used.
   * @param after Failures in a row at which Slack is told.
   * @param causes Causes of which Slack is told. If unset, all.
   */
  public record Slack(
      @Secret @Nullable URI webhookUrl,
      @DefaultValue("1") @Range(min = "1", max = "1000000") int after,
      @DefaultValue List<AlertCause> causes) {
    @Override
    public String toString() {
      return "Slack" + causes;
    }
  }

  /**
   * The {@code alerts.mail} keys.
   *
   * @param to Recipients. If unset, no mail is sent.
   * @param from Sender. If unset, the first recipient.
   * @param after Failures in a row at which mail is sent.
   * @param causes Causes for which mail is sent. If unset, all.
   */
  public record Mail(
      @DefaultValue @Format(Format.Kind.MAIL_ADDRESS) List<String> to,
      @Format(Format.Kind.MAIL_ADDRESS) @Nullable String from,
      @DefaultValue("3") @Range(min = "1", max = "1000000") int after,
      @DefaultValue List<AlertCause> causes) {}

  /**
   * The {@code alerts.pagerduty} keys.
   *
   * @param routingKey Integration key for the Events API v2. If unset, PagerDuty is not used.
   * @param url Address that takes the events. The default is that of PagerDuty's US region.
   * @param after Failures in a row at which PagerDuty is told.
   * @param causes Causes of which PagerDuty is told. If unset, all.
   */
  public record PagerDuty(
      @Secret @Nullable String routingKey,
      @DefaultValue("https://events.pagerduty.com/v2/enqueue") @Secret URI url,
      @DefaultValue("5") @Range(min = "1", max = "1000000") int after,
      @DefaultValue List<AlertCause> causes) {
    @Override
    public String toString() {
      return "PagerDuty" + causes;
    }
  }

  /** What no log or endpoint may show. */
  public List<String> secrets() {
    return Stream.of(slack.webhookUrl(), pagerduty.routingKey())
        .filter(Objects::nonNull)
        .map(String::valueOf)
        .toList();
  }
}
