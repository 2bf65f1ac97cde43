package dev.agentresilience.agent;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Effect;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ToolInterruptedException;
import dev.agentresilience.approval.ApprovedInput;
import dev.agentresilience.approval.DeniedWithNoteException;
import dev.agentresilience.call.context.CallerContexts;
import dev.agentresilience.call.context.FailureListener.FailedCall;
import dev.agentresilience.call.context.ModelToolCallContext;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.failure.Disposition;
import dev.agentresilience.journal.Place;
import dev.agentresilience.run.Run;
import dev.agentresilience.tool.MistakesException;
import dev.agentresilience.tool.listed.InputSchema;
import dev.agentresilience.tool.listed.JsonArguments;
import dev.agentresilience.tool.listed.ModelTools;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** One tool call of a model, from the checks before it to what the model is told. */
final class ToolStep<R> {
  /** The manual gives this name, and applications set its level. */
  private static final Log log = LogFactory.getLog("dev.agentresilience.tool.ModelTools");

  /**
   * Approved arguments lead to others only where the tool has changed since they were asked for.
   */
  private static final int MOST_REPEATS = 3;

  private final ModelTools tools;
  private final Conversation conversation;
  private final ModelToolCall<R> call;
  private final Run run;
  private final @Nullable Place place;

  /** Null for a tool that has no guard of its own. */
  private final @Nullable ToolSpec spec;

  private final ToolFailures failures;
  private final @Nullable RuntimeException endedBefore;
  private final int failuresBefore;
  private volatile boolean isInvoked;

  /** The place is that of what the tool does; null outside a durable run. */
  ToolStep(Conversation conversation, ModelToolCall<R> call, @Nullable Place place) {
    this.place = place;
    this.conversation = conversation;
    this.call = call;
    tools = conversation.tools;
    run = conversation.run;
    // A name that was not offered may still be that of another conversation's tool.
    spec = call instanceof UnknownToolCall ? null : tools.specOf(call.name);
    failures = new ToolFailures(conversation);
    endedBefore = conversation.ending();
    failuresBefore = run.hasFailures() ? run.failuresOf(key()) : 0;
  }

  CompletableFuture<ToolReply<R>> start() {
    return start(null, 0);
  }

