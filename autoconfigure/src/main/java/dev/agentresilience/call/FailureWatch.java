package dev.agentresilience.call;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Sees what guarded calls throw while it is open, on any thread. It is for an adapter whose library
 * turns an exception into text before the adapter can catch it.
 */
public final class FailureWatch implements AutoCloseable {
  private static final int MOST_KEPT = 64;

  private final Engine engine;
  private final Deque<Thrown> newestFirst = new ArrayDeque<>(0);

  private record Thrown(String tool, Throwable failure) {}

  private FailureWatch(Engine engine) {
    this.engine = engine;
  }

  public static FailureWatch open(Engine engine) {
    FailureWatch watch = new FailureWatch(engine);
    engine.watches.add(watch);
    return watch;
  }

  static void report(GuardedOperation operation, Object failure) {
    if (failure instanceof Throwable thrown && !operation.engine.watches.isEmpty()) {
      operation.engine.watches.forEach(
          watch -> watch.add(new Thrown(operation.spec.name(), thrown)));
    }
  }

  private synchronized void add(Thrown thrown) {
    newestFirst.addFirst(thrown);
    if (newestFirst.size() > MOST_KEPT) {
      newestFirst.removeLast();
    }
  }

  /** The newest failure that fits, asked by its tool's name. */
  public synchronized @Nullable Throwable find(BiPredicate<String, Throwable> fits) {
    return newestFirst.stream()
        .filter(thrown -> fits.test(thrown.tool(), thrown.failure()))
        .map(Thrown::failure)
        .findFirst()
        .orElse(null);
  }

  @Override
  public void close() {
    engine.watches.remove(this);
  }
}
