package dev.agentresilience.http.tracking;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.call.http.HeaderLines;
import dev.agentresilience.call.http.HttpRequestTracker;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ClientHttpRequestDecorator;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Watches a {@code WebClient}'s requests inside an attempt. */
final class TrackingFilter implements ExchangeFilterFunction {
  /** A request attribute, which Spring hands to the client: a {@link Runnable} for each send. */
  static final String ON_SEND = "dev.agentresilience.http.onSend";

  @Override
  public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
    return Mono.deferContextual(
        context -> {
          HttpRequestTracker tracker =
              HttpRequestTracker.current(key -> context.getOrEmpty(key).orElse(null));
          return tracker == null ? next.exchange(request) : exchange(tracker, request, next);
        });
  }

  private static Mono<ClientResponse> exchange(
      HttpRequestTracker tracker, ClientRequest request, ExchangeFunction next) {
    HttpRequestTracker.Request counted = tracker.begin(request.method().name(), request.url());
    AtomicReference<Transport> transport = new AtomicReference<>(Transport.UNKNOWN);
    Consumer<Boolean> reportSends =
        answered -> requireNonNull(transport.get()).reportSends(answered);
    return Mono.defer(() -> next.exchange(watched(request, counted, transport::set)))
        .contextWrite(context -> context.put(HttpRequestTracker.Request.class, counted))
        .timeout(Mono.create(deadline -> counted.abortAtDeadline(() -> deadline.success(true))))
        .doOnNext(
            response -> {
              reportSends.accept(true);
              counted.answered(
                  response.statusCode().value(),
                  name -> HeaderLines.valueOf(name, response.headers().header(name)));
              counted.release();
            })
        .doOnError(
            failure -> {
              reportSends.accept(false);
              counted.failed(failure);
            })
        .doOnCancel(counted::cancelled);
  }

  private static ClientRequest watched(
      ClientRequest request, HttpRequestTracker.Request counted, Consumer<Transport> found) {
    AtomicInteger sends = new AtomicInteger();
    Runnable onSend = () -> counted.sentAtLeast(sends.incrementAndGet());
    return ClientRequest.from(request)
        .headers(headers -> counted.addIdempotencyKey(headers::containsHeader, headers::set))
        .attribute(ON_SEND, onSend)
        .body(
            (outgoing, context) -> {
              String connector = outgoing.getClass().getSimpleName();
              switch (connector) {
                // It comes here for each connection that it has got, a redirect's too.
                case "ReactorClientHttpRequest" -> onSend.run();
                case "JettyClientHttpRequest" ->
                    found.accept(JettyTransport.watch(outgoing.getNativeRequest(), counted));
                case "HttpComponentsClientHttpRequest" ->
                    found.accept(
                        ApacheTransport.watchReactive(outgoing, counted, () -> sends.get() > 0));
                default -> {}
              }
              // The JDK's client comes here first, and takes the body once it has a connection.
              Runnable onBody = connector.equals("JdkClientHttpRequest") ? onSend : () -> {};
              return request
                  .body()
                  .insert(
                      counted.isWrite() ? new Fingerprinting(outgoing, counted, onBody) : outgoing,
                      context);
            })
        .build();
  }

  private static final class Fingerprinting extends ClientHttpRequestDecorator {
    private final HttpRequestTracker.Request counted;
    private final Runnable onBody;

    Fingerprinting(ClientHttpRequest request, HttpRequestTracker.Request counted, Runnable onBody) {
      super(request);
      this.counted = counted;
      this.onBody = onBody;
    }

    @Override
    public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
      // Reactor Netty sends a Mono in one piece, and anything else in chunks.
      return super.writeWith(
          body instanceof Mono<? extends DataBuffer> one
              ? one.doFirst(onBody).doOnNext(this::take)
              : Flux.from(body).doFirst(onBody).doOnNext(this::take));
    }

    private void take(DataBuffer buffer) {
      try (DataBuffer.ByteBufferIterator parts = buffer.readableByteBuffers()) {
        parts.forEachRemaining(part -> counted.bodyPart(part.duplicate()));
      }
    }
  }
}
