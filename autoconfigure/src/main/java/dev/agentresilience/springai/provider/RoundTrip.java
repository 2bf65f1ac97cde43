package dev.agentresilience.springai.provider;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.call.http.HttpRequestTracker;
import dev.agentresilience.model.AnswerCheck;
import dev.agentresilience.model.ResponseEnds;
import dev.agentresilience.springai.provider.AiExceptionReader.ResponseHeaders;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** What one attempt of a guarded model shares with the {@link SdkInterceptor} far below it. */
public final class RoundTrip {

  /**
   * Carries a stream's id down to the interceptor, which removes it. The SDKs send a stream's
   * request from threads that no context follows.
   */
  static final String HEADER = "X-Agent-Resilience-Round-Trip";

  private static final ThreadLocal<@Nullable RoundTrip> blocking = new ThreadLocal<>();
  private static final Map<String, RoundTrip> streams = new ConcurrentHashMap<>();

  final HttpRequestTracker tracker = requireNonNull(HttpRequestTracker.current());
  public final String id = UUID.randomUUID().toString();

  private final boolean expectsInterceptor;
  private @Nullable Runnable closeConnection;
  private boolean abandoned;
  private volatile @Nullable ResponseEnds response;
  private volatile @Nullable RuntimeException connectionFailure;
  private volatile @Nullable ResponseHeaders refusalHeaders;

  /** Must be created inside the attempt. */
  public RoundTrip(boolean expectsInterceptor) {
    this.expectsInterceptor = expectsInterceptor;
  }

  static @Nullable RoundTrip onThisThread() {
    return blocking.get();
  }

  /** Null once the stream has ended. */
  static @Nullable RoundTrip ofStream(String id) {
    return streams.get(id);
  }

  public <T> T block(Supplier<T> call) {
    RoundTrip outer = blocking.get();
    blocking.set(this);
    try {
      T result = call.get();
      warnUnlessIntercepted();
      return result;
    } catch (RuntimeException failure) {
      throw (RuntimeException) realFailureOf(failure);
    } finally {
      blocking.set(outer);
    }
  }

  /** For a client that sends a stream's request while the stream is being subscribed to. */
  public <T> Flux<T> subscribing(Flux<T> chunks) {
    return Flux.from(
        subscriber -> {
          RoundTrip outer = blocking.get();
          Runnable leave =
              () -> {
                if (onThisThread() == this) {
                  blocking.set(outer);
                }
              };
          blocking.set(this);
          try {
            // Chunks may follow on this thread, and what their reader does is no part of the trip.
            chunks.doOnSubscribe(subscription -> leave.run()).subscribe(subscriber);
          } finally {
            leave.run();
          }
        });
  }

  public void streamBegins() {
    streams.put(id, this);
  }

  public void streamEnds() {
    streams.remove(id);
  }

  /** A request is about to leave, and this closes its connection. */
  void onRequest(Runnable cancel) {
    synchronized (this) {
      closeConnection = cancel;
      if (!abandoned) {
        return;
      }
    }
    cancel.run();
  }

  /** Closing an SDK's stream waits for its reader, which waits for the provider. */
  public void abandon() {
    Runnable cancel;
    synchronized (this) {
      abandoned = true;
      cancel = closeConnection;
    }
    if (cancel != null) {
      cancel.run();
    }
  }

  public synchronized boolean isAbandoned() {
    return abandoned;
  }

  ResponseEnds responseBegins() {
    ResponseEnds ends = new ResponseEnds();
    response = ends;
    return ends;
  }

  /** Null unless the interceptor has seen a response with the status 200. */
  public @Nullable ResponseEnds response() {
    return response;
  }

  void connectionFailed(RuntimeException failure) {
    connectionFailure = failure;
  }

  /** For a client whose exceptions lack the headers, and with them the server's wait. */
  void refusedWith(Map<String, List<String>> headers) {
    refusalHeaders = new ResponseHeaders(headers);
  }

  /** The failure for which the interceptor made up a response, else the one given. */
  public Throwable realFailureOf(Throwable failure) {
    if (Dialect.isFromAnSdk(failure)) {
      warnUnlessIntercepted();
    }
    RuntimeException real = connectionFailure;
    if (real != null) {
      return real;
    }
    ResponseHeaders headers = refusalHeaders;
    if (headers != null) {
      failure.addSuppressed(headers);
    }
    return AnswerCheck.failureFor(failure, response);
  }

  public synchronized void warnUnlessIntercepted() {
    if (expectsInterceptor && closeConnection == null && !abandoned) {
      tracker.warnOfUnseenRetries(
          "an SDK client that its model bean does not hold, or that does not use OkHttp",
          "Build that client with maxRetries(0)");
    }
  }
}
