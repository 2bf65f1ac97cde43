package dev.agentresilience.alert;

import dev.agentresilience.Alert;
import dev.agentresilience.AlertChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.mail.MailException;
import org.springframework.mail.MailSendException;
import org.springframework.mail.MailSender;
import org.springframework.mail.SimpleMailMessage;
import org.springframework.util.ClassUtils;

/** Plain-text mail through the application's own sender. */
public record MailChannel(MailSender sender, String from, List<String> to) implements AlertChannel {
  private static final Log log = LogFactory.getLog(MailChannel.class);
  private static final int LONGEST_SUBJECT = 200;
  private static final int LONGEST_REASON = 300;
  private static final boolean HAS_JAKARTA_MAIL =
      ClassUtils.isPresent("jakarta.mail.SendFailedException", MailChannel.class.getClassLoader());

  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final String STANDARD_SENDER =
      "org.springframework.mail.javamail.JavaMailSenderImpl";

  /** A mail that one recipient has got is delivered, so that a bad address holds up nobody. */
  @Override
  public void send(Alert alert) throws Exception {
    Throwable failure = tryToSend(alert, to);
    if (failure == null) {
      return;
    }
    if (HAS_JAKARTA_MAIL && MailRefusal.isRefusal(failure) && to.size() > 1) {
      if (MailRefusal.reachedSome(failure)) {
        log.warn("An alert did not reach all of " + to + ": " + reasonOf(failure));
        return;
      }
      if (sendToEach(alert)) {
        return;
      }
    }
    throw new DeliveryFailedException(reasonOf(failure), Duration.ZERO, false);
  }

  /** Says whether anybody has got it. */
  private boolean sendToEach(Alert alert) {
    List<String> missed = new ArrayList<>();
    for (String address : to) {
      Throwable failure = tryToSend(alert, List.of(address));
      if (failure != null) {
        missed.add(address + ": " + reasonOf(failure));
      }
    }
    boolean reachedSome = missed.size() < to.size();
    if (reachedSome) {
      missed.forEach(why -> log.warn("An alert did not reach " + why));
    }
    return reachedSome;
  }

  private static String reasonOf(Throwable failure) {
    String reason = NestedExceptionUtils.getMostSpecificCause(failure).toString();
    return Redaction.of(reason, LONGEST_REASON).replaceAll("\\s+", " ").strip();
  }

  /** Returns the failure, or null if it was sent. */
  private @Nullable Throwable tryToSend(Alert alert, List<String> recipients) {
    SimpleMailMessage mail = new SimpleMailMessage();
    mail.setFrom(from);
    mail.setTo(recipients.toArray(String[]::new));
    mail.setSubject(Redaction.cut(AlertText.headline(alert), LONGEST_SUBJECT));
    mail.setText(alert.summary() + "\n\n" + AlertText.body(alert));
    boolean standard = sender.getClass().getName().equals(STANDARD_SENDER);
    try {
      (standard ? MailTimeouts.addedTo(sender, TIMEOUT) : sender).send(mail);
      return null;
    } catch (MailException failed) {
      // Spring keeps the server's answer out of the cause.
      return failed instanceof MailSendException all && all.getMessageExceptions().length > 0
          ? all.getMessageExceptions()[0]
          : failed;
    }
  }
}
