package dev.agentresilience.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A body that stays inside until the test lets it go. */
public final class Gate implements Callable<Object> {
  private final Semaphore arrivals = new Semaphore(0);
  private final AtomicInteger entered = new AtomicInteger();
  private final AtomicInteger inside = new AtomicInteger();
  private final CompletableFuture<Object> result = new CompletableFuture<>();
  private final boolean heedsInterrupt;

  private Gate(boolean heedsInterrupt) {
    this.heedsInterrupt = heedsInterrupt;
  }

  public static Gate interruptible() {
    return new Gate(true);
  }

  /** Like a read on a raw socket. */
  public static Gate deaf() {
    return new Gate(false);
  }

  @Override
  public Object call() throws Exception {
    entered.incrementAndGet();
    inside.incrementAndGet();
    arrivals.release();
    Object value;
    try {
      value = heedsInterrupt ? result.get() : result.join();
    } finally {
      inside.decrementAndGet();
    }
    if (value instanceof Exception failure) {
      throw failure;
    }
    return value;
  }

  /** Waits for one more body to come in. */
  public void awaitArrival() throws InterruptedException {
    assertThat(arrivals.tryAcquire(60, TimeUnit.SECONDS)).as("a body arrived").isTrue();
  }

  public int entered() {
    return entered.get();
  }

  /** How many bodies cannot go on until the test lets them. */
  public int holding() {
    return result.isDone() ? 0 : inside.get();
  }

  /** Lets all return this value, or throw it. */
  public void open(Object value) {
    result.complete(value);
  }
}
