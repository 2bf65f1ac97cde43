package dev.agentresilience.call.context;

import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.journal.Place;
import dev.agentresilience.run.Run;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A context on its way to another thread, or bound there. */
public sealed class PropagatedContext implements CallerContext {
  private final CallerContexts contexts;
  private final @Nullable Run run;
  private final @Nullable EnclosingAttempt attempt;

  /** The tenant where the context came from, or that the bean failed there. */
  final @Nullable String tenant;

  /** What the application's bean said on this thread when the context arrived. */
  final @Nullable String threadsOwnTenant;

  public PropagatedContext(
      CallerContexts contexts,
      @Nullable Run run,
      @Nullable EnclosingAttempt attempt,
      @Nullable String tenant,
      @Nullable String threadsOwnTenant) {
    this.contexts = contexts;
    this.run = run;
    this.attempt = attempt;
    this.tenant = tenant;
    this.threadsOwnTenant = threadsOwnTenant;
  }

  /** Takes this thread's context, which may be none, together with its tenant. */
  public static PropagatedContext from(CallerContexts contexts, @Nullable CallerContext context) {
    return new PropagatedContext(
            contexts,
            context == null ? null : context.run(),
            context == null ? null : context.attempt(),
            contexts.tenants().find(context),
            null)
        .with(listenerOf(context), context == null ? null : context.place());
  }

  public static @Nullable FailureListener listenerOf(@Nullable CallerContext context) {
    PropagatedContext carried = context == null ? null : context.propagated();
    return carried == null ? null : carried.listener();
  }

  public PropagatedContext with(@Nullable FailureListener listener) {
    return with(listener, place());
  }

  public PropagatedContext at(@Nullable Place place) {
    return with(listener(), place);
  }

  private PropagatedContext with(@Nullable FailureListener listener, @Nullable Place place) {
    return listener == null && place == null ? this : new Nested(this, listener, place);
  }

  @Override
  public @Nullable Place place() {
    return null;
  }

  /** The conversation, or the model's tool call in one, that the work is part of. */
  public @Nullable FailureListener listener() {
    return null;
  }

  PropagatedContext within(EnclosingAttempt running) {
    return new PropagatedContext(contexts, running.run(), running, tenant, null)
        .with(listener(), running.place());
  }

  /** Binds it to this thread, and returns what the caller must restore. */
  public CurrentContext.@Nullable Binding bind() {
    return CurrentContext.bind(
        new PropagatedContext(contexts, run, attempt, tenant, contexts.tenants().ofThread())
            .with(listener(), place()));
  }

  @Override
  public CallerContexts contexts() {
    return contexts;
  }

  /** The one that a Reactor context carries, which is asked by key so that Reactor is optional. */
  public static @Nullable PropagatedContext in(Function<Object, @Nullable Object> reactorContext) {
    return reactorContext.apply(CallerContextAccessor.KEY)
            instanceof CallerContextAccessor.Captured captured
        ? captured.context()
        : null;
  }

  /** The entry under which a Reactor context carries it. */
  public Map<Object, Object> asReactorContext() {
    return Map.of(CallerContextAccessor.KEY, new CallerContextAccessor.Captured(this, null));
  }

  /** The tenant where it came from. */
  public @Nullable String tenant() {
    return Tenants.known(tenant);
  }

  @Override
  public @Nullable Run run() {
    return run;
  }

  /** Work that outlives the attempt that started it is no longer bound by that attempt. */
  @Override
  public @Nullable EnclosingAttempt attempt() {
    return attempt == null || attempt.endedInTime() ? null : attempt;
  }

  @Override
  public PropagatedContext propagated() {
    return this;
  }

  /** A class of its own, so that the contexts of other calls are no larger for it. */
  private static final class Nested extends PropagatedContext {
    private final @Nullable FailureListener listener;
    private final @Nullable Place place;

    Nested(PropagatedContext context, @Nullable FailureListener listener, @Nullable Place place) {
      super(
          context.contexts, context.run, context.attempt, context.tenant, context.threadsOwnTenant);
      this.listener = listener;
      this.place = place;
    }

    @Override
    public @Nullable FailureListener listener() {
      return listener;
    }

    @Override
    public @Nullable Place place() {
      return place;
    }
  }
}
