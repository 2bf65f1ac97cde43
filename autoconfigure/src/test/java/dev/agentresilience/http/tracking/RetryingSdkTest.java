package dev.agentresilience.http.tracking;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.example.shop.ShopException;
import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Failure;
import dev.agentresilience.FailureClassifier;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.testing.App;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.web.client.RestClient;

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

  private static Object cancelBatch(String url) {
    OpenAIClient client =
        OpenAIOkHttpClient.builder()
            .apiKey("test")
            .baseUrl(url)
            .maxRetries(1)
            .timeout(com.openai.core.Timeout.builder().read(READ_TIMEOUT).build())
            .build();
    try {
      return client.batches().cancel("b1");
    } finally {
      client.close();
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

  @Test
  void theFirstTryArrivesAndTimesOutAndTheLastCannotConnect() throws Exception {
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
      assertThatThrownBy(() -> send(app, () -> cancelBatch(url)))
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
      Callable<?> refused = () -> cancelBatch(server.url("/400"));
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
