package dev.agentresilience.call.stage;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.RunStep.Outcome;
import dev.agentresilience.call.Await;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.effect.UndoNote;
import dev.agentresilience.call.metrics.CallOutcome;
import dev.agentresilience.effect.EffectUndo;
import dev.agentresilience.effect.arguments.ArgumentHash;
import dev.agentresilience.journal.Place;
import dev.agentresilience.journal.RecordedCall;
import dev.agentresilience.journal.UndoJournal;
import java.util.concurrent.CompletableFuture;

/**
 * In a durable run, replays an approved call that has no effect, and records how a call with an
 * effect or an approval ends. It comes before the run's limits, since a replay costs nothing.
 */
public final class JournalStage implements CallStage {

  @Override
  public Step enter(Call call) {
    Place place = call.place();
    if (place == null) {
      return call.proceed();
    }
    if (call.spec().hasEffect()) {
      RecordedCall effect = RecordedCall.ofEffect(place, call.spec().name());
      call.moveTo(effect);
      call.onExit((same, result) -> afterEffect(effect, call, result));
      return call.proceed();
    }
    RecordedCall read = RecordedCall.ofRead(place, call.tenant(), call.spec().name(), hashOf(call));
    call.moveTo(read);
    return Await.store(
        read.recorded(call.spec().resultType()),
        (recorded, failure) -> {
          if (recorded != null && recorded.isPresent()) {
            return call.finish(new CallResult.Value(recorded.get().value(), CallOutcome.REPLAYED));
          }
          call.onExit((same, result) -> afterRead(read, call, result));
          return failure == null ? call.proceed() : reject(call, failure);
        });
  }

  /** Arguments that cannot be compared are refused where approval is asked for. */
  private static String hashOf(Call call) {
    try {
      return ArgumentHash.of(call.invocation().argumentsToApprove());
    } catch (IllegalArgumentException notComparable) {
      return "";
    }
  }

  /** The caller gets its result whatever the store says, since the effect's own record decides. */
  private static Step afterEffect(RecordedCall effect, Call call, CallResult result) {
    String id = call.effect().id();
    if (id == null || (!effect.hasBegun() && result instanceof CallResult.Failed)) {
      return call.finish(result);
    }
    CompletableFuture<?> written =
        effect.hasBegun() ? end(effect, call, result) : effect.replayed(id);
    return Await.store(
        written.thenCompose(ended -> keepResultForUndo(effect, id, call, result)),
        (ended, unreachable) -> call.finish(result));
  }

  /** An undo may come after the effect's own record has expired. */
  private static CompletableFuture<?> keepResultForUndo(
      RecordedCall effect, String id, Call call, CallResult result) {
    EffectUndo.Summary applied = call.invocation().hasUndo() ? call.effect().summary() : null;
    boolean byFallback = result.outcome() == CallOutcome.FALLBACK;
    return applied == null || result instanceof CallResult.Failed
        ? CompletableFuture.completedFuture(false)
        : new UndoJournal(effect.journal())
            .amend(id, note -> UndoNote.read(note).completedBy(applied, byFallback).json());
  }

  private static Step afterRead(RecordedCall read, Call call, CallResult result) {
    if (!read.hasBegun()) {
      read.leaveOut();
      return call.finish(result);
    }
    if (result instanceof CallResult.Value made && !call.spec().style().isStream()) {
      return Await.store(
          read.end(made.value(), call.spec().resultType(), call.attempts()),
          (first, failure) ->
              first == null
                  ? reject(call, requireNonNull(failure))
                  : call.finish(new CallResult.Value(first.value(), made.outcome())));
    }
    return Await.store(end(read, call, result), (ended, unreachable) -> call.finish(result));
  }

  private static CompletableFuture<?> end(RecordedCall step, Call call, CallResult result) {
    if (result instanceof CallResult.Failed failed) {
      step.noteCause(failed.failure().verdict().cause());
    }
    return step.end(outcomeOf(result), call.attempts());
  }

  private static Outcome outcomeOf(CallResult result) {
    if (!(result instanceof CallResult.Failed failed)) {
      return Outcome.SUCCEEDED;
    }
    if (failed.failure().thrown() instanceof ApprovalRequiredException) {
      return Outcome.NEEDS_APPROVAL;
    }
    return failed.effectPossible() ? Outcome.UNKNOWN : Outcome.FAILED;
  }

  /** Ends a call that the journal cannot take. */
  static Step reject(Call call, Throwable failure) {
    return call.effect()
        .reject(
            call,
            failure instanceof CallRejectedException rejection
                    && rejection.reason() != RejectionReason.STORE_UNAVAILABLE
                ? rejection
                : Rejections.storeUnavailable(
                    call, failure instanceof CallRejectedException ? failure.getCause() : failure));
  }
}
