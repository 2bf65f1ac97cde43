package dev.agentresilience.http.tracking;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.call.http.ForwardingHttpClient;
import dev.agentresilience.call.http.HttpRequestTracker;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.http.client.ClientHttpRequest;

/** Wraps the JDK's client for one request, because that client has no hooks of its own. */
final class JdkTransport extends ForwardingHttpClient {
  private static final Log log = LogFactory.getLog(JdkTransport.class);

  private final HttpRequestTracker.Request counted;
  private final boolean endsAtDeadline;
  private final AtomicReference<@Nullable Future<?>> exchange = new AtomicReference<>();
  private final AtomicReference<@Nullable HttpResponse<?>> response = new AtomicReference<>();

  private JdkTransport(
      HttpClient client, HttpRequestTracker.Request counted, boolean endsAtDeadline) {
    super(client);
    this.endsAtDeadline = endsAtDeadline;
    this.counted = counted;
  }

  static Transport watch(ClientHttpRequest request, HttpRequestTracker.Request counted) {
    PrivateFields.replace(
        request, "httpClient", HttpClient.class, client -> new JdkTransport(client, counted, true));
    return Transport.UNKNOWN;
  }

  /** For a {@code WebClient}, whose filter keeps the deadline itself. */
  static HttpClient counting(HttpClient client, HttpRequestTracker.Request counted) {
    return new JdkTransport(client, counted, false);
  }

  @Override
  public <T> CompletableFuture<HttpResponse<T>> sendAsync(
      HttpRequest request, BodyHandler<T> handler) {
    CompletableFuture<HttpResponse<T>> sent = client.sendAsync(watched(request), handler);
    exchange.set(sent);
    if (endsAtDeadline) {
      counted.abortAtDeadline(this::abort);
    }
    // Cancelling a stage that depends on the client's future cancels the exchange too.
    return sent.thenApply(this::arrived);
  }

  @Override
  public <T> CompletableFuture<HttpResponse<T>> sendAsync(
      HttpRequest request, BodyHandler<T> handler, HttpResponse.PushPromiseHandler<T> pushes) {
    return client.sendAsync(watched(request), handler, pushes).thenApply(this::arrived);
  }

  @Override
  public <T> HttpResponse<T> send(HttpRequest request, BodyHandler<T> handler)
      throws IOException, InterruptedException {
    return arrived(client.send(watched(request), handler));
  }

  /** A refused connection does not say whether it was a redirect's. */
  private HttpRequest watched(HttpRequest request) {
    if (!counted.isWrite()) {
      return request;
    }
    BodyPublisher body = request.bodyPublisher().orElseGet(HttpRequest.BodyPublishers::noBody);
    return HttpRequest.newBuilder(request, (name, value) -> true)
        .method(request.method(), new Connected(body, counted))
        .build();
  }

  private <T> HttpResponse<T> arrived(HttpResponse<T> last) {
    response.set(last);
    counted.sentAtLeast(
        (int)
            Stream.iterate(last, Objects::nonNull, each -> each.previousResponse().orElse(null))
                .count());
    return last;
  }

  /** On Java 17 a read of the body ignores interrupts. */
  private void abort() {
    requireNonNull(exchange.get()).cancel(true);
    HttpResponse<?> open = response.get();
    if (open != null && open.body() instanceof InputStream body) {
      try {
        body.close();
      } catch (IOException failure) {
        log.debug("Could not close a response at its attempt's deadline", failure);
      }
    }
  }

  /** The client asks for the length, even of an empty body, when it has a connection. */
  private record Connected(BodyPublisher body, HttpRequestTracker.Request counted)
      implements BodyPublisher {
    @Override
    public long contentLength() {
      counted.sentAtLeast(1);
      return body.contentLength();
    }

    @Override
    public void subscribe(Flow.Subscriber<? super ByteBuffer> subscriber) {
      body.subscribe(subscriber);
    }
  }
}
