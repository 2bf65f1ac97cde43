package dev.agentresilience.call.context;

import dev.agentresilience.context.CurrentContext;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ThreadLocalAccessor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Lets Micrometer's context propagation carry the run, the attempt and the tenant. */
final class CallerContextAccessor implements ThreadLocalAccessor<CallerContextAccessor.Captured> {
  static final String KEY = "agent.resilience.frame";

  private static final AtomicBoolean registered = new AtomicBoolean();

  /**
   * A context as it stands in a snapshot or a Reactor context.
   *
   * @param original what to bind again on the thread that it was taken from
   */
  record Captured(PropagatedContext context, CurrentContext.@Nullable Binding original) {}

  static void register() {
    if (registered.compareAndSet(false, true)) {
      ContextRegistry.getInstance().registerThreadLocalAccessor(new CallerContextAccessor());
    }
  }

  @Override
  public Object key() {
    return KEY;
  }

  @Override
  public @Nullable Captured getValue() {
    return OpenRun.skipClosed() instanceof CallerContext context
        ? new Captured(PropagatedContext.from(context.contexts(), context), context)
        : null;
  }

  @Override
  public void setValue(Captured captured) {
    captured.context().bind();
  }

  @Override
  public void setValue() {
    CurrentContext.bind(null);
  }

  @Override
  public void restore(Captured previous) {
    CurrentContext.restore(previous.original());
  }
}
