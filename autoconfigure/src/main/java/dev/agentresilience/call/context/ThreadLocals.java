package dev.agentresilience.call.context;

import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import io.micrometer.context.ThreadLocalAccessor;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/**
 * A thread's MDC and the thread-locals that are registered with Micrometer. The MDC is copied here
 * because registering its accessor would change all of the application's own propagation.
 */
public record ThreadLocals(@Nullable Map<String, String> mdc, ContextSnapshot registered) {
  private static final Log log = LogFactory.getLog(ThreadLocals.class);

  /** A pooled thread's own values must not show where the caller had none. */
  private static final ContextSnapshotFactory SNAPSHOTS =
      ContextSnapshotFactory.builder()
          .captureKeyPredicate(key -> !CallerContextAccessor.KEY.equals(key))
          .clearMissing(true)
          .build();

  /** Takes this thread's values, and over them those of any Reactor context. */
  public static ThreadLocals capture(Object... contexts) {
    return new ThreadLocals(MDC.getCopyOfContextMap(), SNAPSHOTS.captureAll(contexts));
  }

  ContextSnapshot.Scope set() {
    return setAllBut(CallerContextAccessor.KEY);
  }

  /** Sets them one by one, so that an accessor that throws leaves none of them on the thread. */
  public ContextSnapshot.Scope setAllBut(Object key) {
    Deque<ContextSnapshot.Scope> scopes = new ArrayDeque<>(4);
    Map<String, String> own = MDC.getCopyOfContextMap();
    setMdc(mdc);
    scopes.push(() -> setMdc(own));
    try {
      for (ThreadLocalAccessor<?> accessor :
          ContextRegistry.getInstance().getThreadLocalAccessors()) {
        if (!CallerContextAccessor.KEY.equals(accessor.key()) && !key.equals(accessor.key())) {
          scopes.push(registered.setThreadLocals(accessor.key()::equals));
        }
      }
    } catch (RuntimeException | Error fault) {
      restore(scopes);
      throw fault;
    }
    return () -> restore(scopes);
  }

  /** The work is done by now, and a fault here must not replace its result. */
  private static void restore(Deque<ContextSnapshot.Scope> scopes) {
    for (ContextSnapshot.Scope scope : scopes) {
      try {
        scope.close();
      } catch (RuntimeException fault) {
        log.warn("A ThreadLocalAccessor could not restore its value", fault);
      }
    }
  }

  private static void setMdc(@Nullable Map<String, String> values) {
    if (values == null) {
      MDC.clear();
    } else {
      MDC.setContextMap(values);
    }
  }
}
