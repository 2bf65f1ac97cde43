package dev.agentresilience.call.stage;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.RejectionReason;
import dev.agentresilience.call.Await;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.effect.UndoNote;
import dev.agentresilience.journal.LeftBehind;
import dev.agentresilience.journal.RecordedCall;
import dev.agentresilience.value.UnfitValueException;
import java.util.concurrent.TimeUnit;

/**
 * In a durable run, records an effect before it can happen, or stops the run where a changed
 * question could have it happen twice. No replayed effect gets this far.
 */
public final class JournalEffectStage implements CallStage {

  /** Nothing tells a changed question from one whose thread is late, except that it never comes. */
  private static final long WAIT_FOR_LATE_THREAD_NANOS = TimeUnit.SECONDS.toNanos(10);

  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  @Override
  public Step enter(Call call) {
    if (!(call.place() instanceof RecordedCall effect)) {
      return call.proceed();
    }
    long until = call.now() + Math.min(WAIT_FOR_LATE_THREAD_NANOS, call.nanosLeft() / 2);
    return check(call, effect, until);
  }

  private static Step check(Call call, RecordedCall effect, long until) {
    String id = requireNonNull(call.effect().id());
    return Await.store(
        effect.leftBehindBy(id),
        (found, failure) -> {
          if (failure != null) {
            return JournalStage.reject(call, failure);
          }
          LeftBehind left = requireNonNull(found).orElse(null);
          if (left == null) {
            return record(call, effect, id);
          }
          if (left.mayBeLate() && call.now() < until) {
            return call.sleep(
                "the run's other conversations",
                POLL_NANOS,
                () -> check(call, effect, until),
                () -> call.effect().reject(call, Rejections.stopped(call, call.isStopped())));
          }
          return call.effect()
              .reject(
                  call, Rejections.of(call, RejectionReason.QUESTION_CHANGED, left.explanation()));
        });
  }

  private static Step record(Call call, RecordedCall effect, String id) {
    String forUndo;
    try {
      forUndo =
          call.invocation().hasUndo() && effect.undoing() == null
              ? new UndoNote(
                      requireNonNull(call.effect().summary()), call.invocation().argumentsToUndo())
                  .json()
              : null;
    } catch (UnfitValueException unfit) {
      RejectionReason reason =
          unfit instanceof UnfitValueException.TooLarge
              ? RejectionReason.TOO_LARGE
              : RejectionReason.NO_KEY;
      String why = "an argument cannot be stored for its undo: it " + unfit.getMessage();
      return call.effect().reject(call, Rejections.of(call, reason, why));
    }
    return Await.store(
        effect.beforeEffect(id, forUndo),
        (begun, refused) -> refused == null ? call.proceed() : JournalStage.reject(call, refused));
  }
}
