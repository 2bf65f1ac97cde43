package dev.agentresilience.failure.protocol;

import dev.agentresilience.Failure.Kind;
import dev.agentresilience.failure.AccessorPath;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.failure.ExceptionReader;
import dev.agentresilience.failure.Verdict;
import jakarta.mail.AuthenticationFailedException;
import jakarta.mail.MessagingException;
import jakarta.mail.SendFailedException;
import java.util.IntSummaryStatistics;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/** Reads the replies of an SMTP server, of which a 4xx passes and a 5xx lasts. */
public final class SmtpReader implements ExceptionReader {
  private static final int HUNG_UP = -1;
  private static final int NONE = 0;

  private static final AccessorPath RETURN_CODE = new AccessorPath("getReturnCode");
  private static final Pattern LOGIN = Pattern.compile("(\\d{3})[ -]");
  private static final Pattern GREETING =
      Pattern.compile("Got bad greeting from SMTP host: .{1,300}?, response: (\\d{3}|\\[EOF])");

  /** The reply to each recipient is a cause of the one before. */
  @Override
  public @Nullable Verdict verdictOn(Throwable link) {
    if (!(link instanceof MessagingException)) {
      return null;
    }
    IntSummaryStatistics codes =
        Causes.of(link)
            .mapToInt(SmtpReader::codeOf)
            .filter(code -> code == HUNG_UP || code >= 400)
            .summaryStatistics();
    if (codes.getCount() == 0) {
      return null;
    }
    boolean passes = codes.getMax() < 500;
    return new Verdict(
        passes ? Kind.TRANSIENT : Kind.PERMANENT,
        null,
        passes,
        codes.getMin() != HUNG_UP && Causes.of(link).noneMatch(SmtpReader::reachedSomeone),
        codes.getMax() == HUNG_UP ? "no SMTP reply" : "SMTP " + codes.getMax());
  }

  private static int codeOf(Throwable link) {
    if (link instanceof SendFailedException) {
      return RETURN_CODE.read(link.getClass(), link) instanceof Integer code ? code : NONE;
    }
    Matcher reply =
        (link instanceof AuthenticationFailedException ? LOGIN : GREETING)
            .matcher(String.valueOf(link.getMessage()));
    if (!reply.lookingAt()) {
      return NONE;
    }
    return reply.group(1).equals("[EOF]") ? HUNG_UP : Integer.parseInt(reply.group(1));
  }

  /** With {@code mail.smtp.sendpartial}, the exception comes after the others have their mail. */
  private static boolean reachedSomeone(Throwable link) {
    return link instanceof SendFailedException failed
        && !ObjectUtils.isEmpty(failed.getValidSentAddresses());
  }
}
