package dev.agentresilience.http.tracking;

import dev.agentresilience.call.http.HttpRequestTracker;
import java.net.URI;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import org.springframework.core.io.buffer.DataBufferFactory;
import org.springframework.http.HttpMethod;
import org.springframework.http.ResponseCookie;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ClientHttpResponse;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import reactor.core.publisher.Mono;

/**
 * Tracks the requests of the JDK's client under a {@code WebClient}. That client tells of a
 * redirect only in its own response, which Spring's connector does not pass on, so each watched
 * request gets a copy of the connector.
 */
record TrackedJdkConnector(ClientHttpConnector shared, HttpClient client)
    implements ClientHttpConnector {

  /** Any other connector is returned as it is. */
  static ClientHttpConnector around(ClientHttpConnector connector) {
    HttpClient client =
        connector.getClass() == JdkClientHttpConnector.class
            ? PrivateFields.read(connector, "httpClient", HttpClient.class)
            : null;
    return client == null ? connector : new TrackedJdkConnector(connector, client);
  }

  @Override
  public Mono<ClientHttpResponse> connect(
      HttpMethod method, URI uri, Function<? super ClientHttpRequest, Mono<Void>> write) {
    return Mono.deferContextual(
        context ->
            context
                .<HttpRequestTracker.Request>getOrEmpty(HttpRequestTracker.Request.class)
                .map(this::copyFor)
                .orElse(shared)
                .connect(method, uri, write));
  }

  private ClientHttpConnector copyFor(HttpRequestTracker.Request counted) {
    JdkClientHttpConnector copy =
        new JdkClientHttpConnector(JdkTransport.counting(client, counted));
    Optional.ofNullable(PrivateFields.read(shared, "bufferFactory", DataBufferFactory.class))
        .ifPresent(copy::setBufferFactory);
    Optional.ofNullable(PrivateFields.read(shared, "readTimeout", Duration.class))
        .ifPresent(copy::setReadTimeout);
    Optional.ofNullable(PrivateFields.read(shared, "cookieParser", ResponseCookie.Parser.class))
        .ifPresent(copy::setCookieParser);
    return copy;
  }
}
