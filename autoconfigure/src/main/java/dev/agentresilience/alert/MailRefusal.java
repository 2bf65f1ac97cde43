package dev.agentresilience.alert;

import jakarta.mail.SendFailedException;
import org.springframework.util.ObjectUtils;

/** Reads what Jakarta Mail says of a message's recipients. Needs Jakarta Mail. */
final class MailRefusal {
  private MailRefusal() {}

  /** Whether the server has answered with a refusal, which may be about one address alone. */
  static boolean isRefusal(Throwable failure) {
    return failure instanceof SendFailedException;
  }

  /** With {@code mail.smtp.sendpartial} the mail goes out, and the exception follows. */
  static boolean reachedSome(Throwable failure) {
    return failure instanceof SendFailedException refusal
        && !ObjectUtils.isEmpty(refusal.getValidSentAddresses());
  }
}
