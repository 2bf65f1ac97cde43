package dev.agentresilience.test.harness;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that is under way: jobs of the library's pools, calls, bodies and waits. An activity that has
 * begun another is taken to wait for it, so everything waits when only waits have begun none.
 *
 * <p>Its monitor also guards the clock's timers, and is notified of every change.
 */
final class Activities {
  private final List<Activity> open = new ArrayList<>();
  private final LongSupplier clock;

  /** What an activity is. */
  enum Kind {
    JOB,
    CALL,
    /** A call on an application's thread that was given no context, so any job may wait for it. */
    DETACHED_CALL,
    BODY,
    WAIT
  }

  /** One of them. */
  final class Activity {
    private final Kind kind;
    private final List<Activity> parents;
    private final Thread begunOn = Thread.currentThread();
    private @Nullable Thread thread;
    private @Nullable Runnable onCrash;
    private int children;
    private boolean abandoned;
    private long busySinceReal;
    private long busySince;

    private Activity(Kind kind, List<Activity> parents) {
      this.kind = kind;
      this.parents = new ArrayList<>(parents);
      becomeBusy();
    }

    private void becomeBusy() {
      busySinceReal = System.nanoTime();
      busySince = clock.getAsLong();
    }

    /** Says which thread works for it, if any does. */
    void runsOn(@Nullable Thread worker) {
      synchronized (Activities.this) {
        thread = worker;
      }
    }

    /** Says how to end it at a crash, where no thread of its own would notice. */
    void onCrash(Runnable end) {
      synchronized (Activities.this) {
        onCrash = end;
      }
    }

    /** The other no longer waits for this one. */
    void leave(Activity parent) {
      synchronized (Activities.this) {
        if (parents.remove(parent)) {
          parent.children--;
          parent.becomeBusy();
        }
      }
    }

    void end() {
      synchronized (Activities.this) {
        open.remove(this);
        List.copyOf(parents).forEach(this::leave);
        Activities.this.notifyAll();
      }
    }
  }

  Activities(LongSupplier clock) {
    this.clock = clock;
  }

  synchronized Activity begin(Kind kind, @Nullable Activity... parents) {
    Activity activity =
        new Activity(kind, Arrays.stream(parents).filter(Objects::nonNull).toList());
    activity.parents.forEach(parent -> parent.children++);
    open.add(activity);
    notifyAll();
    return activity;
  }

  /** A wait that lasts until the future is done, and that a crash cancels. */
  void beginWait(CompletableFuture<?> wait, @Nullable Activity... parents) {
    Activity activity;
    synchronized (this) {
      if (wait.isDone()) {
        return;
      }
      activity = begin(Kind.WAIT, parents);
      activity.onCrash(() -> wait.cancel(false));
    }
    wait.whenComplete((value, failure) -> activity.end());
  }

  /** The innermost one that a thread works for. */
  synchronized @Nullable Activity on(@Nullable Thread thread) {
    for (int index = open.size() - 1; thread != null && index >= 0; index--) {
      if (thread.equals(open.get(index).thread)) {
        return open.get(index);
      }
    }
    return null;
  }

  synchronized @Nullable Activity jobOn(@Nullable Thread thread) {
    return live()
        .filter(each -> each.kind == Kind.JOB && thread != null && thread.equals(each.thread))
        .findFirst()
        .orElse(null);
  }

  synchronized boolean hasCallBegunOn(Thread thread) {
    return live().anyMatch(each -> each.kind == Kind.CALL && thread.equals(each.begunOn));
  }

  synchronized boolean isEmpty() {
    return live().findAny().isEmpty();
  }

  synchronized boolean hasWaits() {
    return live().anyMatch(each -> each.kind == Kind.WAIT);
  }

  synchronized boolean allWait() {
    return busy().isEmpty();
  }

  /** For how long, in real time, all that is busy has been so. */
  synchronized long standstillNanos() {
    long now = System.nanoTime();
    return busy().stream().mapToLong(each -> now - each.busySinceReal).min().orElse(0);
  }

  /**
   * The latest reading of the clock that charges no busy activity more than it has really taken.
   */
  synchronized long readingInRealTime() {
    long now = System.nanoTime();
    return busy().stream()
        .mapToLong(each -> each.busySince + (now - each.busySinceReal))
        .min()
        .orElse(0);
  }

  /** Ends what would otherwise wait for ever in a crashed process. */
  void crash() {
    List<Runnable> ends;
    synchronized (this) {
      ends = live().map(each -> each.onCrash).filter(Objects::nonNull).toList();
    }
    ends.forEach(Runnable::run);
  }

  /** Waits for all to end. What outlasts the limit counts for nothing from then on. */
  synchronized void awaitEndOrAbandon(long limitNanos) throws InterruptedException {
    long end = System.nanoTime() + limitNanos;
    while (!isEmpty() && end - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, end - System.nanoTime());
    }
    open.forEach(each -> each.abandoned = true);
  }

  synchronized boolean isAbandoned(Thread thread) {
    return open.stream().anyMatch(each -> each.abandoned && thread.equals(each.thread));
  }

  private Stream<Activity> live() {
    return open.stream().filter(each -> !each.abandoned);
  }

  private List<Activity> busy() {
    boolean jobsMayWait = live().anyMatch(each -> each.kind == Kind.DETACHED_CALL);
    return live()
        .filter(each -> each.children == 0 && each.kind != Kind.WAIT)
        .filter(each -> each.kind != Kind.JOB || !jobsMayWait)
        .toList();
  }
}
