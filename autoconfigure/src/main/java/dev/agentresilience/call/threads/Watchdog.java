package dev.agentresilience.call.threads;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.time.Timekeeper;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Ends attempts at their deadlines with one timer for all, because a timer for each would cost more
 * than the rest of a successful call.
 */
public final class Watchdog {
  private static final int STRIPES = 64;

  /** Keeps many deadlines that lie close together from each causing a pass over all. */
  private static final long SHORTEST_SLEEP = TimeUnit.MILLISECONDS.toNanos(1);

  /** The timer goes this soon after the last attempt. */
  private static final long LONGEST_SLEEP = TimeUnit.SECONDS.toNanos(1);

  private final Timekeeper time;
  private final Stripe[] stripes =
      Stream.generate(Stripe::new).limit(STRIPES).toArray(Stripe[]::new);
  private volatile long nextPass = Long.MAX_VALUE;
  private @Nullable Future<?> timer;

  /** Something with a deadline. It is its own list node, so watching it allocates nothing. */
  public abstract static class Watched {
    protected volatile long deadline;
    private @Nullable Stripe stripe;
    private @Nullable Watched previous;
    private @Nullable Watched next;

    /** Whether {@link #expire} is still to be called, on the timer's thread, after the deadline. */
    protected abstract boolean canExpire();

    protected abstract void expire();
  }

  /** Threads pick a stripe by their id, so they seldom share its lock. */
  private static final class Stripe {
    private @Nullable Watched first;
  }

  public Watchdog(Timekeeper time) {
    this.time = time;
  }

  public void watch(Watched watched) {
    Stripe stripe = stripes[(int) (Thread.currentThread().getId() % STRIPES)];
    synchronized (stripe) {
      watched.stripe = stripe;
      watched.next = stripe.first;
      if (stripe.first != null) {
        stripe.first.previous = watched;
      }
      stripe.first = watched;
    }
    passBy(watched.deadline);
  }

  public void move(Watched watched, long deadline) {
    watched.deadline = deadline;
    passBy(deadline);
  }

  public void forget(Watched watched) {
    Stripe stripe = requireNonNull(watched.stripe);
    synchronized (stripe) {
      if (watched.previous == null) {
        stripe.first = watched.next;
      } else {
        watched.previous.next = watched.next;
      }
      if (watched.next != null) {
        watched.next.previous = watched.previous;
      }
      watched.previous = null;
      watched.next = null;
    }
  }

  private void passBy(long deadline) {
    if (deadline < nextPass) {
      schedulePass(deadline);
    }
  }

  private synchronized void schedulePass(long deadline) {
    long now = time.nanos();
    long delay = Math.max(SHORTEST_SLEEP, Math.min(LONGEST_SLEEP, deadline - now));
    if (now + delay < nextPass) {
      if (timer != null) {
        timer.cancel(false);
      }
      nextPass = now + delay;
      timer = time.schedule(delay, this::pass);
    }
  }

  private void pass() {
    // Reset first: whatever is added during the pass then schedules the next one itself.
    synchronized (this) {
      nextPass = Long.MAX_VALUE;
    }
    long now = time.nanos();
    long earliest = Long.MAX_VALUE;
    List<Watched> due = new ArrayList<>();
    for (Watched watched : all()) {
      long deadline = watched.deadline;
      if (watched.canExpire() && deadline <= now) {
        due.add(watched);
      } else if (watched.canExpire()) {
        earliest = Math.min(earliest, deadline);
      }
    }
    passBy(earliest);
    due.forEach(Watched::expire);
  }

  /** Watches none of the present attempts any longer, and counts on no timer. */
  public synchronized void forgetAll() {
    Arrays.setAll(stripes, index -> new Stripe());
    nextPass = Long.MAX_VALUE;
  }

  /** How many bodies have not ended, timed out or not. */
  public int watched() {
    return all().size();
  }

  private List<Watched> all() {
    List<Watched> all = new ArrayList<>();
    for (Stripe stripe : stripes) {
      synchronized (stripe) {
        for (Watched watched = stripe.first; watched != null; watched = watched.next) {
          all.add(watched);
        }
      }
    }
    return all;
  }
}
