package dev.agentresilience.call.context;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.AgentRun;
import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.journal.Place;
import dev.agentresilience.run.Run;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** A run with an id, as the application sees it. Only an {@link OpenRun} can be closed. */
public sealed class RunHandle implements AgentRun permits OpenRun {
  private final CallerContexts contexts;
  private final Run run;
  private final @Nullable String scope;

  RunHandle(CallerContexts contexts, Run run, @Nullable String scope) {
    this.contexts = contexts;
    this.run = run;
    this.scope = scope;
  }

  /** Null unless this thread works in a run that has an id. */
  static @Nullable RunHandle current() {
    if (!(OpenRun.skipClosed() instanceof CallerContext context)) {
      return null;
    }
    Run run = context.run();
    return run == null || run.id() == null
        ? null
        : new RunHandle(context.contexts(), run, context.contexts().tenants().current(context));
  }

  @Override
  public String id() {
    return requireNonNull(run.id());
  }

  @Override
  public @Nullable String scope() {
    return scope;
  }

  @Override
  public <T extends @Nullable Object> Callable<T> wrap(Callable<T> work) {
    CallerContext here = contexts.current();
    String scopeHere = contexts.tenants().current(here);
    CapturedContext context =
        CapturedContext.capture(
            new PropagatedContext(
                    contexts,
                    run,
                    here == null ? null : here.attempt(),
                    scopeHere != null ? scopeHere : scope,
                    null)
                .at(here == null ? null : here.place()));
    return () -> {
      try (CapturedContext.Entered ignored = context.enter()) {
        return work.call();
      }
    };
  }

  @Override
  public <T extends @Nullable Object> T step(String name, Class<T> type, Callable<T> work)
      throws Exception {
    if (!StringUtils.hasText(name)) {
      throw new IllegalArgumentException("A step needs a name, by which the next attempt finds it");
    }
    if (run.journal() == null) {
      return work.call();
    }
    PropagatedContext here = contexts.propagate();
    Place place = requireNonNull(Place.in(run.journal(), here.place()));
    return place.step(
        here.tenant() != null ? here.tenant() : scope,
        name,
        type,
        inside -> {
          CurrentContext.Binding replaced = here.at(inside).bind();
          try {
            return contexts.interceptor().step(name, work);
          } finally {
            CurrentContext.restore(replaced);
          }
        });
  }

  @Override
  public void undo() {
    if (run.journal() == null) {
      AgentRun.super.undo();
    } else {
      contexts.undo(run);
    }
  }

  @Override
  public void close() {}

  public CallerContexts contexts() {
    return contexts;
  }

  public Run run() {
    return run;
  }
}
