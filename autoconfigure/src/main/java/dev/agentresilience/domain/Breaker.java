package dev.agentresilience.domain;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.time.Timekeeper;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreaker.State;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntConsumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Resilience4j's breaker with tickets. A ticket names the state in which its attempt was admitted,
 * so a slow attempt from before an opening is never taken for the probe.
 */
public final class Breaker {
  /** The answer to an attempt that may not pass. */
  public static final long REFUSED = -1;

  private static final Log log = LogFactory.getLog(Breaker.class);
  private static final Duration NEVER = Duration.ofDays(36_500);

  private final CircuitBreaker breaker;
  private final Timekeeper time;
  private final boolean enabled;
  private final boolean isScoped;
  private final long openForNanos;
  private final long slowNanos;
  private final AtomicLong transitions = new AtomicLong();
  private final int window;
  private final AtomicInteger successesInARow = new AtomicInteger();
  private final Timer successes;
  private final AtomicInteger openingsInARow = new AtomicInteger();
  private final IntConsumer listener;
  private volatile long probeAt = Long.MAX_VALUE;
  private volatile @Nullable SharedBreaker sharedBreaker;

  /** Without a registry it is a tenant's, which neither the meters nor the log's warnings show. */
  Breaker(
      String name,
      DomainSettings.BreakerSettings settings,
      Timekeeper time,
      @Nullable CircuitBreakerRegistry registry,
      Timer successes,
      IntConsumer listener) {
    this.listener = listener;
    this.time = time;
    enabled = settings.enabled();
    openForNanos = Timekeeper.nanosOf(settings.openFor());
    Duration slowCall = Objects.requireNonNullElse(settings.slowCall(), NEVER);
    slowNanos = Timekeeper.nanosOf(slowCall);
    Integer inARow = settings.consecutiveFailures();
    window = inARow != null ? inARow : settings.window();
    CircuitBreakerConfig config =
        CircuitBreakerConfig.custom()
            .slidingWindowSize(window)
            .minimumNumberOfCalls(inARow != null ? inARow : settings.minimumCalls())
            .failureRateThreshold(inARow != null ? 100 : (float) settings.failureRate())
            .slowCallDurationThreshold(Duration.ofNanos(slowNanos))
            .permittedNumberOfCallsInHalfOpenState(1)
            // This class ends the open state, by the injected clock.
            .waitDurationInOpenState(NEVER)
            .build();
    isScoped = registry == null;
    breaker =
        registry == null ? CircuitBreaker.of(name, config) : registry.circuitBreaker(name, config);
    this.successes = successes;
    if (!enabled) {
      breaker.transitionToDisabledState();
    }
    breaker
        .getEventPublisher()
        .onStateTransition(event -> entered(event.getStateTransition().getToState()));
  }

  void shareThrough(SharedBreaker sharedBreaker) {
    this.sharedBreaker = sharedBreaker;
  }

  @Nullable SharedBreaker sharedBreaker() {
    return sharedBreaker;
  }

  private void entered(State state) {
    transitions.incrementAndGet();
    successesInARow.set(0);
    probeAt = state == State.OPEN ? time.nanos() + openForNanos : Long.MAX_VALUE;
    if (state == State.OPEN) {
      if (!isScoped) {
        log.warn("Breaker " + breaker.getName() + " is open");
      }
      listener.accept(openingsInARow.incrementAndGet());
    } else if (state == State.CLOSED) {
      if (!isScoped) {
        log.info("Breaker " + breaker.getName() + " is closed");
      }
      openingsInARow.set(0);
      listener.accept(0);
    }
  }

  /** A ticket, to be ended once by {@link #record} or {@link #release}, or {@link #REFUSED}. */
  public long admit() {
    long seen = transitions.get();
    return isOpen() ? admitProbe() : seen << 1;
  }

  private synchronized long admitProbe() {
    if (breaker.getState() == State.OPEN && time.nanos() >= probeAt) {
      breaker.transitionToHalfOpenState();
    }
    if (!breaker.tryAcquirePermission()) {
      return REFUSED;
    }
    boolean probing = breaker.getState() == State.HALF_OPEN;
    return transitions.get() << 1 | (probing ? 1 : 0);
  }

