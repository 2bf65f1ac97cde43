package dev.agentresilience.failure;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SocketServer;
import dev.agentresilience.testing.Tools;
import jakarta.mail.Message;
import jakarta.mail.MessagingException;
import jakarta.mail.Transport;
import jakarta.mail.internet.MimeMessage;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.mail.MailException;
import org.springframework.mail.SimpleMailMessage;
import org.springframework.mail.javamail.JavaMailSenderImpl;
import org.springframework.mail.javamail.MimeMessagePreparator;

/** Spring's mail sender and Angus Mail, against a scripted SMTP server. */
class MailClientTest {
  @AutoClose
  private static final App app =
      App.of(Tools.class, Payments.class)
          .domain("service")
          .domain("payments")
          .settings("defaults.retry.initial-delay=1ms", "defaults.retry.max-attempts=3")
          .settings("defaults.breaker.enabled=false", "defaults.retry.budget.enabled=false")
          .start();

  /**
   * Each is a command's start and its reply, as in {@code RCPT=550}, and is used once, in order.
   */
  private final Queue<String> script = new ConcurrentLinkedQueue<>();

  private final AtomicInteger delivered = new AtomicInteger();
  private final JavaMailSenderImpl sender = new JavaMailSenderImpl();
  private final String key = UUID.randomUUID().toString();
  @AutoClose private SocketServer server;

  @BeforeEach
  void start() throws IOException {
    server = new SocketServer(this::serve);
    sender.setHost("127.0.0.1");
    sender.setPort(server.port());
    sender.setUsername("dummy");
    sender.setPassword("dummy");
    sender.getJavaMailProperties().put("mail.smtp.localhost", "localhost");
    sender.getJavaMailProperties().put("mail.from", "agent@example.test");
  }

  private void serve(Socket connection) throws IOException {
    var in = new BufferedReader(new InputStreamReader(connection.getInputStream(), US_ASCII));
    for (String command = "greeting"; command != null; ) {
      String reply = replyTo(command);
      if (command.equals(".") && !reply.matches("[45].*")) {
        delivered.incrementAndGet();
      }
      if (reply.equals("hang up")) {
        return;
      }
      if (!reply.equals("silence")) {
        connection.getOutputStream().write((reply + " text\r\n").getBytes(US_ASCII));
      }
      do {
        command = in.readLine();
      } while (reply.equals("354") && command != null && !command.equals("."));
    }
  }

  private String replyTo(String command) {
    String next = script.peek();
    if (next != null && command.startsWith(next.substring(0, next.indexOf('=')))) {
      return script.remove().substring(next.indexOf('=') + 1);
    }
    return switch (command.split(" ", 2)[0]) {
      case "greeting" -> "220";
      case "EHLO" -> "250-localhost\r\n250-AUTH PLAIN\r\n250";
      case "AUTH" -> "235";
      case "DATA" -> "354";
      case "QUIT" -> "221";
      default -> "250";
    };
  }

  private static SimpleMailMessage simple(String... to) {
    SimpleMailMessage message = new SimpleMailMessage();
    message.setTo(to.length == 0 ? new String[] {"ops@example.test"} : to);
    message.setText("Hello");
    return message;
  }

  private static void prepare(MimeMessage message) throws MessagingException {
    message.setRecipients(Message.RecipientType.TO, "ops@example.test");
    message.setText("Hello");
  }

  private MimeMessage mime() throws MessagingException {
    MimeMessage message = sender.createMimeMessage();
    prepare(message);
    return message;
  }

  private void send(String how) throws MessagingException {
    MimeMessagePreparator preparator = MailClientTest::prepare;
    switch (how) {
      case "simple" -> sender.send(simple());
      case "mime" -> sender.send(mime());
      case "preparator" -> sender.send(preparator);
      case "two simple" -> sender.send(simple(), simple());
      case "two mime" -> sender.send(mime(), mime());
      case "two preparators" -> sender.send(preparator, preparator);
      default -> {
        try (Transport transport = sender.getSession().getTransport("smtp")) {
          transport.connect("127.0.0.1", server.port(), "dummy", "dummy");
          transport.sendMessage(mime(), mime().getAllRecipients());
        }
      }
    }
  }

