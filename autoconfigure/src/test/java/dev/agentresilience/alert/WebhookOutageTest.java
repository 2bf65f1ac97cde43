package dev.agentresilience.alert;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AlertCause;
import dev.agentresilience.AlertChannel;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Slack's and PagerDuty's channels against a loopback server that fails in each of their ways. */
@ExtendWith(OutputCaptureExtension.class)
class WebhookOutageTest {
  private final Processes fleet = new Processes();
  private final Inbox slack = new Inbox(200);
  private final Alerts alerts = process();

  private Alerts process() {
    return fleet.start(
        ChannelRoute.of("slack", new SlackChannel(URI.create(slack.url()), fleet.time)));
  }

  @AfterEach
  void close() {
    slack.close();
  }

  @Test
  void slackBeingDownForAnHourLosesNoAlertThoughTheProcessRestarts(CapturedOutput log) {
    slack.answer(503, null);
    alerts.taskFailed("nightly", "a", "boom");
    fleet.pass(1_200);
    alerts.hold(AlertCause.BREAKER_OPEN, "payments", 1, "");
    fleet.pass(600);
    alerts.taskSucceeded("nightly");
    alerts.release(AlertCause.BREAKER_OPEN, "payments");
    alerts.stop(Duration.ZERO);
    process();
    fleet.pass(1_800);

    assertThat(slack.requests()).as("about one a minute for each alert").isBetween(90, 120);
    assertThat(
            fleet
                .meters
                .get("agent.waiting.oldest")
                .tag("kind", "alert")
                .timeGauge()
                .value(TimeUnit.HOURS))
        .isEqualTo(1);
    slack.answer(200, null);
    fleet.pass(62);

    assertThat(slack.headlines())
        .hasSize(4)
        .containsSubsequence(
            "[shop] Task nightly has failed once", "[shop] Resolved: task nightly has recovered")
        .containsSubsequence(
            "[shop] The breaker of domain payments is open",
            "[shop] Resolved: the breaker of domain payments is no longer open");
    assertThat(log).contains("HTTP 503").doesNotContain("s3cr3tpath");
  }

  @Test
  void aThrottlePausesTheWholeChannelForAsLongAsItSays() {
    slack.answer(429, "120");
    alerts.taskFailed("one", "a", "boom");
    slack.answer(200, null);
    alerts.taskFailed("two", "a", "boom");
    fleet.pass(118);
    assertThat(slack.requests()).isEqualTo(1);

    fleet.pass(4);
    assertThat(slack.accepted()).hasSize(2);
  }

  @Test
  void aRefusedMessageIsNotSentAgainAndBlocksNothing() {
    slack.answer(400, null);
    alerts.taskFailed("nightly", "a", "boom");
    slack.answer(200, null);
    alerts.taskSucceeded("nightly");
    fleet.pass(3_600);

    assertThat(slack.headlines()).containsExactly("[shop] Resolved: task nightly has recovered");
    assertThat(fleet.meters.get("agent.alerts.sent").tag("result", "refused").counter().count())
        .isEqualTo(1);
  }

  @Test
  void aRevokedWebhookKeepsItsAlertsAndIsSeldomTried() {
    slack.answer(404, null);
    alerts.taskFailed("nightly", "a", "boom");
    fleet.pass(3_599);
    assertThat(slack.requests()).isEqualTo(4);

    slack.answer(200, null);
    fleet.pass(10);
    assertThat(slack.accepted()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({
    "400, Invalid routing key, 900, the routing key is wrong",
    "400, Length of 'routing_key' is incorrect, 900, the routing key is wrong",
    "429, Too many requests, 30, HTTP 429"
  })
  void pagerDutyKeepsItsPageAfterAWrongKeyOrAThrottle(
      int status, String reply, int seconds, String logged, CapturedOutput log) {
    try (Inbox pager = new Inbox(status)) {
      pager.reply(reply);
      Processes own = new Processes();
      AlertChannel channel = new PagerDutyChannel(URI.create(pager.url()), "key", own.time);
      own.start(ChannelRoute.of("pagerduty", channel)).taskFailed("nightly", "a", "boom");
      pager.answer(202, null);
      own.pass(seconds - 2);
      assertThat(pager.requests()).isEqualTo(1);

      own.pass(4);
      assertThat(pager.accepted()).hasSize(1);
      assertThat(log).contains(logged);
    }
  }

  @Test
  void aChannelsOwnExceptionIsLoggedWithoutItsMessage(CapturedOutput log) {
    AlertChannel leaking =
        alert -> {
          throw new IOException("POST " + slack.url());
        };
    new Processes()
        .start(ChannelRoute.of("bean:teams", leaking))
        .taskFailed("nightly", "a", "boom");
    assertThat(log).contains("bean:teams", "IOException").doesNotContain("s3cr3tpath");
  }
}
