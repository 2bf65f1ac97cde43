package dev.agentresilience.tool;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.Objects.requireNonNull;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ResultUnavailableException;
import dev.agentresilience.RunStep.Kind;
import dev.agentresilience.RunStep.Outcome;
import dev.agentresilience.call.context.CallerContexts;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.call.effect.UndoNote;
import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.effect.ClaimStatus;
import dev.agentresilience.effect.EffectUndo;
import dev.agentresilience.effect.EffectUndo.Seen;
import dev.agentresilience.effect.HeldEffects;
import dev.agentresilience.effect.UnfitResultException;
import dev.agentresilience.effect.arguments.ToolKey;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.journal.Journal;
import dev.agentresilience.journal.StepContents;
import dev.agentresilience.journal.StepRecord;
import dev.agentresilience.journal.UndoJournal;
import dev.agentresilience.journal.UndoJournal.Target;
import dev.agentresilience.run.Run;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.value.UnfitValueException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Undoes one durable run's effects, newest first. It blocks, and is safe to repeat. */
final class RunUndo {

  private static final Log log = LogFactory.getLog(RunUndo.class);

  private final Engine engine;
  private final UndoableTools tools;
  private final Run run;
  private final Journal journal;
  private final UndoJournal changes;

  RunUndo(Engine engine, UndoableTools tools, Run run) {
    this.engine = engine;
    this.tools = tools;
    this.run = run;
    journal = requireNonNull(run.journal());
    changes = new UndoJournal(journal);
  }

  void undoAll() {
    try {
      List<StepRecord> steps = await(journal.steps());
      for (int at = steps.size() - 1; at >= 0; at--) {
        StepRecord step = steps.get(at);
        boolean isClosed = step.outcome() == Outcome.UNDONE || step.outcome() == Outcome.NO_UNDO;
        if (step.kind() == Kind.EFFECT && !isClosed && Target.in(step.path()) == null) {
          undo(step);
        }
      }
      // Another conversation may have been told of an effect by a replay, which leaves no step.
      if (await(journal.steps()).stream().anyMatch(step -> step.outcome() == Outcome.UNDONE)) {
        await(journal.askAfresh());
      }
    } catch (StoreUnavailableException outage) {
      throw new CallRejectedException(
          RejectionReason.STORE_UNAVAILABLE,
          "The undo has stopped. " + outage.getMessage(),
          null,
          outage);
    }
  }

  private void undo(StepRecord step) {
    String id = requireNonNull(step.effectId());
    String content = StepContents.unpack(step);
    UndoNote note = content == null ? null : UndoNote.read(content);
    EffectUndo record =
        engine.effects().undoOf(step.name(), id).heldFor(HeldEffects.holderOf(run.task()));
    Seen seen = await(record.read());
    if (note != null && !seen.exists() && step.outcome() == Outcome.SUCCEEDED) {
      if (closeIfUndoHasExpired(step, new Target(step.name(), id, note.effect().generation()))) {
        return;
      }
      await(record.restore(step.name(), note.effect(), journal.origin()));
      seen = await(record.read());
    }
    if (note != null && mayHaveHappened(step) && seen.generation() > note.effect().generation()) {
      finish(step, record, note);
    } else if (isOfThisRun(step, seen)) {
      requireSettled(seen.status(), step.name(), id);
      boolean isApplied =
          seen.exists()
              ? seen.status() == ClaimStatus.APPLIED
              : step.outcome() == Outcome.SUCCEEDED;
      if (isApplied && note == null) {
        await(changes.close(step, Outcome.NO_UNDO));
      } else if (isApplied && note != null) {
        await(changes.discardResultsAround(step));
        if (!note.byFallback() || !hasUndoneEffectInside(id)) {
          callUndo(step, record, note, seen.result());
        }
        finish(step, record, note);
      }
    }
  }

  private static boolean mayHaveHappened(StepRecord step) {
    return step.outcome() != Outcome.FAILED && step.outcome() != Outcome.NEEDS_APPROVAL;
  }

  /** Only the record knows whether another run has taken over what this one had begun. */
  private boolean isOfThisRun(StepRecord step, Seen seen) {
    return seen.origin() == null ? mayHaveHappened(step) : journal.origin().equals(seen.origin());
  }

  /** An undo that was cut short so long ago that its record may be gone is not made again. */
  private boolean closeIfUndoHasExpired(StepRecord step, Target target) {
    for (StepRecord undo : await(journal.steps())) {
      if (undo.kind() == Kind.UNDO
          && target.equals(Target.in(undo.path()))
          && mayHaveHappened(undo)) {
        if (undo.outcome() != Outcome.SUCCEEDED) {
          log.warn(
              "It is no longer known whether tool %s was undone: outcome=%s"
                  .formatted(step.name(), target.effectId()));
        }
        await(changes.discardResultsAround(step));
        await(changes.askAfresh(step));
        await(
            changes.close(
                step, undo.outcome() == Outcome.SUCCEEDED ? Outcome.UNDONE : Outcome.UNKNOWN));
        return true;
      }
    }
    return false;
  }

