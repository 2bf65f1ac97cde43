package dev.agentresilience.agent;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.AgentRun;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.call.context.FailureListener;
import dev.agentresilience.call.context.FailureListener.FailedCall;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.call.context.RunHandle;
import dev.agentresilience.call.context.ThreadLocals;
import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.failure.Disposition;
import dev.agentresilience.journal.Journal;
import dev.agentresilience.journal.Place;
import dev.agentresilience.journal.RecordedConversation;
import dev.agentresilience.journal.RecordedTool;
import dev.agentresilience.run.Run;
import dev.agentresilience.tool.listed.JsonArguments;
import dev.agentresilience.tool.listed.ModelTools;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import io.micrometer.observation.contextpropagation.ObservationThreadLocalAccessor;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One question to a model with all the round trips and tool calls that it leads to. Every answer
 * passes {@link #noteAnswer} and every tool call {@link #callTool}, whichever AI library is in use.
 */
public final class Conversation implements FailureListener {
  /** The AI library parents its own spans, and ours would replace the one of the tool call. */
  private static final String OBSERVATION_KEY = ObservationThreadLocalAccessor.KEY;

  final ModelTools tools;
  final Run run;
  final PropagatedContext context;
  final LoopLimits limits = new LoopLimits();

  /** Of the other conversation's tool call in which this one is held. */
  final @Nullable ToolFailures enclosingTool;

  private final ThreadLocals threadLocals = ThreadLocals.capture();
  private final AtomicReference<Run.@Nullable CallKey> cutOff = new AtomicReference<>();
  private final CallsLeft callsLeft = new CallsLeft();
  private volatile @Nullable Thread blockedThread;
  private volatile @Nullable RuntimeException ending;
  private volatile boolean seesLimits;
  private volatile @Nullable RecordedConversation recording;

  private Conversation(ModelTools tools, Run run, PropagatedContext caller) {
    this.tools = tools;
    this.run = run;
    enclosingTool =
        caller.listener() instanceof Conversation outer
            ? outer.enclosingTool
            : (ToolFailures) caller.listener();
    Place place = Place.in(run.journal(), caller.place());
    context =
        new PropagatedContext(caller.contexts(), run, caller.attempt(), caller.tenant(), null)
            .with(this)
            .at(place == null ? null : place.copy());
  }

  /**
   * Begins one with this thread's tenant and thread-locals.
   *
   * @param named an {@code AgentRun} or a run's id; null for this thread's run, or else one of its
   *     own
   */
  public static Conversation begin(ModelTools tools, @Nullable Object named) {
    PropagatedContext caller = tools.engine().contexts().propagate();
    return new Conversation(tools, runFor(named, caller), caller);
  }

  /** Begins one with the values of a Reactor context over this thread's. */
  public static Conversation begin(
      ModelTools tools, @Nullable Object named, Object reactorContext) {
    try (ContextSnapshot.Scope ignored =
        ContextSnapshotFactory.builder()
            .build()
            .captureFrom(reactorContext)
            .setThreadLocals(key -> !OBSERVATION_KEY.equals(key))) {
      return begin(tools, named);
    }
  }

  private static Run runFor(@Nullable Object named, PropagatedContext caller) {
    if (named instanceof RunHandle given && given.contexts() == caller.contexts()) {
      return given.run();
    }
    String id = named == null ? null : named.toString();
    if (id != null && id.isBlank()) {
      throw new IllegalArgumentException(
          "AgentRun.ID is blank: runs with the same id share their effects");
    }
    Run open = caller.run();
    return open != null && (id == null || id.equals(open.id()))
        ? open
        : caller.contexts().runs().open(id, caller.tenant(), open);
  }

  /**
   * The one that a context works for. It is null inside a tool, whose own requests are no steps of
   * it.
   */
  public static @Nullable Conversation of(@Nullable CallerContext context) {
    return PropagatedContext.listenerOf(context) instanceof Conversation current ? current : null;
  }

  /** Whether this thread works in a run of that application. */
  public static boolean isInRun(ModelTools tools) {
    CallerContext here = tools.engine().contexts().current();
    return here != null && here.run() != null;
  }

  /** Whether its run records conversations, so that {@link #identify} has a use. */
  public boolean isDurable() {
    Journal journal = run.journal();
    return journal != null && journal.recordsConversations();
  }

  /**
   * Has a durable run record it from now on. The texts must be the same in another process.
   *
   * @param name from {@link AgentRun#STEP}; null where it is known by its question
   * @param question as the code wrote it, before memory and retrieval add to it
   * @param setting the system prompt, the options and the tools' definitions
   */
  public synchronized void identify(@Nullable String name, String question, String setting) {
    if (name != null && name.isBlank()) {
      throw new IllegalArgumentException("AgentRun.STEP is blank: give the conversation a name");
    }
    if (recording == null && isDurable()) {
      recording =
          requireNonNull(context.place()).conversation(context.tenant(), name, question, setting);
    }
  }

  public boolean isRecorded() {
    return recording != null;
  }

  /** Comes before each request of a recorded conversation, outside its retries and its chain. */
  public CompletableFuture<Turn> nextTurn() {
    return endingOnFailure(requireNonNull(recording).nextRound())
        .thenApply(round -> new Turn(this, round));
  }

  /**
   * Stores a short value with a recorded conversation, unless an attempt has, and gives the first.
   */
  public CompletableFuture<String> note(String name, String value) {
    return endingOnFailure(requireNonNull(recording).note(name, value));
  }

  /** What {@link #note} has stored, or null. */
  public CompletableFuture<@Nullable String> noted(String name) {
    return endingOnFailure(requireNonNull(recording).noted(name));
  }

  /** What the journal cannot take ends the conversation, or it would be a gap. */
  <T extends @Nullable Object> CompletableFuture<T> endingOnFailure(
      CompletableFuture<T> journalWork) {
    return journalWork.exceptionallyCompose(failure -> failedFuture(endWith(failure)));
  }

  RuntimeException endWith(Throwable ofJournal) {
    Throwable cause = Causes.unwrap(ofJournal);
    return end(cause instanceof RuntimeException own ? own : new CompletionException(cause));
  }

  /**
   * Notes a failure that is not the answers' fault, so that the same question goes on from here.
   */
  void interrupt(Throwable failure) {
    RecordedConversation recorded = recording;
    if (recorded != null) {
      requireNonNull(run.journal()).callFailed(failure);
      recorded.interrupt();
    }
  }

  /**
   * Makes a tool call of the model, on any thread. The future is complete unless the tool is
   * asynchronous, and a failure of the tool is part of the reply.
   */
  public <R> CompletableFuture<ToolReply<R>> callTool(ModelToolCall<R> call) {
    callsLeft.remove(call.name, call.input);
    RecordedConversation recorded = recording;
    RecordedTool step =
        recorded == null ? null : recorded.tool(call.name, JsonArguments.hashOf(call.input));
    return resume(
        () ->
            step == null
                ? new ToolStep<>(this, call, context.place()).start()
                : new RecordedToolStep<>(this, call, step).start());
  }

  /** Notes a whole answer, after its retries and its chain and before its tools are invoked. */
  public void noteAnswer(ModelAnswer answer) {
    if (run.journal() != null) {
      callsLeft.replaceWith(answer.toolCalls());
    }
    if (answer.isCutOff() && !answer.toolCalls().isEmpty()) {
      ModelAnswer.ToolUse last = answer.toolCalls().get(answer.toolCalls().size() - 1);
      cutOff.set(keyOf(last.tool(), requireNonNullElse(last.input(), "")));
    }
  }

  /**
   * The calls of its last answer that have not been made, in a durable run. Where one has asked for
   * approval, an adapter whose library stops at that passes these to {@link #callTool} itself. None
   * of them runs, but each asks for its own.
   */
  public List<ModelAnswer.ToolUse> takeCallsLeft() {
    return callsLeft.takeAll();
  }

  /** True once, since the model may send the same call again and mean it. */
  boolean takeCutOff(String tool, String input) {
    Run.CallKey call = cutOff.get();
    return call != null && call.equals(keyOf(tool, input)) && cutOff.compareAndSet(call, null);
  }

  Run.CallKey keyOf(String tool, String input) {
    return new Run.CallKey(tool, context.tenant(), JsonArguments.hashOf(input));
  }

  /** A call outside its tools, such as the model's, is part of the tool call around it. */
  @Override
  public void callFailed(FailedCall call) {
    if (enclosingTool != null) {
      enclosingTool.callFailed(call);
    }
  }

  /** Null in a run of its own. */
  public @Nullable String runId() {
    return run.id();
  }

  /** Does a whole blocking conversation on this thread. */
  public <T extends @Nullable Object> T block(Supplier<T> work) {
    blockedThread = Thread.currentThread();
    try {
      return inContext(work);
    } finally {
      blockedThread = null;
    }
  }

  /**
   * Does one part of it, with its caller's thread-locals, on the thread that the AI library chose.
   */
  public <T extends @Nullable Object> T resume(Supplier<T> work) {
    if (Thread.currentThread().equals(blockedThread)) {
      return work.get();
    }
    try (ContextSnapshot.Scope ignored = threadLocals.setAllBut(OBSERVATION_KEY)) {
      return inContext(work);
    }
  }

  private <T extends @Nullable Object> T inContext(Supplier<T> work) {
    CurrentContext.Binding replaced = context.bind();
    try {
      return work.get();
    } finally {
      CurrentContext.bind(replaced);
    }
  }

  /** The entry that makes the calls under a Reactor context part of this conversation. */
  public Map<Object, Object> reactorContext() {
    return context.asReactorContext();
  }

  /** Notes that the adapter will learn when the AI library's own limit on tool calls is reached. */
  public void watchLimits() {
    seesLimits = true;
  }

  public boolean seesLimits() {
    return seesLimits;
  }

  /** What it has ended with; null while it goes on. */
  public @Nullable RuntimeException ending() {
    return ending;
  }

  /** Ends it because the AI library's limit on tool calls is reached. */
  public RuntimeException endAtLimit(String limit, @Nullable Throwable cause) {
    RuntimeException failure =
        new CallRejectedException(
            RejectionReason.RUN_BUDGET, "The conversation has reached " + limit, null, cause);
    return end(failure, true);
  }

  /** Ends it, and in a task the attempt. No further tool of it is invoked. */
  RuntimeException end(RuntimeException failure) {
    return end(failure, Disposition.isRejection(failure, RejectionReason.REPEATED));
  }

  /** A loop is the answers' fault, so replaying them would only lead into it again. */
  private RuntimeException end(RuntimeException failure, boolean isLoop) {
    RecordedConversation recorded = recording;
    if (!isLoop) {
      interrupt(failure);
    } else if (recorded != null) {
      recorded.discardLoop();
    }
    // Tools that run at once may each end it, and the caller must learn of an unknown outcome.
    synchronized (this) {
      if (ending == null || Disposition.of(failure).compareTo(Disposition.of(ending)) < 0) {
        ending = failure;
      } else if (ending instanceof ApprovalRequiredException first
          && failure instanceof ApprovalRequiredException next
          && !first.approvalIds().contains(next.approvalId())) {
        first.addSuppressed(next);
      }
    }
    UnfinishedConversation.note(this, failure);
    return failure;
  }
}
