package dev.agentresilience.agent;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ToolInterruptedException;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.call.context.CallerContextAccessor;
import dev.agentresilience.call.context.FailureListener;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.call.context.RunHandle;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.failure.Disposition;
import dev.agentresilience.run.Run;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One question to a model with all the round trips and tool calls that it leads to. */
public final class Conversation {
  /** The AI library parents its own spans, and ours would replace the one of the tool call. */
  private static final String OBSERVATION_KEY = "micrometer.observation";

  private static final ContextSnapshotFactory SNAPSHOTS =
      ContextSnapshotFactory.builder()
          .captureKeyPredicate(Conversation::isCarried)
          .clearMissing(true)
          .build();

  /** The model is told once that it repeats itself. */
  private static final int REPEATS_THAT_END_IT = 2;

  private static final int MOST_ASKED = 1_000;

  private final Engine engine;
  private final Run run;
  private final PropagatedContext frame;
  private final ContextSnapshot threadLocals = SNAPSHOTS.captureAll();
  private final AtomicInteger repeats = new AtomicInteger();
  private final Set<String> asked = ConcurrentHashMap.newKeySet();
  private final AtomicReference<Run.@Nullable FailedCall> cutOff = new AtomicReference<>();
  private volatile @Nullable Thread home;
  private volatile @Nullable RuntimeException ending;
  private volatile boolean seesLimits;

  private Conversation(Engine engine, Run run, @Nullable CallerContext here) {
    this.engine = engine;
    this.run = run;
    run.handToModel();
    frame =
        new PropagatedContext(
                engine.contexts(),
                run,
                here == null ? null : here.attempt(),
                engine.contexts().tenants().current(here),
                null)
            .with(PropagatedContext.listenerOf(here));
  }

  /**
   * Begins one with this thread's tenant and thread-locals.
   *
   * @param named an {@code AgentRun} or a run's id; null for this thread's run, or else one of its
   *     own
   */
  public static Conversation begin(Engine engine, @Nullable Object named) {
    CallerContext here = engine.contexts().current();
    Run open = here == null ? null : here.run();
    if (named instanceof RunHandle given && given.contexts() == engine.contexts()) {
      return new Conversation(engine, given.run(), here);
    }
    String id = named == null ? null : named.toString();
    if (id != null && id.isBlank()) {
      throw new IllegalArgumentException(
          "AgentRun.ID is blank: runs with the same id share their effects");
    }
    if (open != null && (id == null || id.equals(open.id()))) {
      return new Conversation(engine, open, here);
    }
    Run own = engine.contexts().newRun(id, engine.contexts().now(), open);
    if (id != null) {
      own.recordIn(engine.recentRuns().open(id, engine.contexts().tenants().current(here)));
    }
    return new Conversation(engine, own, here);
  }

  /** Begins one with the values of a Reactor context over this thread's. */
  public static Conversation begin(Engine engine, @Nullable Object named, Object reactorContext) {
    try (ContextSnapshot.Scope ignored =
        ContextSnapshotFactory.builder()
            .build()
            .captureFrom(reactorContext)
            .setThreadLocals(key -> !OBSERVATION_KEY.equals(key))) {
      return begin(engine, named);
    }
  }

  /** Whether this thread works in a run of that application. */
  public static boolean isInRun(Engine engine) {
    CallerContext here = engine.contexts().current();
    return here != null && here.run() != null;
  }

  private static boolean isCarried(Object key) {
    return !CallerContextAccessor.KEY.equals(key) && !OBSERVATION_KEY.equals(key);
  }

  /** Null in a run of its own. */
  public @Nullable String runId() {
    return run.id();
  }

  /** Holds a whole blocking conversation on this thread. */
  public <T extends @Nullable Object> T hold(Supplier<T> work) {
    CurrentContext.Binding replaced = frame.bind();
    home = Thread.currentThread();
    try {
      return work.get();
    } finally {
      home = null;
      CurrentContext.bind(replaced);
    }
  }

  /** Does one part of it on whichever thread the AI library has chosen. */
  public <T extends @Nullable Object> T resume(Supplier<T> work) {
    if (Thread.currentThread().equals(home)) {
      return work.get();
    }
    try (ContextSnapshot.Scope ignored = threadLocals.setThreadLocals(Conversation::isCarried)) {
      CurrentContext.Binding replaced = frame.bind();
      try {
        return work.get();
      } finally {
        CurrentContext.bind(replaced);
      }
    }
  }

  /** The entry that makes the calls under a Reactor context part of this conversation. */
  public Map<Object, Object> reactorContext() {
    return frame.asReactorContext();
  }

  /**
   * Begins a tool call that the model has asked for.
   *
   * @param spec null for a tool that has no guard of its own
   */
  public ToolRequest request(String tool, @Nullable ToolSpec spec) {
    return new ToolRequest(frame, tool, spec);
  }

  /** Notes that the token limit stopped the model's latest answer in this tool call. */
  public void cutOffIn(String tool, String argumentHash) {
    cutOff.set(identify(tool, argumentHash));
  }

  /** True once, since the model may send the same call again and mean it. */
  public boolean takeCutOff(String tool, Supplier<String> argumentHash) {
    Run.FailedCall call = cutOff.get();
    return call != null
        && call.equals(identify(tool, argumentHash.get()))
        && cutOff.compareAndSet(call, null);
  }

  /** Notes that the adapter will hear when the AI library's own limit on tool calls is reached. */
  public void watchLimits() {
    seesLimits = true;
  }

  public boolean seesLimits() {
    return seesLimits;
  }

