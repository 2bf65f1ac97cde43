package dev.agentresilience.call;

import dev.agentresilience.context.CurrentContext;
import io.micrometer.context.ContextSnapshot;

/** The caller's frame and thread-locals, taken along to other threads. */
record CapturedContext(PropagatedContext frame, ThreadLocals threadLocals) {
  /** Takes this thread's values, and over them those of any Reactor context. */
  static CapturedContext capture(PropagatedContext frame, Object... contexts) {
    return new CapturedContext(frame, ThreadLocals.capture(contexts));
  }

  CapturedContext within(Attempt attempt) {
    return new CapturedContext(frame.within(attempt), threadLocals);
  }

  Entered enter() {
    ContextSnapshot.Scope locals = threadLocals.set();
    Entered bound = enterFrameOnly();
    return () -> {
      bound.close();
      locals.close();
    };
  }

  Entered enterFrameOnly() {
    CurrentContext.Binding replaced = frame.bind();
    return () -> CurrentContext.bind(replaced);
  }

  /** Puts back what the thread had. */
  interface Entered extends AutoCloseable {
    @Override
    void close();
  }
}
