package dev.agentresilience.clients;

import static dev.agentresilience.clients.GuardedCalls.MAX_ATTEMPTS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.clients.GuardedCalls.Ending;
import dev.agentresilience.testing.SocketServer;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.requests.ResponseHeader;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Kafka's producer and admin client, against a scripted broker with one partition. */
class KafkaTest {
  private static final String TOPIC = "orders";
  private static final int THROTTLE_MILLIS = 300;

  @AutoClose private static final GuardedCalls tools = new GuardedCalls();

  private final AtomicInteger arrived = new AtomicInteger();
  @AutoClose private SocketServer broker;
  @AutoClose private KafkaProducer<String, String> producer;

  /** The last answer is repeated. */
  private Map<String, Object> serve(Errors... answers) throws IOException {
    broker = new SocketServer(connection -> serve(connection, List.of(answers)));
    return new HashMap<>(Map.of("bootstrap.servers", "127.0.0.1:" + broker.port()));
  }

  private void serve(Socket connection, List<Errors> answers) throws IOException {
    DataInputStream in = new DataInputStream(connection.getInputStream());
    while (true) {
      RequestHeader request = RequestHeader.parse(ByteBuffer.wrap(in.readNBytes(in.readInt())));
      ApiMessage answer =
          switch (request.apiKey()) {
            case API_VERSIONS -> versions();
            case METADATA -> metadata(connection.getLocalPort());
            case PRODUCE -> produced(next(answers));
            default -> created(next(answers));
          };
      ResponseHeader header = request.toResponseHeader();
      ByteBuffer reply =
          RequestUtils.serialize(
              header.data(), header.headerVersion(), answer, request.apiVersion());
      ByteBuffer framed = ByteBuffer.allocate(4 + reply.remaining()).putInt(reply.remaining());
      connection.getOutputStream().write(framed.put(reply).array());
    }
  }

  private Errors next(List<Errors> answers) {
    return answers.get(Math.min(arrived.getAndIncrement(), answers.size() - 1));
  }

  /** Later versions name a topic by its id. */
  private static ApiMessage versions() {
    var versions = new ApiVersionsResponseData();
    Map.of(
            ApiKeys.API_VERSIONS,
            3,
            ApiKeys.METADATA,
            9,
            ApiKeys.PRODUCE,
            9,
            ApiKeys.CREATE_TOPICS,
            6)
        .forEach(
            (api, newest) ->
                versions
                    .apiKeys()
                    .add(
                        new ApiVersionsResponseData.ApiVersion()
                            .setApiKey(api.id)
                            .setMaxVersion(newest.shortValue())));
    return versions;
  }

  private static ApiMessage metadata(int port) {
    var metadata = new MetadataResponseData().setControllerId(0);
    metadata
        .brokers()
        .add(new MetadataResponseData.MetadataResponseBroker().setHost("127.0.0.1").setPort(port));
    metadata
        .topics()
        .add(
            new MetadataResponseData.MetadataResponseTopic()
                .setName(TOPIC)
                .setPartitions(List.of(new MetadataResponseData.MetadataResponsePartition())));
    return metadata;
  }

  private static ApiMessage produced(Errors error) {
    var produced = new ProduceResponseData();
    var partition = new ProduceResponseData.PartitionProduceResponse().setErrorCode(error.code());
    produced
        .responses()
        .add(
            new ProduceResponseData.TopicProduceResponse()
                .setName(TOPIC)
                .setPartitionResponses(List.of(partition)));
    return produced;
  }

  private static ApiMessage created(Errors error) {
    var created =
        new CreateTopicsResponseData()
            .setThrottleTimeMs(error == Errors.NONE ? 0 : THROTTLE_MILLIS);
    created
        .topics()
        .add(
            new CreateTopicsResponseData.CreatableTopicResult()
                .setName(TOPIC)
                .setErrorCode(error.code()));
    return created;
  }

  private void produceWith(Map<String, Object> settings, int retries) {
    settings.putAll(Map.of("retries", retries, "retry.backoff.ms", 1, "enable.idempotence", false));
    producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
  }

  private Object send(String value) throws Exception {
    return producer.send(new ProducerRecord<>(TOPIC, value)).get().offset();
  }

  @ParameterizedTest
  @CsvSource({
    "NOT_ENOUGH_REPLICAS, true",
    "REQUEST_TIMED_OUT, true",
    "TOPIC_AUTHORIZATION_FAILED, false"
  })
  void whatKafkaCallsRetriableIsRetried(Errors error, boolean retried) throws IOException {
    produceWith(serve(error), 0);

    Ending ending = tools.read(() -> send("order"));

    assertThat((Exception) ending.result()).hasCauseInstanceOf(error.exception().getClass());
    assertThat(arrived).hasValue(retried ? MAX_ATTEMPTS : 1);
  }

  @Test
  void aBrokerThatIsDownIsRetried() throws IOException {
    Map<String, Object> settings = serve();
    broker.close();
    settings.put("max.block.ms", 20);
    produceWith(settings, 0);

    Ending ending = tools.read(() -> send("order"));

    assertThat((Exception) ending.result()).hasCauseInstanceOf(TimeoutException.class);
    assertThat(ending.attempts()).isEqualTo(MAX_ATTEMPTS);
  }

  @Test
  void aThrottleIsWaitedFor() throws IOException {
    try (Admin admin = Admin.create(serve(Errors.THROTTLING_QUOTA_EXCEEDED, Errors.NONE))) {
      List<NewTopic> topics = List.of(new NewTopic(TOPIC, 1, (short) 1));
      CreateTopicsOptions options = new CreateTopicsOptions().retryOnQuotaViolation(false);

      Ending ending = tools.read(() -> admin.createTopics(topics, options).all().get());

      assertThat(ending.result()).isNull();
      assertThat(ending.waits().get(0)).isGreaterThanOrEqualTo(Duration.ofMillis(THROTTLE_MILLIS));
    }
  }

  @Test
  void aRecordThatCanNeverBeSentIsAPlainRefusal() throws IOException {
    produceWith(serve(Errors.MESSAGE_TOO_LARGE), 0);
    @SuppressWarnings("unchecked") // As where the settings name the wrong serializer.
    var untyped = (KafkaProducer<Object, Object>) (Object) producer;

    assertThat((Exception) tools.once(() -> send("order")).result())
        .isInstanceOf(ExecutionException.class)
        .hasCauseInstanceOf(RecordTooLargeException.class);
    assertThat(tools.once(() -> untyped.send(new ProducerRecord<>(TOPIC, 7)).get()).result())
        .isInstanceOf(SerializationException.class);
    assertThat(arrived).hasValue(1);
  }

  @Test
  void aRefusalOfTheProducersSecondTryIsNoProof() throws IOException {
    produceWith(serve(Errors.REQUEST_TIMED_OUT, Errors.NOT_ENOUGH_REPLICAS, Errors.NONE), 1);

    assertThat(tools.once(() -> send("order")).isUnknown()).isTrue();
    assertThat(arrived).hasValue(2);
  }
}
