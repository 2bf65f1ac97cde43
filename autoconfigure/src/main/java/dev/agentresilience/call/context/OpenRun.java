package dev.agentresilience.call.context;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.journal.Journals;
import dev.agentresilience.journal.Place;
import dev.agentresilience.run.Run;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A run that the application has opened on a thread. */
public final class OpenRun extends RunHandle implements CallerContext {
  private final @Nullable CallerContext outer;
  private final CurrentContext.@Nullable Binding replaced;
  private volatile boolean closed;

  private OpenRun(CallerContexts contexts, Run run, @Nullable CallerContext outer) {
    super(contexts, run, run.tenant());
    this.outer = outer;
    replaced = CurrentContext.get();
  }

  public static OpenRun open(CallerContexts contexts, String id) {
    CallerContext outer = contexts.current();
    return open(
        contexts, contexts.runs().open(id, contexts.tenant(), outer == null ? null : outer.run()));
  }

  /** Inside the durable run of that very id, it is that run again. */
  public static OpenRun openDurable(CallerContexts contexts, String id, Journals journals) {
    CallerContext outer = contexts.current();
    Run around = outer == null ? null : outer.run();
    String tenant = contexts.tenant();
    boolean isOpen =
        around != null
            && around.journal() != null
            && id.equals(around.id())
            && Objects.equals(tenant, around.tenant());
    return open(
        contexts,
        isOpen
            ? requireNonNull(around)
            : contexts.runs().openDurable(id, tenant, around, journals.open(tenant, id)));
  }

  public static OpenRun open(CallerContexts contexts, Run run) {
    OpenRun opened = new OpenRun(contexts, run, contexts.current());
    CurrentContext.bind(opened);
    return opened;
  }

  /** Unbinds runs that were closed out of order, or from another thread. */
  static CurrentContext.@Nullable Binding skipClosed() {
    CurrentContext.Binding binding = CurrentContext.get();
    while (binding instanceof OpenRun open && open.closed) {
      binding = open.replaced;
      CurrentContext.restore(binding);
    }
    return binding;
  }

  @Override
  public void close() {
    closed = true;
    skipClosed();
  }

  @Override
  public @Nullable EnclosingAttempt attempt() {
    return outer == null ? null : outer.attempt();
  }

  @Override
  public @Nullable Place place() {
    return outer == null ? null : outer.place();
  }

  @Override
  public @Nullable PropagatedContext propagated() {
    return outer == null ? null : outer.propagated();
  }
}
