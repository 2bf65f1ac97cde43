package dev.agentresilience.http.tracking;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.example.shop.ShopException;
import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.stripe.StripeClient;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Failure;
import dev.agentresilience.FailureClassifier;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.testing.App;
import feign.Feign;
import feign.Request;
import feign.RequestLine;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.web.client.RestClient;
import software.amazon.awssdk.auth.credentials.AnonymousCredentialsProvider;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.sqs.SqsClient;

/** Effects whose client tries again by itself, and throws only its last failure. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RetryingSdkTest {
  private static final Duration READ_TIMEOUT = Duration.ofMillis(300);

  private final App app = shop().start();

  @AutoConfigurationPackage(basePackageClasses = ShopException.class)
  static class Shop {
    @AgentTool(domain = "shop", effect = Effect.ONCE, key = "#id", ignoreArguments = "body")
    public void send(String id, Callable<?> body) throws Exception {
      body.call();
    }
  }

  interface Orders {
    @RequestLine("POST /orders")
    String place(String order);
  }

  enum Sdk {
    AWS,
    STRIPE,
    FEIGN,
    OPENAI;

    Object post(String url) throws Exception {
      return switch (this) {
        case AWS -> {
          try (SqsClient sqs =
              SqsClient.builder()
                  .endpointOverride(URI.create(url))
                  .region(Region.US_EAST_1)
                  .defaultsMode(DefaultsMode.STANDARD)
                  .credentialsProvider(AnonymousCredentialsProvider.create())
                  .httpClientBuilder(Apache5HttpClient.builder().socketTimeout(READ_TIMEOUT))
                  .build()) {
            yield sqs.sendMessage(message -> message.queueUrl(url + "/q").messageBody("ship"));
          }
        }
        case STRIPE ->
            StripeClient.builder()
                .setApiKey("test")
                .setApiBase(url)
                .setMaxNetworkRetries(1)
                .setReadTimeout((int) READ_TIMEOUT.toMillis())
                .build()
                .v1()
                .customers()
                .create();
        case FEIGN ->
            Feign.builder()
                .options(new Request.Options(Duration.ofMinutes(1), READ_TIMEOUT, false))
                .target(Orders.class, url)
                .place("order");
        case OPENAI -> {
          OpenAIClient client =
              OpenAIOkHttpClient.builder()
                  .apiKey("test")
                  .baseUrl(url)
                  .maxRetries(1)
                  .timeout(com.openai.core.Timeout.builder().read(READ_TIMEOUT).build())
                  .build();
          try {
            yield client.batches().cancel("b1");
          } finally {
            client.close();
          }
        }
      };
    }
  }

  private static App shop() {
    return App.of(Shop.class, HttpTools.Clients.class)
        .domain("shop", "retry.max-attempts=1", "breaker.enabled=false");
  }

  @AfterAll
  void stop() {
    app.close();
  }

  private static void send(App app, Callable<?> body) throws Exception {
    app.get(Shop.class).send(UUID.randomUUID().toString(), body);
  }

  @ParameterizedTest
  @EnumSource
  void theFirstTryArrivesAndTimesOutAndTheLastCannotConnect(Sdk sdk) throws Exception {
    ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    String url = "http://127.0.0.1:" + server.getLocalPort();
    // The connection that stays open keeps the port from anybody else.
    FutureTask<Socket> onlyConnection =
        new FutureTask<>(
            () -> {
              try (server) {
                return server.accept();
              }
            });
    new Thread(onlyConnection).start();

    try (server) {
      assertThatThrownBy(() -> send(app, () -> sdk.post(url)))
          .isInstanceOf(OutcomeUnknownException.class);
    }

    try (Socket arrived = onlyConnection.get()) {
      assertThat(arrived.getInputStream().readNBytes(4)).asString().isEqualTo("POST");
    }
  }

  @Test
  void aRefusalFromAnSdkProvesNothingUnlessAClassifierSaysSo() throws IOException {
    FailureClassifier retriesAreOff = thrown -> Failure.permanent().notApplied();
    try (CountingServer server = new CountingServer();
        App classified = shop().bean(FailureClassifier.class, retriesAreOff).start()) {
      Callable<?> refused = () -> Sdk.OPENAI.post(server.url("/400"));
      assertThatThrownBy(() -> send(app, refused))
          .isInstanceOf(OutcomeUnknownException.class)
          .hasCauseInstanceOf(com.openai.errors.BadRequestException.class);
      assertThatThrownBy(() -> send(classified, refused))
          .isInstanceOf(com.openai.errors.BadRequestException.class);
    }
  }

  @Test
  void theApplicationsOwnExceptionPassesARefusalOnUnlessItRecallsAnotherTry() throws IOException {
    try (CountingServer server = new CountingServer()) {
      Callable<?> refused =
          () -> {
            try {
              return RestClient.create()
                  .post()
                  .uri(server.url("/400"))
                  .retrieve()
                  .toBodilessEntity();
            } catch (RuntimeException failure) {
              throw new ShopException(failure);
            }
          };
      assertThatThrownBy(() -> send(app, refused)).isInstanceOf(ShopException.class);
    }

    assertThatThrownBy(() -> send(app, () -> refusedAfter(new ConnectException())))
        .isInstanceOf(ShopException.class);
    assertThatThrownBy(() -> send(app, () -> refusedAfter(new SocketTimeoutException())))
        .isInstanceOf(OutcomeUnknownException.class);
  }

  private static Object refusedAfter(IOException earlier) {
    ShopException last = new ShopException(new ConnectException());
    last.addSuppressed(new ShopException(earlier));
    throw last;
  }
}
