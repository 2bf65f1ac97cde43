package dev.agentresilience.call;

import dev.agentresilience.context.Current;
import io.micrometer.context.ContextSnapshot;

/** The caller's frame and thread-locals, taken along to other threads. */
record CallContext(CarriedFrame frame, ThreadLocals threadLocals) {
  /** Takes this thread's values, and over them those of any Reactor context. */
  static CallContext capture(CarriedFrame frame, Object... contexts) {
    return new CallContext(frame, ThreadLocals.capture(contexts));
  }

  CallContext within(Attempt attempt) {
    return new CallContext(frame.within(attempt), threadLocals);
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
    Current.Binding replaced = frame.bind();
    return () -> Current.bind(replaced);
  }

  /** Puts back what the thread had. */
  interface Entered extends AutoCloseable {
    @Override
    void close();
  }
}
