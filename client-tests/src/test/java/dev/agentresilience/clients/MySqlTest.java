package dev.agentresilience.clients;

import static dev.agentresilience.clients.GuardedCalls.MAX_ATTEMPTS;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.clients.GuardedCalls.Ending;
import dev.agentresilience.testing.SocketServer;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** MariaDB's driver, against a scripted server that speaks MySQL's protocol. */
class MySqlTest {
  private static final String UPDATE = "update orders set paid = 1";
  private static final byte[] OK = {0, 0, 0, 2, 0, 0, 0};

  @AutoClose private static final GuardedCalls tools = new GuardedCalls();

  @AutoClose private SocketServer server;

  private Callable<?> failing(String at, int code, String state) throws IOException {
    byte[] error =
        ("\377"
                + (char) (code % 256)
                + (char) (code / 256)
                + (state == null ? "" : "#" + state)
                + "scripted")
            .getBytes(ISO_8859_1);
    server = new SocketServer(connection -> serve(connection, at, error));
    return () -> {
      String url = "jdbc:mariadb://127.0.0.1:" + server.port() + "/";
      try (Connection connection = DriverManager.getConnection(url, "dummy", "dummy");
          Statement statement = connection.createStatement()) {
        return statement.executeUpdate(UPDATE);
      }
    };
  }

  private static void serve(Socket connection, String at, byte[] error) throws IOException {
    send(connection, 0, at.equals("greeting") ? error : greeting());
    DataInputStream in = new DataInputStream(connection.getInputStream());
    while (true) {
      int header = Integer.reverseBytes(in.readInt());
      String request = new String(in.readNBytes(header & 0xffffff), ISO_8859_1);
      if (request.equals("\1")) {
        return;
      }
      boolean fails = at.equals("login") || request.endsWith(UPDATE);
      send(connection, (header >>> 24) + 1, fails ? error : OK);
    }
  }

  /** Protocol 4.1 with a native password, and no other capability. */
  private static byte[] greeting() {
    return ("\n8.0.0\0\1\0\0\0saltsalt\0\1\202\55\2\0\10\0\25"
            + "\0".repeat(10)
            + "saltsaltsalt\0mysql_native_password\0")
        .getBytes(ISO_8859_1);
  }

  private static void send(Socket connection, int sequence, byte[] body) throws IOException {
    ByteBuffer packet = ByteBuffer.allocate(4 + body.length).order(LITTLE_ENDIAN);
    connection
        .getOutputStream()
        .write(packet.putInt(body.length | sequence << 24).put(body).array());
  }

  @ParameterizedTest
  @CsvSource({"greeting, 1040, ", "login, 1040, 08004", "login, 1203, 42000"})
  void tooManyConnectionsLetAnEffectRunAgain(String at, int code, String state) throws IOException {
    Ending ending = tools.once(failing(at, code, state));

    assertThat(ending.result()).isInstanceOf(SQLException.class);
    assertThat(ending.attempts()).isEqualTo(MAX_ATTEMPTS);
  }

  @ParameterizedTest
  @CsvSource({"1205, HY000, true", "1213, 40001, true", "1226, 42000, true", "1064, 42000, false"})
  void aStatementsErrorGoesByItsCodeAndIsNoProof(int code, String state, boolean retried)
      throws IOException {
    Callable<?> update = failing("statement", code, state);
    Ending ending = tools.read(update);

    assertThat(ending.result())
        .isInstanceOfSatisfying(
            SQLException.class, failure -> assertThat(failure.getErrorCode()).isEqualTo(code));
    assertThat(ending.attempts()).isEqualTo(retried ? MAX_ATTEMPTS : 1);
    assertThat(tools.once(update).isUnknown()).isTrue();
  }
}
