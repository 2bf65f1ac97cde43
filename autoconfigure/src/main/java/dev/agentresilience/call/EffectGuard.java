package dev.agentresilience.call;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.effect.EffectUndo;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An effect's say inside the retry loop, where a stage around the loop has none. Each method that
 * takes what comes next either goes on with it or finishes the call.
 */
public interface EffectGuard {
  /** For a tool that is safe to repeat. */
  EffectGuard NONE = new EffectGuard() {};

  /** What becomes of a body or a fallback. */
  enum BodyEvent {
    STARTED,
    ENDED,
    /** It has outlived its call and is no longer waited for, but may still have its effect. */
    LOST,
    /** A body that was lost has ended after all. */
    LOST_ONE_ENDED
  }

  /** Starts an admitted body or fallback, or refuses it. */
  default Step beforeBody(Attempt attempt) {
    return attempt.start(Long.MAX_VALUE);
  }

  default void onBody(BodyEvent event) {}

  /**
   * Stores a result that will not reach the effect's exit, such as that of a body that timed out.
   */
  default void succeededLate(@Nullable Object value) {}

  default Step afterBodyFailed(AttemptFailure failure, Supplier<Step> ifSafeToRepeat) {
    return ifSafeToRepeat.get();
  }

  default Step afterFallbackFailed(AttemptFailure failure, Supplier<Step> ifNotApplied) {
    return ifNotApplied.get();
  }

  /** Comes before the fallbacks, and before the last failure is given to the caller. */
  default Step beforeGivingUp(AttemptFailure last, Supplier<Step> ifNotApplied) {
    return ifNotApplied.get();
  }

  /** Finishes a call that a later stage rejects. */
  default Step reject(Call call, CallRejectedException rejection) {
    return call.finish(CallResult.rejected(rejection));
  }

  /** Lets go of the record at once, because the error may have come from the effect's own exit. */
  default void onInternalError() {}

  /** Whether an attempt, of this call or an earlier one, may have had the effect. */
  default boolean isAmbiguous() {
    return false;
  }

  /** What a caller hears who stops waiting for a body that may have its effect. */
  default OutcomeUnknownException unknownOutcome() {
    throw new IllegalStateException("The tool has no effect");
  }

  /** The id of the effect's record; null for a call that has claimed none. */
  default @Nullable String id() {
    return null;
  }

  default @Nullable String idempotencyKey() {
    return null;
  }

  /** What an undo needs of the effect's record, as this call has last seen it. */
  default EffectUndo.@Nullable Summary summary() {
    return null;
  }
}