  public static boolean isProbe(long ticket) {
    return ticket != REFUSED && (ticket & 1) == 1;
  }

  /** Whether the breaker is still in the state that gave out this ticket. */
  public boolean isCurrent(long ticket) {
    return ticket != REFUSED && ticket >> 1 == transitions.get();
  }

  /** Whether this process's probe is the one probe of all processes. It never fails. */
  public CompletableFuture<Boolean> confirmProbe() {
    SharedBreaker shared = sharedBreaker;
    return shared == null ? completedFuture(true) : shared.takeProbe();
  }

  /** Counts an attempt. One that was slow counts as failed. */
  public void record(long ticket, boolean failed, long elapsedNanos) {
    if (!enabled) {
      return;
    }
    if (!isProbe(ticket)) {
      count(ticket, failed, elapsedNanos);
      return;
    }
    synchronized (this) {
      count(ticket, failed, elapsedNanos);
    }
  }

  private void count(long ticket, boolean failed, long elapsedNanos) {
    if (!isCurrent(ticket)) {
      return;
    }
    if (failed || elapsedNanos > slowNanos) {
      breaker.onError(elapsedNanos, TimeUnit.NANOSECONDS, new AttemptFailed());
      successesInARow.set(0);
    } else if (successesInARow.get() >= window) {
      // One more success changes nothing in a window full of them, and Resilience4j's lock and
      // event would be a third of the whole call. Only its timer needs to hear of it.
      successes.record(elapsedNanos, TimeUnit.NANOSECONDS);
    } else {
      successesInARow.incrementAndGet();
      breaker.onSuccess(elapsedNanos, TimeUnit.NANOSECONDS);
    }
    SharedBreaker shared = sharedBreaker;
    if (shared != null && !isCurrent(ticket)) {
      shared.changedHere(isOpen());
    }
  }

  /** Ends an attempt that says nothing of the service's health. */
  public void release(long ticket) {
    if (isProbe(ticket)) {
      releaseProbe(ticket);
    }
  }

  private synchronized void releaseProbe(long ticket) {
    if (isCurrent(ticket)) {
      breaker.releasePermission();
      SharedBreaker shared = sharedBreaker;
      if (shared != null) {
        shared.returnProbe();
      }
    }
  }

  /** Follows another process that has opened, or that holds the probe. */
  synchronized void followSharedOpen(long remainingNanos) {
    if (breaker.getState() == State.CLOSED) {
      breaker.transitionToOpenState();
    }
    if (breaker.getState() == State.OPEN) {
      probeAt = time.nanos() + Math.min(remainingNanos, openForNanos);
    }
  }

  /** Follows another process whose probe succeeded. */
  synchronized void followSharedClose() {
    if (isOpen()) {
      breaker.transitionToClosedState();
    }
  }

  /** Whether it is open or half open. */
  public boolean isOpen() {
    State state = breaker.getState();
    return state == State.OPEN || state == State.HALF_OPEN;
  }

  /** The time until a probe may pass; 0 where it is closed or a probe is due. */
  public long nanosUntilProbe() {
    return breaker.getState() == State.OPEN
        ? Math.max(0, Math.min(openForNanos, probeAt - time.nanos()))
        : 0;
  }

  /** Whether it is nearer to opening than a new one. */
  public boolean remembersFailures() {
    CircuitBreaker.Metrics seen = breaker.getMetrics();
    return isOpen() || seen.getNumberOfFailedCalls() > 0;
  }

  public int openingsInARow() {
    return openingsInARow.get();
  }

  public String state() {
    return breaker.getState().name();
  }

  /** Resilience4j counts a failure only when it is given an exception. */
  private static final class AttemptFailed extends Exception {
    private static final long serialVersionUID = 1L;

    AttemptFailed() {
      super(null, null, false, false);
    }
  }
}
