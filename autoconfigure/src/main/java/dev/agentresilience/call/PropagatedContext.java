package dev.agentresilience.call;

import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.run.Run;
import org.jspecify.annotations.Nullable;

/** A frame on its way to another thread, or bound there. */
sealed class PropagatedContext implements CallerContext {
  private final Engine engine;
  private final @Nullable Run run;
  private final @Nullable Attempt attempt;

  /** The tenant where the frame came from. */
  final @Nullable String scope;

  /** What the application's bean said on this thread when the frame arrived. */
  final @Nullable String threadsOwnScope;

  PropagatedContext(
      Engine engine,
      @Nullable Run run,
      @Nullable Attempt attempt,
      @Nullable String scope,
      @Nullable String threadsOwnScope) {
    this.engine = engine;
    this.run = run;
    this.attempt = attempt;
    this.scope = scope;
    this.threadsOwnScope = threadsOwnScope;
  }

  /** Takes this thread's frame, which may be none, together with its tenant. */
  static PropagatedContext from(Engine engine, @Nullable CallerContext context) {
    return new PropagatedContext(
            engine,
            context == null ? null : context.run(),
            context == null ? null : context.attempt(),
            engine.tenants.current(context),
            null)
        .in(requestOf(context));
  }

  static @Nullable ToolRequest requestOf(@Nullable CallerContext context) {
    PropagatedContext carried = context == null ? null : context.carried();
    return carried == null ? null : carried.request();
  }

  PropagatedContext in(@Nullable ToolRequest request) {
    return request == null ? this : new InRequest(this, request);
  }

  /** The model's tool call that the work is part of. */
  @Nullable ToolRequest request() {
    return null;
  }

  PropagatedContext within(Attempt running) {
    return new PropagatedContext(engine, running.run(), running, scope, null).in(request());
  }

  /** Binds it to this thread, and returns what the caller must bind again. */
  CurrentContext.@Nullable Binding bind() {
    return CurrentContext.bind(
        new PropagatedContext(engine, run, attempt, scope, engine.tenants.ofThread())
            .in(request()));
  }

  @Override
  public Engine engine() {
    return engine;
  }

  @Override
  public @Nullable Run run() {
    return run;
  }

  /** Work that outlives the attempt that started it is no longer bound by that attempt. */
  @Override
  public @Nullable Attempt attempt() {
    return attempt == null || attempt.endedInTime() ? null : attempt;
  }

  @Override
  public PropagatedContext carried() {
    return this;
  }

  /** A class of its own, so that the frames of other calls are no larger for it. */
  private static final class InRequest extends PropagatedContext {
    private final ToolRequest request;

    InRequest(PropagatedContext frame, ToolRequest request) {
      super(frame.engine, frame.run, frame.attempt, frame.scope, frame.threadsOwnScope);
      this.request = request;
    }

    @Override
    ToolRequest request() {
      return request;
    }
  }
}
