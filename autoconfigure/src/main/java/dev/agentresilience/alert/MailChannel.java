package dev.agentresilience.alert;

import dev.agentresilience.Alert;
import dev.agentresilience.AlertChannel;
import java.time.Duration;
import java.util.List;
import org.springframework.mail.MailSender;
import org.springframework.mail.SimpleMailMessage;

/** Plain-text mail through the application's own sender. */
public record MailChannel(MailSender sender, String from, List<String> to) implements AlertChannel {
  private static final int LONGEST_SUBJECT = 200;

  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final String STANDARD_SENDER =
      "org.springframework.mail.javamail.JavaMailSenderImpl";

  @Override
  public void send(Alert alert) {
    SimpleMailMessage mail = new SimpleMailMessage();
    mail.setFrom(from);
    mail.setTo(to.toArray(String[]::new));
    mail.setSubject(Redaction.cut(AlertText.headline(alert), LONGEST_SUBJECT));
    mail.setText(alert.summary() + "\n\n" + AlertText.body(alert));
    boolean standard = sender.getClass().getName().equals(STANDARD_SENDER);
    (standard ? MailTimeouts.addedTo(sender, TIMEOUT) : sender).send(mail);
  }
}
