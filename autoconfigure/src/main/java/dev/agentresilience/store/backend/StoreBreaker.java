package dev.agentresilience.store.backend;

import static dev.agentresilience.store.backend.StoreRequests.noAnswer;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.context.ThreadPools;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.StoreUnavailableException.Trouble;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * Passes requests to a remote store, and refuses them at once while it is down.
 *
 * <p>A timeout marks the store as down and starts a probe. Any other failure only starts the probe,
 * since an error in one command says little about the next. A probe that fails or is late marks it
 * as down, and one that succeeds in time marks it as up. Only one probe runs at a time, so a frozen
 * server holds one thread.
 */
public final class StoreBreaker implements AutoCloseable {

  /** Connects if need be, and returns normally if the store can be used. May block. */
  public interface Probe {
    /** The argument is false where nothing has failed since the last probe succeeded. */
    void run(boolean requestFailedSinceProbe) throws Exception;
  }

  /** The first connection also loads the driver's classes, which can take longer than a reply. */
  public static final Duration FIRST_CONNECTION = Duration.ofSeconds(5);

  private static final long WATCH_INTERVAL = TimeUnit.SECONDS.toNanos(1);
  private static final long RECOVERY_INTERVAL = TimeUnit.MILLISECONDS.toNanos(250);
  private static final Log log = LogFactory.getLog(StoreBreaker.class);

  private final String name;
  private final long timeout;
  private final Timekeeper time;
  private final Probe probe;
  private final ExecutorService prober =
      ThreadPools.fixed("agent-store-probe-", 1, RequestQueue.MOST_WAITING);
  private final StoreRequests requests;
  private final CompletableFuture<Boolean> firstProbe = new CompletableFuture<>();

  /** Why the store counts as down, or null while it is up. */
  private volatile @Nullable Throwable outage;

  private volatile long probesStarted;
  private volatile boolean closed;
  private volatile boolean stopped;
  private long lastGoodProbe;
  private boolean probing;
  private boolean requestFailedSinceProbe = true;
  private boolean watching;
  private boolean downAtWarmUp;
  private @Nullable Future<?> nextProbe;
  private CompletableFuture<Boolean> nextProbeResult = new CompletableFuture<>();

  public StoreBreaker(String name, Duration timeout, Timekeeper time, Probe probe) {
    this.name = name;
    this.timeout = Timekeeper.nanosOf(timeout);
    this.time = time;
    this.probe = probe;
    requests = new StoreRequests(this.timeout, time);
  }

  public <T> CompletableFuture<T> call(Consumer<StoreRequest<T>> sender) {
    return call(sender, false);
  }

  /**
   * The sender must not block. It runs only after a probe has succeeded.
   *
   * @param newEffect whether it is among the first to be refused under overload
   */
  public <T> CompletableFuture<T> call(Consumer<StoreRequest<T>> sender, boolean newEffect) {
    Throwable cause = outage;
    if (cause != null) {
      return failedFuture(unavailable(cause, false));
    }
    StoreRequest<T> request = new StoreRequest<>(time);
    CompletableFuture<T> result = new CompletableFuture<>();
    long probesBefore = probesStarted;
    if (!firstProbe.isDone()) {
      startFirstProbe();
    }
    requests
        .add(
            request,
            newEffect,
            () -> firstProbe.thenRun(() -> send(sender, request)),
            failure -> requestFailed(failure, probesBefore))
        .whenComplete(
            (value, failure) -> {
              if (failure == null) {
                result.complete(value);
              } else {
                result.completeExceptionally(unavailable(failure, !request.withdraw()));
              }
            });
    return result;
  }

  private <T> void send(Consumer<StoreRequest<T>> sender, StoreRequest<T> request) {
    Throwable cause = outage;
    if (cause != null) {
      request.answer().completeExceptionally(cause);
      return;
    }
    try {
      sender.accept(request);
    } catch (RuntimeException failure) {
      request.answer().completeExceptionally(failure);
    }
  }

  public synchronized void applicationStopped(boolean stopped) {
    this.stopped = stopped;
    if (stopped) {
      downAtWarmUp = false;
    }
  }

  public boolean hasApplicationStopped() {
    return stopped;
  }

  public boolean isUp() {
    return outage == null;
  }

  /** Why the store cannot be used, or null if it can. */
  public @Nullable String problem() {
    Throwable cause = outage;
    return cause == null ? null : describe(cause);
  }