  private CompletableFuture<ToolReply<R>> start(@Nullable ApprovedInput approved, int repeats) {
    CompletableFuture<R> started;
    try {
      if (approved == null) {
        check();
      }
      started = invoke(approved);
    } catch (Error fatal) {
      throw fatal;
    } catch (Throwable thrown) {
      if (thrown instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      return repeatOr(repeats, () -> failed(thrown));
    }
    return started
        .handle(
            (result, thrown) ->
                repeatOr(
                    repeats,
                    () -> thrown == null ? returned(result) : failed(Causes.unwrap(thrown))))
        .thenCompose(Function.identity());
  }

  /** Approved arguments go in as the model's did, so that method security sees them too. */
  private CompletableFuture<ToolReply<R>> repeatOr(int repeats, Supplier<ToolReply<R>> reply) {
    ModelToolCallContext made = failures.modelCall();
    ApprovedInput approved = made == null ? null : made.instead();
    return approved == null || waitsBehind() != null || repeats == MOST_REPEATS
        ? completedFuture(reply.get())
        : conversation.resume(() -> start(approved, repeats + 1));
  }

  /** The request that has ended the conversation, if this call may add one of its own to it. */
  private @Nullable ApprovalRequiredException waitsBehind() {
    return endedBefore instanceof ApprovalRequiredException earlier
            && run.journal() != null
            && spec != null
            && spec.hasApproval()
        ? earlier
        : null;
  }

  /** Throws if the run refuses the call, or the call is incomplete. */
  private void check() {
    if (endedBefore != null && waitsBehind() == null) {
      throw endedBefore;
    }
    // A tool with a guard is admitted by that.
    RuntimeException rejection =
        spec != null
            ? null
            : run.admitCall(call.name, contexts().now(), failuresBefore > 0 ? key() : null);
    if (rejection != null) {
      throw rejection;
    }
    if (conversation.takeCutOff(call.name, call.input)) {
      throw IncompleteCallException.cutOff();
    }
    String missing = InputSchema.firstMissing(call.schema, call.input);
    if (missing != null) {
      throw IncompleteCallException.lacking(missing);
    }
  }

  private CompletableFuture<R> invoke(@Nullable ApprovedInput approved) throws Throwable {
    isInvoked = true;
    call.inputToUse = approved == null ? call.input : approved.json();
    if (spec != null && (spec.hasEffect() || spec.hasApproval())) {
      failures.begin(
          new ModelToolCallContext(
              spec,
              conversation.context.attempt(),
              call.schema,
              call.inputToUse,
              JsonArguments::hashOf,
              approved == null ? null : approved.approvalId(),
              waitsBehind()));
    }
    CurrentContext.Binding replaced = contexts().propagate().with(failures).at(place).bind();
    try {
      return tools.isListed(call.name) && !call.isGuardedInside()
          ? completedFuture(invokeUnderGuard())
          : call.start();
    } finally {
      CurrentContext.bind(replaced);
    }
  }

  /** The guard knows only text, so the library's own result is kept for a call that is new. */
  private R invokeUnderGuard() throws Throwable {
    AtomicReference<Map.@Nullable Entry<String, R>> fresh = new AtomicReference<>();
    String text =
        tools.call(
            call.name,
            call.schema,
            call.inputToUse,
            () -> {
              R result = call.invoke();
              String stored = call.textOf(result);
              fresh.set(Map.entry(stored, result));
              return stored;
            });
    Map.Entry<String, R> kept = fresh.get();
    return kept != null && kept.getKey().equals(text)
        ? kept.getValue()
        : call.resultOf(requireNonNullElse(text, ""));
  }

  private ToolReply<R> returned(R result) {
    FailedCall last = failures.last();
    Throwable hidden =
        call.failureBehind(result, last == null || last.returned() ? null : last.failure());
    if (hidden != null) {
      RuntimeException ending = endAfter(hidden);
      return new ToolReply<>(null, hidden, messageFor(hidden), ending);
    }
    if (endedBefore != null) {
      return reply(endedBefore, endedBefore);
    }
    boolean isOwn = last != null && spec != null && last.spec().name().equals(spec.name());
    Throwable errorResponse = last != null && isOwn && last.returned() ? last.failure() : null;
    RuntimeException ending =
        end(errorResponse != null && endsAttempt(errorResponse) ? unchecked(errorResponse) : null);
    if (ending != null) {
      return reply(ending, ending);
    }
    ResultNote note = ResultNote.of(call.input, failures.modelCall());
    return new ToolReply<>(note == null ? result : call.withNote(result, note), null, null, null);
  }

  private ToolReply<R> failed(Throwable thrown) {
    return reply(thrown, endAfter(call.unwrap(thrown)));
  }

  /** Ends the conversation if the failure calls for it. Null if the model is told and goes on. */
  private @Nullable RuntimeException endAfter(Throwable failure) {
    if (endedBefore != null) {
      // Whatever else is wrong with a call that only asks will show when its turn comes.
      ModelToolCallContext made = failures.modelCall();
      boolean isDecided = made == null || made.instead() != null;
      if (!isDecided && Disposition.decisiveIn(failure) instanceof ApprovalRequiredException own) {
        conversation.end(own);
      }
      return endedBefore;
    }
    if (failure instanceof MistakesException mistakes) {
      return end(mistakes);
    }
    Disposition disposition = Disposition.of(failure);
    if (disposition == Disposition.STOP_RUN
        || (disposition == Disposition.APPROVAL && run.journal() != null)
        || endsAttempt(failure)) {
      return end(requireNonNullElse(Disposition.decisiveIn(failure), unchecked(failure)));
    }
    if (Thread.currentThread().isInterrupted()) {
      return end(
          new ToolInterruptedException("The caller of tool " + call.name + " was interrupted"));
    }
    // Asking for approval is no failure: the same call must pass once it is approved.
    if (disposition != Disposition.APPROVAL) {
      countFailure(failure);
    }
    return end(conversation.limits.endingAfter(call.name, failure, run.isTooOften(failuresBefore)));
  }

  /** This also counts what no guard gets, such as arguments that do not fit the method. */
  private void countFailure(Throwable failure) {
    Run.CallKey key = key();
    boolean isCountedByGuard =
        failures.sourceOf(failure) != null && run.failuresOf(key) > failuresBefore;
    if (!isCountedByGuard) {
      run.countFailure(key);
    }
  }

  /** What has ended a conversation inside the tool ends this one too. */
  private @Nullable RuntimeException end(@Nullable RuntimeException own) {
    RuntimeException failure = own != null ? own : UnfinishedConversation.inside(run, failures);
    return failure == null ? null : conversation.end(failure);
  }

  /**
   * Whether a task must get the failure instead of the model, which could only apologise and leave
   * the work undone.
   */
  private boolean endsAttempt(Throwable failure) {
    if (run.task() == null) {
      return false;
    }
    FailedCall source = failures.sourceOf(failure);
    ToolSpec failed = source != null ? source.spec() : spec;
    boolean isNeeded = failed == null || !failed.optional();
    return switch (Disposition.of(failure)) {
      case UNKNOWN_OUTCOME, STOP_RUN, APPROVAL -> true;
      case WAIT, NO_CAPACITY -> isNeeded;
      // A mistake in the task's code, which no other arguments would mend.
      case NEVER -> Disposition.isRejection(failure, RejectionReason.IN_TRANSACTION);
      // A tool with no guard is never retried, since nobody has said that a repeat is harmless.
      case TOOLS_OWN -> source != null && source.mayPass() && isNeeded;
    };
  }

  /**
   * Whether the tool may have done something before this failure, of which no guard has a record.
   */
  private boolean mayHaveActedBefore(Throwable failure) {
    if (spec == null) {
      return isInvoked;
    }
    FailedCall source = failures.sourceOf(failure);
    return spec.effect() == Effect.NONE && source != null && source.calledAnEffect();
  }

  private static RuntimeException unchecked(Throwable failure) {
    return failure instanceof RuntimeException own
        ? own
        : new UndeclaredThrowableException(failure);
  }

  private ToolReply<R> reply(Throwable thrown, @Nullable RuntimeException ending) {
    String message = call.needsMessage(thrown, ending != null) ? messageFor(thrown) : null;
    return new ToolReply<>(null, thrown, message, ending);
  }

  /** What a person wrote is added last, so that it stays out of the log. */
  private String messageFor(Throwable thrown) {
    String note =
        Disposition.decisiveIn(call.unwrap(thrown)) instanceof DeniedWithNoteException denied
            ? " Their note: " + denied.note()
            : "";
    return describe(thrown) + note + ResultNote.afterFailure(call.input, failures.modelCall());
  }

  private String describe(Throwable thrown) {
    Throwable failure = call.unwrap(thrown);
    if (call.isBadArguments(thrown)) {
      return logged(ModelErrorMessage.ofBadArguments(call.name), failure);
    }
    String applications = call.applicationsMessageIn(failure);
    if (applications != null) {
      return applications;
    }
    if (endedBefore != null) {
      return ModelErrorMessage.ofLeftOut(call.name);
    }
    String refusal = ModelErrorMessage.refusalIn(failure);
    if (refusal != null) {
      // The text is the application's, and may quote arguments.
      log.debug("Told the model that tool " + call.name + " refuses", failure);
      return refusal;
    }
    return logged(
        ModelErrorMessage.of(
            call.name,
            failure,
            tools.verdictOn(call.name, failure),
            tools.rules().statusIn(failure),
            mayHaveActedBefore(failure)),
        failure);
  }

  /** No caller sees the failure. It may quote arguments, so its text shows only at DEBUG. */
  private static String logged(String message, Throwable failure) {
    StackTraceElement[] trace = failure.getStackTrace();
    log.warn(
        "Told the model \"%s\" for %s%s"
            .formatted(
                message, failure.getClass().getName(), trace.length == 0 ? "" : " at " + trace[0]));
    log.debug("The failure behind it", failure);
    return message;
  }

  private Run.CallKey key() {
    return conversation.keyOf(call.name, call.input);
  }

  private CallerContexts contexts() {
    return conversation.context.contexts();
  }
}
