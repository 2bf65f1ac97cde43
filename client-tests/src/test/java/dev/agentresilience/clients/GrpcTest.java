package dev.agentresilience.clients;

import static dev.agentresilience.clients.GuardedCalls.MAX_ATTEMPTS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.api.gax.grpc.GrpcCallContext;
import com.google.api.gax.grpc.GrpcCallSettings;
import com.google.api.gax.grpc.GrpcCallableFactory;
import com.google.api.gax.grpc.GrpcTransportChannel;
import com.google.api.gax.grpc.ProtoOperationTransformers;
import com.google.api.gax.longrunning.OperationSnapshot;
import com.google.api.gax.longrunning.OperationTimedPollAlgorithm;
import com.google.api.gax.retrying.RetrySettings;
import com.google.api.gax.rpc.ApiException;
import com.google.api.gax.rpc.ClientContext;
import com.google.api.gax.rpc.OperationCallSettings;
import com.google.api.gax.rpc.StatusCode;
import com.google.api.gax.rpc.UnaryCallSettings;
import com.google.longrunning.Operation;
import com.google.longrunning.stub.GrpcOperationsStub;
import com.google.protobuf.Any;
import com.google.protobuf.Empty;
import com.google.protobuf.util.Durations;
import com.google.rpc.ErrorInfo;
import com.google.rpc.RetryInfo;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.clients.GuardedCalls.Ending;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.protobuf.StatusProto;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** gRPC's stubs and Google Cloud's gax, against a real gRPC server. */
class GrpcTest {
  private static final MethodDescriptor<Empty, Operation> SHIP =
      MethodDescriptor.newBuilder(
              ProtoUtils.marshaller(Empty.getDefaultInstance()),
              ProtoUtils.marshaller(Operation.getDefaultInstance()))
          .setType(MethodDescriptor.MethodType.UNARY)
          .setFullMethodName("shop/ship")
          .build();
  private static final Empty REQUEST = Empty.getDefaultInstance();
  private static final Operation DONE =
      Operation.newBuilder()
          .setName("shipping")
          .setDone(true)
          .setResponse(Any.pack(REQUEST))
          .build();
  private static final com.google.rpc.Status WAIT_7_S =
      com.google.rpc.Status.newBuilder()
          .setCode(Status.Code.RESOURCE_EXHAUSTED.value())
          .addDetails(Any.pack(ErrorInfo.getDefaultInstance()))
          .addDetails(
              Any.pack(RetryInfo.newBuilder().setRetryDelay(Durations.fromMillis(7050)).build()))
          .build();

  @AutoClose private static final GuardedCalls tools = new GuardedCalls();

  private final AtomicInteger arrived = new AtomicInteger();
  private Server server;
  private ManagedChannel channel;

  /** Each answer is an exception or an operation, and the last is repeated. */
  private NettyChannelBuilder serve(Object... answers) throws IOException {
    ServerCalls.UnaryMethod<Empty, Operation> method =
        (request, reply) ->
            answer(answers[Math.min(arrived.getAndIncrement(), answers.length - 1)], reply);
    server =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
            .addService(
                ServerServiceDefinition.builder("shop")
                    .addMethod(SHIP, ServerCalls.asyncUnaryCall(method))
                    .build())
            .build()
            .start();
    return NettyChannelBuilder.forAddress(server.getListenSockets().get(0)).usePlaintext();
  }

  private static void answer(Object answer, StreamObserver<Operation> reply) {
    if (answer instanceof Throwable failure) {
      reply.onError(failure);
    } else {
      reply.onNext((Operation) answer);
      reply.onCompleted();
    }
  }

  @AfterEach
  void stop() {
    channel.shutdownNow();
    server.shutdownNow();
  }

  private Callable<?> client(String name, NettyChannelBuilder builder) throws IOException {
    channel = builder.build();
    ClientContext gax =
        ClientContext.newBuilder()
            .setTransportChannel(GrpcTransportChannel.create(channel))
            .setDefaultCallContext(GrpcCallContext.of(channel, CallOptions.DEFAULT))
            .build();
    return switch (name) {
      case "stub" ->
          () -> ClientCalls.blockingUnaryCall(channel, SHIP, CallOptions.DEFAULT, REQUEST);
      case "checked stub" ->
          () -> ClientCalls.blockingV2UnaryCall(channel, SHIP, CallOptions.DEFAULT, REQUEST);
      case "gax" ->
          () ->
              GrpcCallableFactory.createUnaryCallable(
                      GrpcCallSettings.create(SHIP),
                      UnaryCallSettings.<Empty, Operation>newUnaryCallSettingsBuilder().build(),
                      gax)
                  .call(REQUEST);
      default -> () -> longRunning(gax);
    };
  }

  /** Its failure comes inside a response, so no exception of gRPC lies under that of gax. */
  private static Empty longRunning(ClientContext gax) throws IOException {
    OperationCallSettings<Empty, Empty, Empty> settings =
        OperationCallSettings.<Empty, Empty, Empty>newBuilder()
            .setInitialCallSettings(
                UnaryCallSettings.<Empty, OperationSnapshot>newUnaryCallSettingsBuilder().build())
            .setPollingAlgorithm(
                OperationTimedPollAlgorithm.create(RetrySettings.newBuilder().build()))
            .setResponseTransformer(
                ProtoOperationTransformers.ResponseTransformer.create(Empty.class))
            .setMetadataTransformer(
                ProtoOperationTransformers.MetadataTransformer.create(Empty.class))
            .build();
    return GrpcCallableFactory.createOperationCallable(
            GrpcCallSettings.create(SHIP), settings, gax, GrpcOperationsStub.create(gax))
        .call(REQUEST);
  }

