package dev.agentresilience.alert;

import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.springframework.beans.BeanUtils;
import org.springframework.mail.MailSender;
import org.springframework.mail.javamail.JavaMailSenderImpl;

/**
 * Jakarta Mail waits for ever by default, so one silent server would stop all mail alerts. Needs
 * Jakarta Mail.
 */
final class MailTimeouts {
  private MailTimeouts() {}

  /** A copy with the timeouts that are unset, so that the application's own mail is unchanged. */
  @SuppressWarnings("ReferenceEquality")
  static MailSender addedTo(MailSender given, Duration timeout) {
    JavaMailSenderImpl sender = (JavaMailSenderImpl) given;
    // A session from elsewhere, such as JNDI, has credentials that cannot be copied.
    if (sender.getSession().getProperties() != sender.getJavaMailProperties()) {
      return sender;
    }
    Properties properties = (Properties) sender.getJavaMailProperties().clone();
    for (String protocol : List.of("smtp", "smtps")) {
      for (String key : List.of("connectiontimeout", "timeout", "writetimeout")) {
        properties.putIfAbsent("mail." + protocol + "." + key, Long.toString(timeout.toMillis()));
      }
    }
    JavaMailSenderImpl copy = new JavaMailSenderImpl();
    BeanUtils.copyProperties(sender, copy, "session");
    copy.setJavaMailProperties(properties);
    return copy;
  }
}
