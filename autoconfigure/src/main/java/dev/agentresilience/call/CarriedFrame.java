package dev.agentresilience.call;

import dev.agentresilience.context.Current;
import dev.agentresilience.run.Run;
import org.jspecify.annotations.Nullable;

/** A frame on its way to another thread, or bound there. */
final class CarriedFrame implements Frame {
  private final Engine engine;
  private final @Nullable Run run;
  private final @Nullable Attempt attempt;

  /** The tenant where the frame came from. */
  final @Nullable String scope;

  /** What the application's bean said on this thread when the frame arrived. */
  final @Nullable String threadsOwnScope;

  CarriedFrame(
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
  static CarriedFrame from(Engine engine, @Nullable Frame frame) {
    return new CarriedFrame(
        engine,
        frame == null ? null : frame.run(),
        frame == null ? null : frame.attempt(),
        engine.scopes.current(frame),
        null);
  }

  CarriedFrame within(Attempt running) {
    return new CarriedFrame(engine, running.run(), running, scope, null);
  }

  /** Binds it to this thread, and returns what the caller must bind again. */
  Current.@Nullable Binding bind() {
    return Current.bind(new CarriedFrame(engine, run, attempt, scope, engine.scopes.ofThread()));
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
  public CarriedFrame carried() {
    return this;
  }
}
