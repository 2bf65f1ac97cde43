package dev.agentresilience.alert;

import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.icegreen.greenmail.util.GreenMail;
import dev.agentresilience.Alert;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.Approval;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.approval.Shop;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.MailServers;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Script;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.mail.internet.MimeMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.event.EventListener;
import org.springframework.mail.MailSender;
import org.springframework.mail.javamail.JavaMailSenderImpl;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A whole application, from its settings to what arrives at each loopback server. */
class AlertingApplicationTest {
  private static final String ROUTING_KEY = "0123456789abcdef0123456789abcdef";

  @RegisterExtension final Apps apps = new Apps();

  private final ManualTime time = new ManualTime();
  private final Inbox slack = new Inbox(200);
  private final Inbox pagerDuty = new Inbox(202);

  static class Listener {
    final List<Alert> heard = new CopyOnWriteArrayList<>();

    @EventListener
    void on(Alert alert) {
      heard.add(alert);
    }
  }

  @AfterEach
  void close() {
    slack.close();
    pagerDuty.close();
  }

  private App app(Class<?>... beans) {
    return apps.of(beans)
        .time(time)
        .properties("spring.application.name=shop")
        .settings(
            "alerts.slack.webhook-url=" + slack.url(),
            "alerts.pagerduty.routing-key=" + ROUTING_KEY,
            "alerts.pagerduty.url=" + pagerDuty.url());
  }

