package dev.agentresilience.agent;

import dev.agentresilience.call.context.FailureListener;
import dev.agentresilience.engine.Engine;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Sees what guarded calls throw while it is open, on any thread. It is for an adapter whose library
 * turns an exception into text before the adapter can catch it.
 */
public final class FailureWatch implements FailureListener, AutoCloseable {
  private static final int MOST_KEPT = 64;

  private final Engine engine;
  private final Deque<Thrown> newestFirst = new ArrayDeque<>(0);

  private record Thrown(String tool, Throwable failure) {}

  private FailureWatch(Engine engine) {
    this.engine = engine;
  }

  public static FailureWatch open(Engine engine) {
    FailureWatch watch = new FailureWatch(engine);
    engine.failureListeners().add(watch);
    return watch;
  }

  @Override
  public void callFailed(FailedCall call) {
    if (!call.returned()) {
      add(new Thrown(call.spec().name(), call.failure()));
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
    engine.failureListeners().remove(this);
  }
}
