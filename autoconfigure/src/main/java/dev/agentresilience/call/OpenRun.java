package dev.agentresilience.call;

import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.run.Run;
import org.jspecify.annotations.Nullable;

/** A run that the application has opened on a thread. */
final class OpenRun extends RunHandle implements CallerContext {
  private final @Nullable CallerContext outer;
  private final CurrentContext.@Nullable Binding replaced;
  private volatile boolean closed;

  private OpenRun(Engine engine, Run run, @Nullable CallerContext outer) {
    super(engine, run, engine.tenants.current(outer));
    this.outer = outer;
    replaced = CurrentContext.get();
    run.recordIn(engine.recentRuns().open(id(), scope()));
  }

  static OpenRun open(Engine engine, String id) {
    CallerContext outer = CallerContext.current(engine);
    return open(
        engine,
        new Run(id, engine.runSettings, engine.time.nanos(), outer == null ? null : outer.run()));
  }

  static OpenRun open(Engine engine, Run run) {
    OpenRun opened = new OpenRun(engine, run, CallerContext.current(engine));
    CurrentContext.bind(opened);
    return opened;
  }

  /** Unbinds runs that were closed out of order, or from another thread. */
  static CurrentContext.@Nullable Binding skipClosed() {
    CurrentContext.Binding binding = CurrentContext.get();
    while (binding instanceof OpenRun open && open.closed) {
      binding = open.replaced;
      CurrentContext.bind(binding);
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
  public @Nullable PropagatedContext carried() {
    return outer == null ? null : outer.carried();
  }
}