  private static void until(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(10)).atMost(Duration.ofSeconds(60)).until(condition);
  }

  @Test
  void eachChannelIsToldAtItsStageInItsFormatAndAllHearOfTheRecovery() throws Exception {
    GreenMail smtp = MailServers.unstarted();
    smtp.start();
    try {
      JavaMailSenderImpl sender = new JavaMailSenderImpl();
      sender.setHost("127.0.0.1");
      sender.setPort(smtp.getSmtp().getPort());
      sender.getJavaMailProperties().put("mail.from", "agent@example.com");
      sender.getJavaMailProperties().put("mail.smtp.localhost", "localhost");
      App app =
          app(Listener.class)
              .bean(MailSender.class, sender)
              .settings(
                  "alerts.mail.to=ops@example.com", "alerts.mail.from=Agent <agent@example.com>")
              .start();
      Alerts alerts = app.get(Alerts.class);
      List<Alert> events = app.get(Listener.class).heard;
      String error = "<!channel> & <https://example.com|click> token=hunter22 größer";
      String task = "nightly\r\nBcc: eve@example.com";

      for (int stage = 1; stage <= 3; stage++) {
        alerts.taskFailed(task, "run-1", error);
        int told = stage;
        until(() -> events.size() == told);
        if (stage < 3) {
          alerts.taskFailed(task, "run-1", error);
        }
      }
      alerts.taskSucceeded(task);
      until(
          () ->
              events.size() == 4
                  && slack.accepted().size() == 2
                  && smtp.getReceivedMessages().length == 2
                  && pagerDuty.accepted().size() == 2);

      assertThat(events).extracting(Alert::count).containsExactly(1, 3, 5, 0);
      String subject = "[shop] Task nightly  Bcc: eve@example.com has failed ";
      String detail = "Run: run-1\n" + error.replace("hunter22", "[redacted]");

      JsonNode message = slack.accepted().get(0);
      assertThat(message.get("text").asString())
          .isEqualTo(
              subject
                  + "once\nRun: run-1\n&lt;!channel&gt; &amp; &lt;https://example.com|click&gt; token=[redacted] größer\nAt 2026-11-05T12:00:00Z");
      assertThat(message.get("mrkdwn").asBoolean(true)).isFalse();

      MimeMessage mail = smtp.getReceivedMessages()[0];
      assertThat(mail.getSubject()).isEqualTo(subject + "3 times in a row");
      assertThat(mail.getAllRecipients())
          .extracting(Object::toString)
          .containsExactly("ops@example.com");
      assertThat(mail.getFrom()[0]).hasToString("Agent <agent@example.com>");
      assertThat(mail.getContentType()).startsWith("text/plain");
      assertThat(mail.getContent().toString().replace("\r", "")).contains(detail);
      assertThat(smtp.getReceivedMessages()[1].getSubject()).startsWith("[shop] Resolved");

      String key = events.get(0).key();
      assertThat(key).hasSizeLessThanOrEqualTo(255);
      assertThat(pagerDuty.accepted())
          .containsExactly(
              json(
                  Map.of(
                      "routing_key",
                      ROUTING_KEY,
                      "event_action",
                      "trigger",
                      "dedup_key",
                      key,
                      "payload",
                      Map.of(
                          "summary", subject + "5 times in a row",
                          "source", "shop",
                          "severity", "error",
                          "timestamp", "2026-11-05T12:00:00Z",
                          "component", task,
                          "class", "task-failing",
                          "custom_details", Map.of("count", 5, "detail", detail)))),
              json(
                  Map.of("routing_key", ROUTING_KEY, "event_action", "resolve", "dedup_key", key)));
    } finally {
      smtp.stop();
    }
  }

  private static JsonNode json(Map<String, Object> value) {
    return JsonMapper.shared().valueToTree(value);
  }

  @Test
  void anOpenBreakerAlertsOnceRisesWithFailedProbesAndResolves() throws Exception {
    App app =
        app()
            .domain("catalog", "retry.max-attempts=1", "breaker.consecutive-failures=2")
            .settings("alerts.pagerduty.after=2")
            .start();
    for (int i = 0; i < 100; i++) {
      assertThatThrownBy(() -> app.resilience().call("catalog", Script.outage()))
          .isInstanceOfAny(IOException.class, CallRejectedException.class);
    }
    until(() -> slack.accepted().size() == 1);
    assertThat(pagerDuty.requests()).isZero();

    time.advance(Duration.ofSeconds(10));
    assertThatThrownBy(() -> app.resilience().call("catalog", Script.outage()))
        .isInstanceOfAny(IOException.class, CallRejectedException.class);
    time.advance(Duration.ofSeconds(10));
    app.resilience().call("catalog", () -> "well");

    until(() -> slack.accepted().size() == 2 && pagerDuty.accepted().size() == 2);
    assertThat(slack.headlines())
        .containsExactly(
            "[shop] The breaker of domain catalog is open",
            "[shop] Resolved: the breaker of domain catalog is no longer open");
  }

  @Test
  void unknownOutcomesPageAtOnceGroupedByToolAndWithoutTheirKeys() {
    App app = app(Payments.class).domain("payments").start();
    Payments payments = app.get(Payments.class);
    payments.body(Script.outage());
    for (int i = 0; i < 5; i++) {
      String order = "private-" + i;
      assertThatThrownBy(() -> payments.blind(order, ""))
          .isInstanceOf(OutcomeUnknownException.class);
    }
    until(() -> pagerDuty.accepted().size() == 1);
    List<UnknownOutcome> unknown = app.outcomes().unknown();
    assertThat(pagerDuty.accepted().get(0).toString())
        .contains("Tool blind has", "critical")
        .containsAnyOf(unknown.stream().map(UnknownOutcome::id).toArray(String[]::new))
        .doesNotContain("private");

    unknown.forEach(outcome -> app.outcomes().markNotApplied(outcome.id(), "ada"));
    until(() -> pagerDuty.accepted().size() == 2);
    assertThat(pagerDuty.accepted().get(1).get("event_action").asString()).isEqualTo("resolve");
  }

  @Test
  void aQuotaAlertsAbove80PercentAndResolves() throws Exception {
    App app = app().domain("search", "rate-limit.requests=10/m").start();
    for (int i = 0; i < 9; i++) {
      time.advance(Duration.ofSeconds(2));
      app.resilience().call("search", () -> "found");
    }
    time.advance(Duration.ofSeconds(2));
    until(() -> slack.accepted().size() == 1);
    assertThat(slack.accepted().get(0).get("text").asString())
        .contains("Domain search has used more than 80% of its quota", "9 of 10 requests in 1m");

    time.advance(Duration.ofSeconds(70));
    until(() -> slack.accepted().size() == 2);
    assertThat(slack.headlines().get(1)).contains("Resolved");
    assertThat(pagerDuty.requests()).isZero();
  }

  @Test
  void aBeanIsAChannelAndCausesKeepAnApprovalFromPaging() {
    Processes.Heard teams = new Processes.Heard();
    App app =
        app(Shop.class)
            .bean(AlertChannel.class, teams)
            .settings("alerts.pagerduty.causes=unknown-outcome, dead-letter")
            .start();
    assertThatThrownBy(() -> app.get(Shop.class).refund("private", 500))
        .isInstanceOf(ApprovalRequiredException.class);
    until(() -> teams.alerts.size() == 1 && slack.accepted().size() == 1);

    Approval request = app.get(Approvals.class).pending().get(0);
    assertThat(teams.summaries()).containsExactly("Tool refund has 1 call waiting for approval");
    assertThat(teams.alerts.get(0).detail()).contains(request.id()).doesNotContain("private");
    time.advance(Duration.ofMinutes(3));
    assertThat(
            app.get(MeterRegistry.class)
                .get("agent.waiting.oldest")
                .tag("kind", "approval")
                .timeGauge()
                .value(TimeUnit.MINUTES))
        .isEqualTo(3);

    app.get(Approvals.class).deny(request.id(), "ada");
    assertRejected(RejectionReason.DENIED, () -> app.get(Shop.class).refund("private", 500));
    until(() -> teams.alerts.size() == 2);
    assertThat(pagerDuty.requests()).isZero();
  }

  @Test
  void aChannelThatHangsHoldsUpNoOtherAndTheLastNewsGoesOutAtShutdown() {
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    App app =
        app()
            .bean(AlertChannel.class, alert -> release.get())
            .settings("shutdown.grace=20s")
            .start();
    app.get(Alerts.class).taskFailed("one", "a", "boom");
    until(() -> slack.accepted().size() == 1);

    release.complete(true);
    app.get(Alerts.class).taskFailed("two", "a", "boom");
    app.close();
    assertThat(slack.accepted()).hasSize(2);
  }

  @Test
  void withTheSchedulerOffNothingIsSent() {
    App app = app().settings("scheduler.enabled=false", "shutdown.grace=20s").start();
    app.get(Alerts.class).taskFailed("nightly", "a", "boom");
    MeterRegistry meters = app.get(MeterRegistry.class);
    until(() -> meters.get("agent.waiting.items").tag("kind", "alert").gauge().value() > 0);
    app.close();
    assertThat(slack.requests()).isZero();
  }

  @Test
  void mistakesAreListedTogetherWithoutTheSecrets() {
    App app =
        app()
            .settings(
                "alerts.slack.webhook-url=hooks.example.com/hunter22",
                "alerts.slack.after=0",
                "alerts.pagerduty.routingkeys=hunter22",
                "alerts.pagerduty.causes=fire",
                "alerts.mail.from=nobody",
                "alerts.mail.to=ops@example.com");
    assertThatThrownBy(app::start)
        .hasMessageContainingAll(
            "is not an HTTP address",
            "alerts.slack.after",
            "Did you mean agent.resilience.alerts.pagerduty.routing-key",
            "is not one of the choices",
            "is not a mail address",
            "spring-boot-starter-mail")
        .hasMessageNotContaining("hunter22");
  }

  @Test
  void aBlankAddressTurnsItsChannelOff() {
    App app = app(Listener.class).settings("alerts.slack.webhook-url=${NO_SUCH_VARIABLE:}").start();
    app.get(Alerts.class).taskFailed("nightly", "a", "boom");
    until(() -> app.get(Listener.class).heard.size() == 1);
    assertThat(
            app.get(MeterRegistry.class)
                .find("agent.alerts.sent")
                .tag("channel", "slack")
                .counter())
        .isNull();
    assertThat(slack.requests()).isZero();
  }
}
