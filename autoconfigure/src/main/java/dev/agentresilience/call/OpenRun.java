package dev.agentresilience.call;

import dev.agentresilience.AgentRun;
import dev.agentresilience.context.Current;
import dev.agentresilience.run.Run;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** A run that the application has opened on a thread. */
final class OpenRun implements AgentRun, Frame {
  private final Engine engine;
  private final String id;
  private final Run run;
  private final @Nullable Frame outer;
  private final Current.@Nullable Binding replaced;
  private final @Nullable String scopeAtOpening;
  private volatile boolean closed;

  private OpenRun(Engine engine, String id) {
    this.engine = engine;
    this.id = id;
    outer = Frame.current(engine);
    replaced = Current.get();
    run = new Run(id, engine.runSettings, engine.time.nanos(), outer == null ? null : outer.run());
    scopeAtOpening = engine.scopes.current(outer);
    run.recordIn(engine.recentRuns().open(id, scopeAtOpening));
  }

  static OpenRun open(Engine engine, String id) {
    OpenRun opened = new OpenRun(engine, id);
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
  public String id() {
    return id;
  }

  @Override
  public <T extends @Nullable Object> Callable<T> wrap(Callable<T> work) {
    Frame here = Frame.current(engine);
    String scope = engine.scopes.current(here);
    CallContext context =
        CallContext.capture(
            new CarriedFrame(
                engine,
                run,
                here == null ? null : here.attempt(),
                scope != null ? scope : scopeAtOpening,
                null));
    return () -> {
      try (CallContext.Entered ignored = context.enter()) {
        return work.call();
      }
    };
  }

  @Override
  public void close() {
    closed = true;
    skipClosed();
  }

  @Override
  public Engine engine() {
    return engine;
  }

  @Override
  public Run run() {
    return run;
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
