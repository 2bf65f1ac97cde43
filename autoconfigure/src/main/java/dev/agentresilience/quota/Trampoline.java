package dev.agentresilience.quota;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * Runs callers' continuations with a bounded stack. Each may give tokens back and so admit the next
 * waiter, which would otherwise nest as deep as the queue is long.
 */
final class Trampoline {

  /** Short chains stay nested, so that a continuation that waits for its own call is served. */
  private static final int DEEPEST = 16;

  private static final ThreadLocal<Trampoline> CURRENT = new ThreadLocal<>();

  private final Deque<Runnable> deferred = new ArrayDeque<>();
  private int depth;

  private Trampoline() {}

  static void run(List<Runnable> work) {
    if (work.isEmpty()) {
      return;
    }
    Trampoline outer = CURRENT.get();
    if (outer != null) {
      outer.nest(work);
      return;
    }
    CURRENT.set(new Trampoline());
    try {
      CURRENT.get().nest(work);
    } finally {
      CURRENT.remove();
    }
  }

  private void nest(List<Runnable> work) {
    if (depth == DEEPEST) {
      deferred.addAll(work);
      return;
    }
    depth++;
    try {
      work.forEach(Runnable::run);
      while (!deferred.isEmpty()) {
        deferred.remove().run();
      }
    } finally {
      depth--;
    }
  }
}
