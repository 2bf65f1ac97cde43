package dev.agentresilience.store.backend;

import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Gives a driver a bounded number of requests at a time, and keeps the rest where they can still be
 * taken back. New effects go last, so that under overload those that have begun can end.
 */
public final class RequestQueue {
  /** Enough for two full statements of PostgreSQL's writers, or a distant Redis's pipeline. */
  static final int MOST_STARTED = 256;

  /** For new effects, and again for all others. */
  public static final int MOST_WAITING = 10_000;

  private final Set<Runnable> newEffects = new LinkedHashSet<>();
  private final Set<Runnable> others = new LinkedHashSet<>();
  private int started;
  private boolean starting;

  /** Runs the start now or in its turn, unless the queue is full. {@link #ended} must follow. */
  boolean add(Runnable start, boolean newEffect) {
    synchronized (this) {
      if (started == MOST_STARTED || starting) {
        Set<Runnable> waiting = newEffect ? newEffects : others;
        return waiting.size() < MOST_WAITING && waiting.add(start);
      }
      started++;
    }
    start.run();
    return true;
  }

  /** A request has been answered or given up, whether or not it had started. */
  void ended(Runnable start) {
    synchronized (this) {
      if (newEffects.remove(start) || others.remove(start)) {
        return;
      }
      started--;
      // A start that fails at once ends here too, and must not recurse through the whole queue.
      if (starting) {
        return;
      }
      starting = true;
    }
    for (Runnable next = next(); next != null; next = next()) {
      next.run();
    }
  }

  private synchronized @Nullable Runnable next() {
    Set<Runnable> waiting = others.isEmpty() ? newEffects : others;
    if (started == MOST_STARTED || waiting.isEmpty()) {
      starting = false;
      return null;
    }
    Iterator<Runnable> first = waiting.iterator();
    Runnable start = first.next();
    first.remove();
    started++;
    return start;
  }
}