  /**
   * Probes now, and waits a bounded time for the verdict. Several parts of a start ask, but an
   * outage is waited for once.
   */
  public void warmUp() {
    CompletableFuture<Boolean> probeResult;
    synchronized (this) {
      if (downAtWarmUp && outage != null) {
        return;
      }
      probeResult = nextProbeResult;
      startProbe();
    }
    try {
      probeResult.get(FIRST_CONNECTION.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException silent) {
      markDownUnlessProbed(probeResult);
    }
    synchronized (this) {
      downAtWarmUp = outage != null;
    }
  }

  private synchronized void markDownUnlessProbed(CompletableFuture<Boolean> probeResult) {
    if (probeResult == nextProbeResult) {
      markDown(noAnswer(FIRST_CONNECTION.toNanos()));
    }
  }

  /** Keeps probing while all is well too, so that an outage is noticed without traffic. */
  public synchronized void keepProbing() {
    if (!watching) {
      watching = true;
      startProbe();
    }
  }

  public void watch() {
    synchronized (this) {
      watching = true;
    }
    warmUp();
  }

  private synchronized void requestFailed(Throwable failure, long probesBefore) {
    if (outage != null || StoreUnavailableException.troubleOf(failure) == Trouble.OVERLOADED) {
      return;
    }
    // A probe that began after this request and succeeded is better evidence than its timeout.
    if (failure instanceof TimeoutException && lastGoodProbe <= probesBefore) {
      markDown(failure);
    }
    requestFailedSinceProbe = true;
    startProbe();
  }

  private synchronized void startFirstProbe() {
    if (probesStarted == 0) {
      startProbe();
    }
  }

  private synchronized void startProbe() {
    if (probing || closed) {
      return;
    }
    probing = true;
    cancelNextProbe();
    long number = probesStarted + 1;
    probesStarted = number;
    boolean afterFailedRequest = requestFailedSinceProbe;
    requestFailedSinceProbe = false;
    long allowed = number == 1 ? Math.max(timeout, FIRST_CONNECTION.toNanos()) : timeout;
    prober.execute(() -> runProbe(number, afterFailedRequest, allowed));
  }

  private void runProbe(long number, boolean afterFailedRequest, long allowed) {
    long deadline = time.nanos() + allowed;
    Future<?> timer = time.schedule(allowed, () -> probeIsLate(number, allowed));
    Throwable failure = null;
    try {
      probe.run(afterFailedRequest);
    } catch (Exception | LinkageError thrown) {
      failure = thrown;
    }
    timer.cancel(false);
    CompletableFuture<Boolean> probeResult = probeEnded(number, failure, time.nanos() >= deadline);
    // Outside the lock: callers' continuations run from here.
    firstProbe.complete(true);
    probeResult.complete(true);
  }

  private synchronized void probeIsLate(long number, long allowed) {
    if (probing && probesStarted == number && outage == null) {
      markDown(noAnswer(allowed));
    }
  }

  private synchronized CompletableFuture<Boolean> probeEnded(
      long number, @Nullable Throwable failure, boolean late) {
    probing = false;
    if (closed) {
      return nextProbeResult;
    }
    if (failure != null) {
      markDown(failure);
      nextProbe = time.schedule(RECOVERY_INTERVAL, this::startProbe);
    } else if (late) {
      startProbe();
    } else {
      lastGoodProbe = number;
      if (outage != null) {
        log.info(name + " is available again");
        outage = null;
      }
      if (watching) {
        nextProbe = time.schedule(WATCH_INTERVAL, this::startProbe);
      }
    }
    CompletableFuture<Boolean> probeResult = nextProbeResult;
    nextProbeResult = new CompletableFuture<>();
    return probeResult;
  }

  private void markDown(Throwable cause) {
    if (outage == null && !stopped) {
      log.warn(describe(cause));
    }
    outage = cause;
    requestFailedSinceProbe = true;
  }

  private void cancelNextProbe() {
    if (nextProbe != null) {
      nextProbe.cancel(false);
    }
  }

  private StoreUnavailableException unavailable(Throwable cause, boolean sent) {
    return new StoreUnavailableException(
        StoreUnavailableException.troubleOf(cause), describe(cause), cause, sent);
  }

  private String describe(Throwable cause) {
    Throwable mostSpecific =
        cause instanceof StoreUnavailableException
            ? cause
            : NestedExceptionUtils.getMostSpecificCause(cause);
    return name
        + " is unavailable: "
        + Objects.requireNonNullElse(
            mostSpecific.getMessage(), mostSpecific.getClass().getSimpleName());
  }

  @Override
  public void close() {
    CompletableFuture<Boolean> probeResult;
    synchronized (this) {
      closed = true;
      outage = new IllegalStateException("the store is closed");
      cancelNextProbe();
      // No interrupt: it would close the file of an embedded database.
      prober.shutdown();
      probeResult = nextProbeResult;
    }
    firstProbe.complete(true);
    probeResult.complete(true);
  }
}