  private static StatusRuntimeException pushback(String millis) {
    Metadata trailers = new Metadata();
    trailers.put(
        Metadata.Key.of("grpc-retry-pushback-ms", Metadata.ASCII_STRING_MARSHALLER), millis);
    return Status.RESOURCE_EXHAUSTED.asRuntimeException(trailers);
  }

  @ParameterizedTest
  @CsvSource({
    "stub, UNAVAILABLE, true",
    "stub, DEADLINE_EXCEEDED, true",
    "stub, ABORTED, true",
    "stub, RESOURCE_EXHAUSTED, true",
    "stub, INVALID_ARGUMENT, false",
    "stub, INTERNAL, false",
    "checked stub, UNAVAILABLE, true",
    "gax, UNAVAILABLE, true",
    "gax, NOT_FOUND, false"
  })
  void theCodeDecidesOnARetry(String name, Status.Code code, boolean retried) throws IOException {
    Ending ending = tools.read(client(name, serve(code.toStatus().asException())));

    assertThat(ending.result()).asString().contains(code.name());
    assertThat(arrived).hasValue(retried ? MAX_ATTEMPTS : 1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"stub", "checked stub", "gax"})
  void aThrottleWaitsForItsPushbackOrItsRetryInfo(String name) throws IOException {
    Ending ending =
        tools.read(
            client(name, serve(pushback("3000"), StatusProto.toStatusException(WAIT_7_S), DONE)));

    assertThat(ending.result()).isEqualTo(DONE);
    assertThat(ending.waits()).hasSize(2);
    assertThat(ending.waits().get(0)).isBetween(Duration.ofSeconds(3), Duration.ofSeconds(5));
    assertThat(ending.waits().get(1)).isBetween(Duration.ofMillis(7050), Duration.ofSeconds(11));
  }

  @Test
  void soDoesOneThatTheToolWraps() throws IOException {
    Callable<?> stub = client("stub", serve(pushback("3000"), DONE));
    Ending ending =
        tools.read(
            () -> {
              try {
                return stub.call();
              } catch (StatusRuntimeException failure) {
                throw new TransientToolException("Try again", failure);
              }
            });

    assertThat(ending.waits().get(0)).isGreaterThanOrEqualTo(Duration.ofSeconds(3));
  }

  @ParameterizedTest
  @ValueSource(strings = {"-1", "soon"})
  void aPushbackThatNamesNoWaitForbidsARetry(String millis) throws IOException {
    tools.read(client("stub", serve(pushback(millis), DONE)));

    assertThat(arrived).hasValue(1);
  }

  @Test
  void aMessageThatIsTooLargeIsNoThrottle() throws IOException {
    Ending ending = tools.read(client("stub", serve(DONE).maxInboundMessageSize(1)));

    assertThat(ending.result()).asString().contains("RESOURCE_EXHAUSTED");
    assertThat(arrived).hasValue(1);
  }

  @Test
  void aFailedOperationOfGaxGoesByItsCode() throws IOException {
    Operation throttled = DONE.toBuilder().setError(WAIT_7_S).build();
    Operation refused =
        DONE.toBuilder()
            .setError(WAIT_7_S.toBuilder().setCode(Status.Code.NOT_FOUND.value()))
            .build();

    Ending ending = tools.read(client("operation", serve(throttled, refused)));

    assertThat(ending.result())
        .isInstanceOfSatisfying(
            ApiException.class,
            last ->
                assertThat(last.getStatusCode().getCode()).isEqualTo(StatusCode.Code.NOT_FOUND));
    assertThat(arrived).hasValue(2);
    assertThat(ending.waits().get(0)).isGreaterThanOrEqualTo(Duration.ofMillis(7050));
  }

  @Test
  void aServerThatIsDownIsRetried() throws Exception {
    Callable<?> stub = client("stub", serve(DONE));
    server.shutdownNow().awaitTermination();

    assertThat(tools.read(stub).attempts()).isEqualTo(MAX_ATTEMPTS);
  }

  @ParameterizedTest
  @CsvSource({"stub, RESOURCE_EXHAUSTED", "stub, INVALID_ARGUMENT", "gax, RESOURCE_EXHAUSTED"})
  void aRefusalAfterTheChannelsOwnRetryIsNoProof(String name, Status.Code last) throws IOException {
    Map<String, ?> policy =
        Map.of(
            "maxAttempts",
            2.0,
            "initialBackoff",
            "0.001s",
            "maxBackoff",
            "0.001s",
            "backoffMultiplier",
            1.0,
            "retryableStatusCodes",
            List.of("UNAVAILABLE"));
    NettyChannelBuilder retrying =
        serve(Status.UNAVAILABLE.asException(), last.toStatus().asException(), DONE)
            .defaultServiceConfig(
                Map.of(
                    "methodConfig",
                    List.of(Map.of("name", List.of(Map.of()), "retryPolicy", policy))));

    Ending ending = tools.once(client(name, retrying));

    assertThat(ending.isUnknown()).isTrue();
    assertThat(ending.attempts()).isOne();
    assertThat(arrived).hasValue(2);
  }
}
