package dev.agentresilience.call;

import dev.agentresilience.context.Current;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ThreadLocalAccessor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Lets Micrometer's context propagation carry the run, the attempt and the tenant. */
final class FrameAccessor implements ThreadLocalAccessor<FrameAccessor.Captured> {
  static final String KEY = "agent.resilience.frame";

  private static final AtomicBoolean registered = new AtomicBoolean();

  /**
   * A frame as it stands in a snapshot or a Reactor context.
   *
   * @param original what to bind again on the thread that it was taken from
   */
  record Captured(CarriedFrame frame, Current.@Nullable Binding original) {}

  static void register() {
    if (registered.compareAndSet(false, true)) {
      ContextRegistry.getInstance().registerThreadLocalAccessor(new FrameAccessor());
    }
  }

  @Override
  public Object key() {
    return KEY;
  }

  @Override
  public @Nullable Captured getValue() {
    return OpenRun.skipClosed() instanceof Frame frame
        ? new Captured(CarriedFrame.from(frame.engine(), frame), frame)
        : null;
  }

  @Override
  public void setValue(Captured captured) {
    captured.frame().bind();
  }

  @Override
  public void setValue() {
    Current.bind(null);
  }

  @Override
  public void restore(Captured previous) {
    Current.bind(previous.original());
  }
}
