package dev.agentresilience.call;

import dev.agentresilience.context.Current;
import dev.agentresilience.run.Run;
import org.jspecify.annotations.Nullable;

/** A frame on its way to another thread, or bound there. */
sealed class CarriedFrame implements Frame {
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
            null)
        .in(requestOf(frame));
  }

  static @Nullable RequestedCall requestOf(@Nullable Frame frame) {
    CarriedFrame carried = frame == null ? null : frame.carried();
    return carried == null ? null : carried.request();
  }

  CarriedFrame in(@Nullable RequestedCall request) {
    return request == null ? this : new InRequest(this, request);
  }

  /** The model's tool call that the work is part of. */
  @Nullable RequestedCall request() {
    return null;
  }

  CarriedFrame within(Attempt running) {
    return new CarriedFrame(engine, running.run(), running, scope, null).in(request());
  }

  /** Binds it to this thread, and returns what the caller must bind again. */
  Current.@Nullable Binding bind() {
    return Current.bind(
        new CarriedFrame(engine, run, attempt, scope, engine.scopes.ofThread()).in(request()));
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

  /** A class of its own, so that the frames of other calls are no larger for it. */
  private static final class InRequest extends CarriedFrame {
    private final RequestedCall request;

    InRequest(CarriedFrame frame, RequestedCall request) {
      super(frame.engine, frame.run, frame.attempt, frame.scope, frame.threadsOwnScope);
      this.request = request;
    }

    @Override
    RequestedCall request() {
      return request;
    }
  }
}
