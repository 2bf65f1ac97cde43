package dev.agentresilience.task;

import static dev.agentresilience.TaskState.DEAD;
import static dev.agentresilience.TaskState.DONE;
import static dev.agentresilience.TaskState.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import com.icegreen.greenmail.util.GreenMail;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.alert.Inbox;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.MailServers;
import dev.agentresilience.testing.Script;
import jakarta.mail.MessagingException;
import jakarta.mail.internet.MimeMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.mail.javamail.JavaMailSender;
import org.springframework.mail.javamail.JavaMailSenderImpl;
import tools.jackson.databind.JsonNode;

/** A task that always fails, with the default settings, as people see it in each channel. */
class TaskAlertsTest {
  private static final String ROUTING_KEY = "0123456789abcdef0123456789abcdef";

  @RegisterExtension final Site site = new Site();
  private final Inbox slack = new Inbox(200);
  private final Inbox pagerDuty = new Inbox(202);
  private final GreenMail mail = MailServers.unstarted();
  private App app;
  private AgentTasks tasks;

  @BeforeEach
  void start() {
    mail.start();
    JavaMailSenderImpl sender = new JavaMailSenderImpl();
    sender.setHost("127.0.0.1");
    sender.setPort(mail.getSmtp().getPort());
    app =
        site.app(Jobs.class)
            .bean(JavaMailSender.class, sender)
            .settings(
                "alerts.slack.webhook-url=" + slack.url(),
                "alerts.mail.to=ops@example.com",
                "alerts.mail.from=agent@example.com",
                "alerts.pagerduty.url=" + pagerDuty.url(),
                "alerts.pagerduty.routing-key=" + ROUTING_KEY)
            .start();
    app.get(Jobs.class).body(Script.of(new IOException("the build says <!channel>")));
    tasks = app.get(AgentTasks.class);
  }

  @AfterEach
  void stop() {
    app.close();
    slack.close();
    pagerDuty.close();
    mail.stop();
  }

  @Test
  void itRisesThroughTheChannelsDiesAndIsResolvedByAReplay() throws Exception {
    tasks.submit("nightly", "n-1", null);
    for (int failures = 1; failures <= 4; failures++) {
      site.await("n-1", WAITING, failures);
      int mails = failures >= 3 ? 1 : 0;
      Site.soon().until(() -> slack.requests() == 1 && subjects().size() >= mails);
      Duration expected = Duration.ofMinutes(1L << (failures - 1));
      site.pass(30);
      assertThat(subjects()).hasSize(mails);
      assertThat(pagerDuty.requests()).isZero();
      assertThat(site.passBackoff("n-1"))
          .isBetween(expected, expected.multipliedBy(13).dividedBy(10).plusSeconds(5));
    }
    site.await("n-1", DEAD, 5);
    site.pollUntil(() -> heardByEach(2));

    assertThat(slack.accepted().get(0).get("text").asString())
        .contains("Task nightly has failed once", "n-1", "&lt;!channel&gt;")
        .doesNotContain("<");
    assertThat(slack.headlines().get(1)).contains("dead letter");
    MimeMessage first = mail.getReceivedMessages()[0];
    assertThat(first.getSubject()).contains("nightly", "3 times");
    assertThat(first.getAllRecipients()[0]).hasToString("ops@example.com");
    assertThat(pagerDuty.accepted())
        .allSatisfy(
            event -> {
              assertThat(event.get("routing_key").asString()).isEqualTo(ROUTING_KEY);
              assertThat(event.get("event_action").asString()).isEqualTo("trigger");
              assertThat(event.at("/payload/severity").asString()).isEqualTo("error");
              assertThat(event.at("/payload/source").asString()).isNotEmpty();
            })
        .anySatisfy(
            event -> assertThat(event.at("/payload/summary").asString()).contains("5 times"));

    app.get(Jobs.class).body(Script.of(true));
    tasks.replay("n-1");
    site.await("n-1", DONE, 1);
    site.pollUntil(() -> heardByEach(4));
    assertThat(slack.headlines().subList(2, 4)).allMatch(line -> line.contains("Resolved"));
    assertThat(subjects().subList(2, 4)).allMatch(line -> line.contains("Resolved"));
    assertThat(keysOf("resolve")).hasSize(2).containsExactlyInAnyOrderElementsOf(keysOf("trigger"));
  }

  @Test
  void slackBeingDownForAnHourLosesNoAlert() {
    slack.answer(503, null);
    tasks.submit("nightly", "n-1", null);
    // Failures that come before the first is written down are one message.
    Site.soon().until(() -> slack.requests() > 0);
    for (int failures = 1; failures <= 4; failures++) {
      site.await("n-1", WAITING, failures);
      site.passBackoff("n-1");
    }
    site.await("n-1", DEAD, 5);
    site.pass(3_600);
    assertThat(slack.accepted()).isEmpty();

    slack.answer(200, null);
    Site.soon()
        .until(
            () -> {
              site.pass(2);
              return slack.accepted().size() == 2;
            });
    assertThat(slack.headlines())
        .anyMatch(line -> line.contains("has failed once"))
        .anyMatch(line -> line.contains("dead letter"));
  }

  private boolean heardByEach(int messages) throws MessagingException {
    return slack.accepted().size() == messages
        && subjects().size() == messages
        && pagerDuty.accepted().size() == messages;
  }

  private List<String> subjects() throws MessagingException {
    List<String> subjects = new ArrayList<>();
    for (MimeMessage message : mail.getReceivedMessages()) {
      subjects.add(message.getSubject());
    }
    return subjects;
  }

  private List<JsonNode> keysOf(String action) {
    return pagerDuty.accepted().stream()
        .filter(event -> event.get("event_action").asString().equals(action))
        .map(event -> event.get("dedup_key"))
        .toList();
  }
}