  /** Then the fallback was a tool, whose own undo has done all that there is to do. */
  private boolean hasUndoneEffectInside(String id) {
    return await(journal.steps()).stream()
        .anyMatch(step -> step.outcome() == Outcome.UNDONE && UndoJournal.isInside(step, id));
  }

  /** The step comes last, so that after a crash all of this is done again. */
  private void finish(StepRecord step, EffectUndo record, UndoNote note) {
    await(changes.askAfresh(step));
    await(record.finish(note.effect().generation()));
    await(changes.close(step, Outcome.UNDONE));
  }

  private void callUndo(
      StepRecord step, EffectUndo record, UndoNote note, @Nullable String result) {
    String id = requireNonNull(step.effectId());
    UndoableTools.Tool tool = tools.get(step.name());
    @Nullable Object[] arguments = argumentsOf(step, tool.method(), note, result);
    CallerContexts contexts = engine.contexts();
    String tenant = note.effect().scope();
    boolean isOtherTenant = !Objects.equals(tenant, contexts.tenant());
    CurrentContext.Binding replaced =
        new PropagatedContext(contexts, contexts.runs().openForUndo(run), null, tenant, null)
            .at(changes.placeOf(new Target(step.name(), id, note.effect().generation())))
            .bind();
    try (AutoCloseable ignored = isOtherTenant ? contexts.tenants().open(tenant) : null) {
      Object bean = tools.beanOf(step.name());
      Invocation call = () -> tool.method().invoke(bean, arguments);
      if (tool.guard() == null) {
        call.run();
      } else {
        tool.guard()
            .call(withKey(call, note.effect().key() + " " + Digests.id(id, journal.origin())));
      }
    } catch (ResultUnavailableException ofAnEarlierUndo) {
      log.debug("The result of an undo is not needed", ofAnEarlierUndo);
    } catch (Throwable failure) {
      ReflectionUtils.rethrowRuntimeException(failure);
    } finally {
      CurrentContext.bind(replaced);
    }
    requireUndone(step.name(), record, note);
  }

  /** The undo's record decides, since a call also returns an error response. */
  private void requireUndone(String tool, EffectUndo record, UndoNote note) {
    Seen seen = await(record.read());
    if (seen.generation() > note.effect().generation()) {
      return;
    }
    String undo = seen.undo();
    ClaimStatus status =
        undo == null
            ? ClaimStatus.FREE
            : await(engine.effects().undoOf(tool, undo).read()).status();
    if (undo != null) {
      requireSettled(status, tool + "'s undo", undo);
    }
    if (status != ClaimStatus.APPLIED) {
      throw new IllegalStateException(
          "The undo of tool " + tool + " has returned an error response");
    }
  }

  private static void requireSettled(ClaimStatus status, String tool, String id) {
    if (status == ClaimStatus.BUSY) {
      throw new CallRejectedException(
          RejectionReason.IN_PROGRESS,
          "The undo has stopped: a call of tool " + tool + " is running",
          null,
          null);
    }
    if (status == ClaimStatus.UNKNOWN || status == ClaimStatus.UNREADABLE) {
      throw new OutcomeUnknownException(
          "The undo has stopped: tool " + tool + " may or may not have had its effect", id, null);
    }
  }

  private @Nullable Object[] argumentsOf(
      StepRecord step, UndoMethod method, UndoNote note, @Nullable String result) {
    try {
      @Nullable Object[] arguments = method.read(note.arguments(), engine.values());
      if (method.takesResult()) {
        arguments[arguments.length - 1] = engine.effects().resultOf(step.name(), result);
      }
      return arguments;
    } catch (UnfitValueException unfit) {
      throw new IllegalStateException(
          "The stored arguments no longer fit the undo of tool %s: it %s"
              .formatted(step.name(), unfit.getMessage()));
    } catch (UnfitResultException unfit) {
      String id = requireNonNull(step.effectId());
      throw new ResultUnavailableException(
          "The undo of tool %s needs a result that is not available. To supply it, mark outcome %s as applied"
              .formatted(step.name(), id),
          id,
          unfit);
    }
  }

  private static Invocation withKey(Invocation body, String key) {
    return new Invocation() {
      @Override
      public @Nullable Object run() throws Throwable {
        return body.run();
      }

      @Override
      public ToolKey key(@Nullable String run, @Nullable String scope) {
        return new ToolKey(key, Map.of());
      }
    };
  }
}
