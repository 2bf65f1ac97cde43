package dev.agentresilience.clients;

import static dev.agentresilience.clients.GuardedCalls.MAX_ATTEMPTS;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoException;
import com.mongodb.MongoTimeoutException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import dev.agentresilience.clients.GuardedCalls.Ending;
import dev.agentresilience.testing.SocketServer;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.BsonBinaryReader;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** MongoDB's driver, against a scripted server that calls itself a router. */
class MongoTest {
  private static final int OP_REPLY = 1;
  private static final int OP_MSG = 2013;
  private static final String DROP = "drop";
  private static final String HELLO =
      "{ok: 1, ismaster: true, msg: 'isdbgrid', maxWireVersion: 21, logicalSessionTimeoutMinutes: 30}";

  @AutoClose private static final GuardedCalls tools = new GuardedCalls();

  private final AtomicInteger arrived = new AtomicInteger();
  @AutoClose private SocketServer server;
  @AutoClose private MongoClient client;

  /** The last answer is repeated. */
  private MongoCollection<Document> orders(String options, String... answers) throws IOException {
    server = new SocketServer(connection -> serve(connection, List.of(answers)));
    if (answers.length == 0) {
      server.close();
    }
    client =
        MongoClients.create(
            MongoClientSettings.builder()
                .applyConnectionString(
                    new ConnectionString("mongodb://127.0.0.1:" + server.port() + "/?" + options))
                .applyToServerSettings(settings -> settings.minHeartbeatFrequency(5, MILLISECONDS))
                .build());
    return client.getDatabase("shop").getCollection("orders");
  }

  private void serve(Socket connection, List<String> answers) throws IOException {
    DataInputStream in = new DataInputStream(connection.getInputStream());
    while (true) {
      int length = Integer.reverseBytes(in.readInt());
      ByteBuffer request = ByteBuffer.wrap(in.readNBytes(length - 4)).order(LITTLE_ENDIAN);
      boolean isMessage = request.getInt(8) == OP_MSG;
      String answer = HELLO;
      if (isMessage && List.of("find", "insert").contains(commandIn(request))) {
        answer = answers.get(Math.min(arrived.getAndIncrement(), answers.size() - 1));
      }
      if (answer.equals(DROP)) {
        return;
      }
      ByteBuffer document = RawBsonDocument.parse(answer).getByteBuffer().asNIO();
      ByteBuffer reply =
          ByteBuffer.allocate((isMessage ? 21 : 36) + document.remaining()).order(LITTLE_ENDIAN);
      reply.putInt(reply.capacity()).putInt(1).putInt(request.getInt(0));
      if (isMessage) {
        reply.putInt(OP_MSG).putInt(0).put((byte) 0);
      } else {
        reply.putInt(OP_REPLY).putInt(0).putLong(0).putInt(0).putInt(1);
      }
      connection.getOutputStream().write(reply.put(document).array());
    }
  }

  private static String commandIn(ByteBuffer message) {
    try (var reader = new BsonBinaryReader(message.slice(17, message.limit() - 17))) {
      reader.readStartDocument();
      return reader.readName();
    }
  }

  private static String error(int code, String label) {
    return "{ok: 0, errmsg: 'scripted', code: %d, errorLabels: [%s]}"
        .formatted(code, label == null ? "" : "'" + label + "'");
  }

  @ParameterizedTest
  @CsvSource({
    "10107, , true",
    "11600, , true",
    "89, , true",
    "112, TransientTransactionError, true",
    "462, SystemOverloadedError, true",
    "13, , false",
    "2, , false"
  })
  void theCodeOrTheLabelDecidesOnARetry(int code, String label, boolean retried)
      throws IOException {
    var orders = orders("retryReads=false", error(code, label));

    Ending ending = tools.read(() -> orders.find().first());

    assertThat(ending.result())
        .isInstanceOfSatisfying(
            MongoException.class, failure -> assertThat(failure.getCode()).isEqualTo(code));
    assertThat(arrived).hasValue(retried ? MAX_ATTEMPTS : 1);
  }

  @Test
  void anOverloadedServersWaitIsKept() throws IOException {
    String overloaded = error(462, "SystemOverloadedError").replace("}", ", baseBackoffMS: 7000}");
    var orders = orders("retryReads=false", overloaded);

    Ending ending = tools.read(() -> orders.find().first());

    assertThat(ending.waits().get(0)).isGreaterThanOrEqualTo(Duration.ofSeconds(7));
  }

  @Test
  void aDroppedConnectionIsRetried() throws IOException {
    var orders = orders("retryReads=false", DROP);

    tools.read(() -> orders.find().first());

    assertThat(arrived).hasValue(MAX_ATTEMPTS);
  }

  @Test
  void aServerThatIsDownIsRetried() throws IOException {
    var orders = orders("serverSelectionTimeoutMS=20");

    Ending ending = tools.read(() -> orders.find().first());

    assertThat(ending.result()).isInstanceOf(MongoTimeoutException.class);
    assertThat(ending.attempts()).isEqualTo(MAX_ATTEMPTS);
  }

  @Test
  void aRefusalOfTheDriversSecondTryIsNoProof() throws IOException {
    var orders =
        orders("retryWrites=true", DROP, error(10107, "RetryableWriteError"), "{ok: 1, n: 1}");

    Ending ending = tools.once(() -> orders.insertOne(new Document()));

    assertThat(ending.isUnknown()).isTrue();
    assertThat(arrived).hasValue(2);
  }
}
