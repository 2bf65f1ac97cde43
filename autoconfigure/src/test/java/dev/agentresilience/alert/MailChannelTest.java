package dev.agentresilience.alert;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.mail.javamail.JavaMailSenderImpl;

/** The real mail client against a loopback server that refuses some addresses. */
@ExtendWith(OutputCaptureExtension.class)
class MailChannelTest {
  private final Processes fleet = new Processes();
  private final List<String> delivered = new CopyOnWriteArrayList<>();
  private volatile String refusal = "550 No such user";

  @AutoClose
  private final ServerSocket server = new ServerSocket(0, 5, InetAddress.getLoopbackAddress());

  @AutoClose("shutdownNow")
  private final ExecutorService thread = Executors.newSingleThreadExecutor();

  MailChannelTest() throws IOException {
    thread.submit(
        () -> {
          while (true) {
            serve(server.accept());
          }
        });
  }

  private void serve(Socket client) throws IOException {
    try (client) {
      BufferedReader in = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8));
      List<String> accepted = new ArrayList<>();
      say(client, "220 Ready");
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        String reply = line.contains("<gone") ? refusal : "250 OK";
        if (line.startsWith("RCPT") && reply.startsWith("250")) {
          accepted.add(line.replaceAll(".*<|@.*", ""));
        } else if (line.equals("DATA")) {
          say(client, "354 Go on");
          assertThat(in.lines().anyMatch("."::equals)).isTrue();
          delivered.addAll(accepted);
        }
        say(client, reply);
      }
    }
  }

  private static void say(Socket client, String reply) throws IOException {
    client.getOutputStream().write((reply + "\r\n").getBytes(UTF_8));
  }

  private Alerts mailingTo(boolean sendPartial, String... to) {
    JavaMailSenderImpl sender = new JavaMailSenderImpl();
    sender.setHost(server.getInetAddress().getHostAddress());
    sender.setPort(server.getLocalPort());
    sender.getJavaMailProperties().put("mail.smtp.sendpartial", "" + sendPartial);
    return fleet.start(
        ChannelRoute.of("mail", new MailChannel(sender, "agent@example.com", List.of(to))));
  }

  @ParameterizedTest
  @CsvSource({"false, 550 No such user", "true, 550 No such user", "false, 452 Mailbox full"})
  void theOthersGetEachMailOnceAndTheLogNamesTheCause(
      boolean sendPartial, String reply, CapturedOutput log) {
    refusal = reply;
    Alerts alerts =
        mailingTo(sendPartial, "ops@example.com", "gone@example.com", "dev@example.com");

    alerts.taskFailed("nightly", "a", "boom");
    fleet.pass(180);
    assertThat(delivered).containsExactly("ops", "dev");
    assertThat(log).contains("gone@example.com", reply);

    alerts.taskSucceeded("nightly");
    fleet.pass(180);
    assertThat(delivered).containsExactly("ops", "dev", "ops", "dev");
  }

  @Test
  void aMailThatNobodyGotIsKept(CapturedOutput log) {
    mailingTo(false, "gone1@example.com", "gone2@example.com").taskFailed("nightly", "a", "boom");
    assertThat(delivered).isEmpty();
    assertThat(log).contains("which is kept", "550 No such user");

    refusal = "250 OK";
    fleet.pass(180);
    assertThat(delivered).containsExactly("gone1", "gone2");
  }
}
