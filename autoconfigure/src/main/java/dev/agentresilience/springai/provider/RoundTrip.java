package dev.agentresilience.springai.provider;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.call.http.HttpRequestTracker;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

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
  private volatile @Nullable RuntimeException connectionFailure;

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

  void connectionFailed(RuntimeException failure) {
    connectionFailure = failure;
  }

  /** The failure for which the interceptor made up a response, else the one given. */
  public Throwable realFailureOf(Throwable failure) {
    if (Dialect.isFromAnSdk(failure)) {
      warnUnlessIntercepted();
    }
    RuntimeException real = connectionFailure;
    return real == null ? failure : real;
  }

  public synchronized void warnUnlessIntercepted() {
    if (expectsInterceptor && closeConnection == null && !abandoned) {
      tracker.warnOfUnseenRetries(
          "an SDK client that its model bean does not hold, or that does not use OkHttp",
          "Build that client with maxRetries(0)");
    }
  }
}