  private interface Sending {
    void run() throws MessagingException;
  }

  private static Script tool(Sending sending) {
    return Script.doing(
        () -> {
          sending.run();
          return "sent";
        });
  }

  private Object once(Sending sending) throws Exception {
    app.get(Payments.class).body(tool(sending));
    return app.get(Payments.class).blind(key, "");
  }

  @ParameterizedTest
  @ValueSource(strings = {"greeting=421", "AUTH=454", "MAIL=451", "RCPT=450", "DATA=451", ".=452"})
  void aReplyFrom400PassesAndLetsAnEffectRunAgain(String reply) throws Exception {
    script.add(reply);

    assertThat(once(() -> send("simple"))).isEqualTo("sent");
    assertThat(script).isEmpty();
    assertThat(delivered).hasValue(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"mime", "preparator", "without Spring"})
  void soItDoesHoweverOneMessageIsSent(String how) throws Exception {
    script.add("RCPT=450");

    assertThat(once(() -> send(how))).isEqualTo("sent");
    assertThat(script).isEmpty();
    assertThat(delivered).hasValue(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"greeting=554", "AUTH=535", "MAIL=553", "RCPT=550", ".=554"})
  void aReplyFrom500IsNotRetriedAndLeavesAnEffectFree(String reply) throws Exception {
    script.add(reply);

    assertThatThrownBy(() -> once(() -> send("simple"))).isInstanceOf(MailException.class);
    assertThat(delivered).hasValue(0);
    assertThat(once(() -> send("simple"))).isEqualTo("sent");
  }

  @ParameterizedTest
  @ValueSource(strings = {".=hang up", ".=silence"})
  void aLostReplyIsRetriedButNotForAnEffect(String reply) throws Exception {
    if (reply.endsWith("silence")) {
      sender.getJavaMailProperties().put("mail.smtp.timeout", "1000");
    }
    script.add(reply);
    assertThatThrownBy(() -> once(() -> send("simple")))
        .isInstanceOf(OutcomeUnknownException.class);
    assertThat(delivered).hasValue(1);

    script.add(reply);
    assertThat(app.get(Tools.class).blocking(tool(() -> send("simple")))).isEqualTo("sent");
    assertThat(delivered).hasValue(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"two simple", "two mime", "two preparators"})
  void aRefusalInABatchSaysNothingOfTheOtherMessages(String how) {
    script.addAll(List.of("RCPT=250", "RCPT=450"));

    assertThatThrownBy(() -> once(() -> send(how))).isInstanceOf(OutcomeUnknownException.class);
    assertThat(delivered).hasValue(1);
  }

  @Test
  void norDoesARefusedConnectionInIt() {
    script.addAll(List.of("NOOP=250", "NOOP=hang up", "greeting=421"));

    assertThatThrownBy(() -> once(() -> sender.send(simple(), simple(), simple())))
        .isInstanceOf(OutcomeUnknownException.class);
    assertThat(delivered).hasValue(2);
  }

  @Test
  void aServerThatIsDownHasTakenNothing() throws IOException {
    server.close();
    Script body = app.get(Payments.class).body(tool(() -> send("simple")));

    assertThatThrownBy(() -> app.get(Payments.class).blind(key, ""))
        .isInstanceOf(MailException.class);
    assertThat(body.runs()).isEqualTo(3);
  }

  @Test
  void aPartialDeliveryIsNotRepeated() {
    sender.getJavaMailProperties().put("mail.smtp.sendpartial", "true");
    script.addAll(List.of("RCPT=250", "RCPT=450"));

    assertThatThrownBy(() -> once(() -> sender.send(simple("a@example.test", "b@example.test"))))
        .isInstanceOf(OutcomeUnknownException.class);
    assertThat(delivered).hasValue(1);
  }
}
