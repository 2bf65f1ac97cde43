package dev.agentresilience.failure.protocol;

import dev.agentresilience.Failure;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.failure.ExceptionReader;
import dev.agentresilience.failure.Verdict;
import dev.agentresilience.failure.Verdicts;
import jakarta.mail.internet.MimeMessage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.mail.MailAuthenticationException;
import org.springframework.mail.MailSendException;
import org.springframework.mail.MailSender;
import org.springframework.mail.javamail.JavaMailSender;
import org.springframework.mail.javamail.JavaMailSenderImpl;
import org.springframework.mail.javamail.MimeMessagePreparator;

/**
 * Reads the exceptions of Spring's mail sender, which keeps a message's failure out of the cause.
 */
public final class MailSenderReader implements ExceptionReader {
  private static final List<String> INTERFACES =
      List.of(MailSender.class.getName(), JavaMailSender.class.getName());

  private final SmtpReader smtp = new SmtpReader();

  @Override
  public @Nullable Verdict verdictOn(Throwable link) {
    if (!(link instanceof MailSendException || link instanceof MailAuthenticationException)) {
      return null;
    }
    Throwable cause = link.getCause();
    boolean isOfOneMessage = isOfOneMessage(link);
    if (cause != null && isOfOneMessage) {
      return null;
    }
    List<@Nullable Verdict> failed = new ArrayList<>();
    if (cause != null) {
      failed.add(ofMessage(cause));
    } else if (link instanceof MailSendException send) {
      Stream.of(send.getMessageExceptions()).forEach(each -> failed.add(ofMessage(each)));
    }
    return isOfOneMessage && failed.size() == 1 ? failed.get(0) : Verdicts.together(failed);
  }

  private @Nullable Verdict ofMessage(Throwable failure) {
    Verdict reply = smtp.verdictOn(failure);
    return reply == null && Causes.of(failure).anyMatch(IOException.class::isInstance)
        ? Verdicts.of(Failure.temporary(), failure)
        : reply;
  }

  /**
   * The exception of a batch does not list the messages that went out, so only the overload of
   * {@code send} that was called shows that there were none. Those for one message are default
   * methods of the interfaces, and so is one of those for several.
   */
  private static boolean isOfOneMessage(Throwable failure) {
    Optional<StackTraceElement> called = overloadIn(failure);
    return called.isPresent() && !called.equals(overloadForSeveralPreparators());
  }

  private static Optional<StackTraceElement> overloadIn(Throwable failure) {
    return Stream.of(failure.getStackTrace())
        .filter(frame -> INTERFACES.contains(frame.getClassName()))
        .reduce((inner, outer) -> outer);
  }

  /** A frame names no parameters, so this makes one to compare with. */
  private static Optional<StackTraceElement> overloadForSeveralPreparators() {
    List<Throwable> traces = new ArrayList<>();
    new JavaMailSenderImpl() {
      @Override
      public void send(MimeMessage... none) {
        traces.add(new Throwable());
      }
    }.send(new MimeMessagePreparator[0]);
    return traces.stream().findFirst().flatMap(MailSenderReader::overloadIn);
  }
}
