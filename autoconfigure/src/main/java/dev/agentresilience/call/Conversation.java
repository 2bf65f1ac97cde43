package dev.agentresilience.call;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ToolInterruptedException;
import dev.agentresilience.context.Current;
import dev.agentresilience.run.Run;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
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
  private final CarriedFrame frame;
  private final ContextSnapshot threadLocals = SNAPSHOTS.captureAll();
  private final AtomicInteger repeats = new AtomicInteger();
  private final Set<String> asked = ConcurrentHashMap.newKeySet();
  private volatile @Nullable Thread home;

  private Conversation(Engine engine, Run run, @Nullable Frame here) {
    this.engine = engine;
    this.run = run;
    run.handToModel();
    frame =
        new CarriedFrame(
            engine, run, here == null ? null : here.attempt(), engine.scopes.current(here), null);
  }

  /**
   * Begins one with this thread's tenant and thread-locals.
   *
   * @param named an {@code AgentRun} or a run's id; null for this thread's run, or else one of its
   *     own
   */
  public static Conversation begin(Engine engine, @Nullable Object named) {
    Frame here = Frame.current(engine);
    Run open = here == null ? null : here.run();
    if (named instanceof OpenRun given && given.engine() == engine) {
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
    Run own = new Run(id, engine.runSettings, engine.time.nanos(), open);
    if (id != null) {
      own.recordIn(engine.recentRuns().open(id, engine.scopes.current(here)));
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

  private static boolean isCarried(Object key) {
    return !FrameAccessor.KEY.equals(key) && !OBSERVATION_KEY.equals(key);
  }

  /** Null in a run of its own. */
  public @Nullable String runId() {
    return run.id();
  }

  /** Holds a whole blocking conversation on this thread. */
  public <T extends @Nullable Object> T hold(Supplier<T> work) {
    Current.Binding replaced = frame.bind();
    home = Thread.currentThread();
    try {
      return work.get();
    } finally {
      home = null;
      Current.bind(replaced);
    }
  }

  /** Does one part of it on whichever thread the AI library has chosen. */
  public <T extends @Nullable Object> T resume(Supplier<T> work) {
    if (Thread.currentThread().equals(home)) {
      return work.get();
    }
    try (ContextSnapshot.Scope ignored = threadLocals.setThreadLocals(Conversation::isCarried)) {
      Current.Binding replaced = frame.bind();
      try {
        return work.get();
      } finally {
        Current.bind(replaced);
      }
    }
  }

  /** The entry that makes the calls under a Reactor context part of this conversation. */
  public Map<Object, Object> reactorContext() {
    return Map.of(FrameAccessor.KEY, new FrameAccessor.Captured(frame, null));
  }

  /**
   * Counts a call of a tool that has no guard of its own against the run.
   *
   * @throws CallRejectedException if it must not run
   */
  public void admit(String tool, Supplier<String> argumentHash) {
    String usedUp = run.admitCall(engine.time.nanos());
    if (usedUp != null) {
      throw Rejections.runBudget(tool, usedUp);
    }
    if (run.hasFailures() && run.hasFailedTooOften(identify(tool, argumentHash.get()))) {
      throw Rejections.repeated(tool, null);
    }
  }

  /**
   * Takes note of a failed tool call. This also sees what no guard does, such as arguments that do
   * not fit the method.
   *
   * @return what ends the conversation, or null if the model should be told and go on
   */
  public @Nullable RuntimeException failed(String tool, String argumentHash, Throwable failure) {
    Throwable own =
        Causes.of(failure)
            .filter(
                cause ->
                    cause instanceof CallRejectedException
                        || cause instanceof ApprovalRequiredException
                        || cause instanceof ToolInterruptedException)
            .findFirst()
            .orElse(null);
    if (own instanceof ApprovalRequiredException request) {
      return endsWith(request) ? request : null;
    }
    RejectionReason reason =
        own instanceof CallRejectedException rejection ? rejection.reason() : null;
    if (own instanceof ToolInterruptedException
        || reason == RejectionReason.RUN_BUDGET
        || reason == RejectionReason.INTERRUPTED) {
      return (RuntimeException) own;
    }
    if (Thread.currentThread().isInterrupted()) {
      return new ToolInterruptedException("The caller of tool " + tool + " was interrupted");
    }
    Run.FailedCall call = identify(tool, argumentHash);
    boolean isRepeat = reason == RejectionReason.REPEATED || run.hasFailedTooOften(call);
    run.failed(call);
    if (!isRepeat || repeats.incrementAndGet() < REPEATS_THAT_END_IT) {
      return null;
    }
    return reason == RejectionReason.REPEATED
        ? (RuntimeException) own
        : Rejections.repeated(tool, failure);
  }

  /**
   * A task must hear of it, so that it waits for the decision. Asking is no failure of the run: the
   * same call must pass once it is approved.
   */
  private boolean endsWith(ApprovalRequiredException request) {
    if (run.task() != null) {
      return true;
    }
    boolean isRepeat = asked.size() >= MOST_ASKED || !asked.add(request.approvalId());
    return isRepeat && repeats.incrementAndGet() >= REPEATS_THAT_END_IT;
  }

  /** Apart from the guard's own count of the same call. */
  private Run.FailedCall identify(String tool, String argumentHash) {
    return new Run.FailedCall("asked for by a model: " + tool, frame.scope, argumentHash);
  }
}