  public void throwIfEnded() {
    RuntimeException ended = ending;
    if (ended != null) {
      throw ended;
    }
  }

  public boolean hasEnded() {
    return ending != null;
  }

  /**
   * Throws if the tool must not run. One that has no guard of its own is counted against the run
   * here.
   */
  public void admit(ToolRequest request, Supplier<String> argumentHash) {
    throwIfEnded();
    if (request.spec != null) {
      return;
    }
    if (run.isStopped()) {
      throw Rejections.taskStopped(request.tool);
    }
    String usedUp = run.admitCall(engine.contexts().now());
    if (usedUp != null) {
      throw Rejections.runBudget(request.tool, usedUp);
    }
    if (run.hasFailures() && run.hasFailedTooOften(identify(request.tool, argumentHash.get()))) {
      throw Rejections.repeated(request.tool, null);
    }
  }

  /**
   * Takes note of a tool call that has returned, which may be with an error response.
   *
   * @return what ends the conversation, or null if the model gets the result
   */
  public @Nullable RuntimeException returned(ToolRequest request) {
    FailureListener.FailedCall own = request.ownFailure();
    return end(
        request,
        own != null && own.returned() && endsAttempt(request, own.failure())
            ? unchecked(own.failure())
            : null);
  }

  /**
   * Takes note of a failed tool call. This also sees what no guard does, such as arguments that do
   * not fit the method.
   *
   * @return what ends the conversation, or null if the model should be told and go on
   */
  public @Nullable RuntimeException failed(
      ToolRequest request, String argumentHash, Throwable failure) {
    return Causes.isSame(failure, ending)
        ? ending
        : end(request, endingAfter(request, argumentHash, failure));
  }

  /** Ends it because a limit on the loop of tool calls is reached. */
  public RuntimeException endAtLimit(String limit, @Nullable Throwable cause) {
    return end(
        new CallRejectedException(
            RejectionReason.RUN_BUDGET, "The conversation has reached " + limit, null, cause));
  }

  /** Ends it, and in a task the attempt. No further tool of it runs. */
  public RuntimeException end(RuntimeException failure) {
    // Tools that run at once may each end it, and the caller must hear of an unknown outcome.
    synchronized (this) {
      if (ending == null || Disposition.of(failure).compareTo(Disposition.of(ending)) < 0) {
        ending = failure;
      }
    }
    UnfinishedConversation.note(run, frame, failure);
    return failure;
  }

  private @Nullable RuntimeException end(ToolRequest request, @Nullable RuntimeException own) {
    RuntimeException failure = own != null ? own : UnfinishedConversation.inside(run, request);
    return failure == null ? null : end(failure);
  }

  private @Nullable RuntimeException endingAfter(
      ToolRequest request, String argumentHash, Throwable failure) {
    RuntimeException decisive = Disposition.decisiveIn(failure);
    if (endsAttempt(request, failure) || Disposition.of(failure) == Disposition.STOP_RUN) {
      return decisive != null ? decisive : unchecked(failure);
    }
    if (Thread.currentThread().isInterrupted()) {
      return new ToolInterruptedException(
          "The caller of tool " + request.tool + " was interrupted");
    }
    if (decisive instanceof ApprovalRequiredException pending) {
      return isAskedTooOften(pending) ? pending : null;
    }
    boolean isRejectedRepeat = isRejection(decisive, RejectionReason.REPEATED);
    Run.FailedCall call = identify(request.tool, argumentHash);
    boolean isRepeat = isRejectedRepeat || run.hasFailedTooOften(call);
    run.failed(call);
    if (!isRepeat || repeats.incrementAndGet() < REPEATS_THAT_END_IT) {
      return null;
    }
    return isRejectedRepeat ? decisive : Rejections.repeated(request.tool, failure);
  }

  /**
   * Whether a task must hear of the failure instead of the model, which could only apologise and
   * leave the work undone.
   */
  private boolean endsAttempt(ToolRequest request, Throwable failure) {
    if (run.task() == null) {
      return false;
    }
    FailureListener.FailedCall source = request.sourceOf(failure);
    ToolSpec spec = source != null ? source.spec() : request.spec;
    boolean isNeeded = spec == null || !spec.optional();
    return switch (Disposition.of(failure)) {
      case UNKNOWN_OUTCOME, STOP_RUN, APPROVAL -> true;
      case WAIT, NO_CAPACITY -> isNeeded;
      // A mistake in the task's code, which no other arguments would mend.
      case NEVER -> isRejection(Disposition.decisiveIn(failure), RejectionReason.IN_TRANSACTION);
      // A tool with no guard is never retried, since nobody has said that a repeat is harmless.
      case TOOLS_OWN -> source != null && source.mayPass() && isNeeded;
    };
  }

  private static boolean isRejection(@Nullable Throwable failure, RejectionReason reason) {
    return failure instanceof CallRejectedException rejection && rejection.reason() == reason;
  }

  private static RuntimeException unchecked(Throwable failure) {
    return failure instanceof RuntimeException own
        ? own
        : new UndeclaredThrowableException(failure);
  }

  /** Asking is no failure of the run: the same call must pass once it is approved. */
  private boolean isAskedTooOften(ApprovalRequiredException request) {
    boolean isRepeat = asked.size() >= MOST_ASKED || !asked.add(request.approvalId());
    return isRepeat && repeats.incrementAndGet() >= REPEATS_THAT_END_IT;
  }

  /** Apart from the guard's own count of the same call. */
  private Run.FailedCall identify(String tool, String argumentHash) {
    return new Run.FailedCall("asked for by a model: " + tool, frame.tenant(), argumentHash);
  }
}
