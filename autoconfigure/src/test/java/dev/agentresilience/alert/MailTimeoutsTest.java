package dev.agentresilience.alert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.mail.MailSender;
import org.springframework.mail.SimpleMailMessage;
import org.springframework.mail.javamail.JavaMailSenderImpl;

class MailTimeoutsTest {
  @Test
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aServerThatNeverAnswersFailsTheMailAndTheApplicationsSenderIsUnchanged() throws IOException {
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      JavaMailSenderImpl own = new JavaMailSenderImpl();
      own.setHost(silent.getInetAddress().getHostAddress());
      own.setPort(silent.getLocalPort());
      SimpleMailMessage mail = new SimpleMailMessage();
      mail.setTo("ops@example.com");

      MailSender bounded = MailTimeouts.addedTo(own, Duration.ofMillis(100));

      assertThatThrownBy(() -> bounded.send(mail)).hasStackTraceContaining("timed out");
      assertThat(own.getJavaMailProperties()).isEmpty();
    }
  }
}
