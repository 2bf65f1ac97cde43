package dev.agentresilience.call;

import dev.agentresilience.context.Current;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;

/** The caller's frame and Micrometer's thread-locals, taken along to other threads. */
record CallContext(CarriedFrame frame, ContextSnapshot threadLocals) {
  /** A pooled thread's own values must not show where the caller had none. */
  private static final ContextSnapshotFactory SNAPSHOTS =
      ContextSnapshotFactory.builder()
          .captureKeyPredicate(CallContext::isNotTheFrame)
          .clearMissing(true)
          .build();

  /** Takes this thread's values, and over them those of any Reactor context. */
  static CallContext capture(CarriedFrame frame, Object... contexts) {
    return new CallContext(frame, SNAPSHOTS.captureAll(contexts));
  }

  CallContext within(Attempt attempt) {
    return new CallContext(frame.within(attempt), threadLocals);
  }

  Entered enter() {
    ContextSnapshot.Scope locals = threadLocals.setThreadLocals(CallContext::isNotTheFrame);
    Current.Binding replaced = frame.bind();
    return () -> {
      Current.bind(replaced);
      locals.close();
    };
  }

  private static boolean isNotTheFrame(Object key) {
    return !FrameAccessor.KEY.equals(key);
  }

  /** Puts back what the thread had. */
  interface Entered extends AutoCloseable {
    @Override
    void close();
  }
}
