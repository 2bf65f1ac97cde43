package dev.agentresilience.agent;

import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.call.context.FailureListener;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.call.context.RunHandle;
import dev.agentresilience.call.context.ThreadLocals;
import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.failure.Disposition;
import dev.agentresilience.run.Run;
import dev.agentresilience.tool.listed.JsonArguments;
import dev.agentresilience.tool.listed.ModelTools;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One question to a model with all the round trips and tool calls that it leads to. Every answer
 * passes {@link #askModel} and every tool call {@link #callTool}, whichever AI library is in use.
 */
public final class Conversation implements FailureListener {
  /** The AI library parents its own spans, and ours would replace the one of the tool call. */
  private static final String OBSERVATION_KEY = "micrometer.observation";

  final ModelTools tools;
  final Run run;
  final PropagatedContext context;
  final LoopLimits limits = new LoopLimits();

  /** Of the other conversation's tool call in which this one is held. */
  final @Nullable ToolFailures enclosingTool;

  private final ThreadLocals threadLocals = ThreadLocals.capture();
  private final AtomicReference<Run.@Nullable CallKey> cutOff = new AtomicReference<>();
  private volatile @Nullable Thread blockedThread;
  private volatile @Nullable RuntimeException ending;
  private volatile boolean seesLimits;

  private Conversation(ModelTools tools, Run run, PropagatedContext caller) {
    this.tools = tools;
    this.run = run;
    enclosingTool =
        caller.listener() instanceof Conversation outer
            ? outer.enclosingTool
            : (ToolFailures) caller.listener();
    context =
        new PropagatedContext(caller.contexts(), run, caller.attempt(), caller.tenant(), null)
            .with(this);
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

  /** Asks the model for its next answer, blocking or streamed. */
  public <R extends @Nullable Object> R askModel(ModelRequest<R> request) {
    return request.send(this::noteAnswer);
  }

  /**
   * Makes a tool call of the model, on any thread. The future is complete unless the tool is
   * asynchronous, and a failure of the tool is part of the reply.
   */
  public <R> CompletableFuture<ToolReply<R>> callTool(ModelToolCall<R> call) {
    return resume(() -> new ToolStep<>(this, call).start());
  }

  /**
   * Notes an answer. An adapter does so itself for a model that is no bean, and so has no guard.
   */
  public void noteAnswer(ModelAnswer answer) {
    if (answer.isCutOff() && !answer.toolCalls().isEmpty()) {
      ModelAnswer.ToolUse last = answer.toolCalls().get(answer.toolCalls().size() - 1);
      cutOff.set(keyOf(last.tool(), requireNonNullElse(last.input(), "")));
    }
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
    return end(
        new CallRejectedException(
            RejectionReason.RUN_BUDGET, "The conversation has reached " + limit, null, cause));
  }

  /** Ends it, and in a task the attempt. No further tool of it is invoked. */
  RuntimeException end(RuntimeException failure) {
    // Tools that run at once may each end it, and the caller must learn of an unknown outcome.
    synchronized (this) {
      if (ending == null || Disposition.of(failure).compareTo(Disposition.of(ending)) < 0) {
        ending = failure;
      }
    }
    UnfinishedConversation.note(this, failure);
    return failure;
  }
}
