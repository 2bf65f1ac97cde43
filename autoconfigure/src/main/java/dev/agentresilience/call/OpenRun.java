package dev.agentresilience.call;

import dev.agentresilience.context.Current;
import dev.agentresilience.run.Run;
import org.jspecify.annotations.Nullable;

/** A run that the application has opened on a thread. */
final class OpenRun extends RunHandle implements Frame {
  private final @Nullable Frame outer;
  private final Current.@Nullable Binding replaced;
  private volatile boolean closed;

  private OpenRun(Engine engine, Run run, @Nullable Frame outer) {
    super(engine, run, engine.scopes.current(outer));
    this.outer = outer;
    replaced = Current.get();
    run.recordIn(engine.recentRuns().open(id(), scope()));
  }

  static OpenRun open(Engine engine, String id) {
    Frame outer = Frame.current(engine);
    return open(
        engine,
        new Run(id, engine.runSettings, engine.time.nanos(), outer == null ? null : outer.run()));
  }

  static OpenRun open(Engine engine, Run run) {
    OpenRun opened = new OpenRun(engine, run, Frame.current(engine));
    Current.bind(opened);
    return opened;
  }

  /** Unbinds runs that were closed out of order, or from another thread. */
  static Current.@Nullable Binding skipClosed() {
    Current.Binding binding = Current.get();
    while (binding instanceof OpenRun open && open.closed) {
      binding = open.replaced;
      Current.bind(binding);
    }
    return binding;
  }

  @Override
  public void close() {
    closed = true;
    skipClosed();
  }

  @Override
  public @Nullable Attempt attempt() {
    return outer == null ? null : outer.attempt();
  }

  @Override
  public @Nullable CarriedFrame carried() {
    return outer == null ? null : outer.carried();
  }
}
