package dev.agentresilience.call.context;

import dev.agentresilience.context.CurrentContext;
import io.micrometer.context.ContextSnapshot;

/** The caller's context and thread-locals, taken along to other threads. */
public record CapturedContext(PropagatedContext caller, ThreadLocals threadLocals) {
  /** Takes this thread's values, and over them those of any Reactor context. */
  public static CapturedContext capture(PropagatedContext context, Object... contexts) {
    return new CapturedContext(context, ThreadLocals.capture(contexts));
  }

  public CapturedContext within(EnclosingAttempt attempt) {
    return new CapturedContext(caller.within(attempt), threadLocals);
  }

  public Entered enter() {
    ContextSnapshot.Scope locals = threadLocals.set();
    Entered bound = enterWithoutThreadLocals();
    return () -> {
      bound.close();
      locals.close();
    };
  }

  public Entered enterWithoutThreadLocals() {
    CurrentContext.Binding replaced = caller.bind();
    return () -> CurrentContext.restore(replaced);
  }

  /** Puts back what the thread had. */
  public interface Entered extends AutoCloseable {
    @Override
    void close();
  }
}
