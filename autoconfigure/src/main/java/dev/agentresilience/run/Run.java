package dev.agentresilience.run;

import dev.agentresilience.time.Timekeeper;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The budgets that the calls of one run share. */
public final class Run {
  private static final int REMEMBERED_FAILURES = 1_000;

  private final @Nullable String id;
  private final RunSettings settings;
  private final long deadline;
  private final @Nullable TaskAttempt taskAttempt;
  private final AtomicLong calls = new AtomicLong();
  private final AtomicLong retries = new AtomicLong();
  private final AtomicLong tokens = new AtomicLong();
  private final Map<FailedCall, Integer> failures = new LinkedHashMap<>();
  private volatile boolean anyFailure;
  private volatile @Nullable Timeline timeline;
  private volatile @Nullable Set<String> approvalsOfTask;
  private volatile @Nullable UnfinishedWork unfinishedWork;
  private volatile boolean hasModel;
  private volatile boolean isATasksOwn;
  private volatile boolean followsUnlistedEffects;
  private @Nullable Map<String, Object> shared;

  /**
   * Starts the budgets.
   *
   * @param id null for the run that calls get when they are nested in a call outside any run
   * @param outer the run that this one is opened in, whose deadline it never passes
   */
  public Run(@Nullable String id, RunSettings settings, long nowNanos, @Nullable Run outer) {
    this(id, settings, nowNanos, outer, outer == null ? null : outer.taskAttempt);
  }

  /** Starts those of a task's attempt. The runs that are opened in it belong to that too. */
  public static Run ofTask(String id, RunSettings settings, long nowNanos, TaskAttempt attempt) {
    Run run = new Run(id, settings, nowNanos, null, attempt);
    run.approvalsOfTask = ConcurrentHashMap.newKeySet();
    run.unfinishedWork = new UnfinishedWork();
    return run;
  }

  private Run(
      @Nullable String id,
      RunSettings settings,
      long nowNanos,
      @Nullable Run outer,
      @Nullable TaskAttempt taskAttempt) {
    this.id = id;
    this.taskAttempt = taskAttempt;
    this.settings = settings;
    long own =
        nowNanos
            + Timekeeper.nanosOf(
                taskAttempt == null
                    ? settings.deadline()
                    : settings.deadlineWithin(taskAttempt.timeout()));
    this.deadline = outer == null ? own : Math.min(own, outer.deadline);
    approvalsOfTask = outer == null ? null : outer.approvalsOfTask;
    unfinishedWork = outer == null ? null : outer.unfinishedWork;
    followsUnlistedEffects = outer != null && outer.followsUnlistedEffects;
  }

  /** Notes whether every earlier attempt of its task has listed the effects that it used. */
  public void followAttempts(boolean effectsListed) {
    isATasksOwn = true;
    followsUnlistedEffects = !effectsListed;
  }

  /** False also for a run that is opened in a task's, whose id may have been used anywhere. */
  public boolean isATasksOwn() {
    return isATasksOwn;
  }

  public boolean followsUnlistedEffects() {
    return followsUnlistedEffects;
  }

  /** What this run's calls have in common under a name. The first that asks makes it. */
  public synchronized <T> T shared(String name, Class<T> type, Supplier<T> first) {
    if (shared == null) {
      shared = new HashMap<>();
    }
    return type.cast(shared.computeIfAbsent(name, absent -> first.get()));
  }

  /** What keeps this attempt of a task from being done; null outside a task. */
  public @Nullable UnfinishedWork unfinishedWork() {
    return unfinishedWork;
  }

  /** The approvals that this attempt of a task has used or is asking for; null outside a task. */
  public @Nullable Set<String> approvalsOfTask() {
    return approvalsOfTask;
  }

  /** The {@linkplain TaskAttempt#address address} of the task's run that it is, or is part of. */
  public @Nullable String task() {
    return taskAttempt == null ? null : taskAttempt.address();
  }

  public @Nullable TaskAttempt taskAttempt() {
    return taskAttempt;
  }

  /** Whether it belongs to an attempt of a task that may make no further call. */
  public boolean isStopped() {
    return taskAttempt != null && taskAttempt.isStopped();
  }

  public @Nullable String id() {
    return id;
  }

  public void recordIn(@Nullable Timeline steps) {
    timeline = steps;
  }

  public @Nullable Timeline timeline() {
    return timeline;
  }

  /** Notes that a model chooses this run's calls. */
  public void handToModel() {
    hasModel = true;
  }

  /** Whether an agent chooses its calls, rather than the body of one tool. */
  public boolean isAnAgents() {
    return id != null || hasModel;
  }

  public long deadline() {
    return deadline;
  }

  /** Counts a call, and returns the key of the budget that refuses it, or null. */
  public @Nullable String admitCall(long nowNanos) {
    if (nowNanos >= deadline) {
      return "run.deadline";
    }
    if (isOutOfTokens()) {
      return "run.max-tokens";
    }
    Long maxCalls = settings.maxCalls();
    return maxCalls != null && calls.incrementAndGet() > maxCalls ? "run.max-calls" : null;
  }

  /** Counts a retry or a hedge, if the run can still pay for one. */
  public boolean admitRetry() {
    return !isOutOfTokens() && retries.incrementAndGet() <= settings.maxRetries();
  }

  public boolean countsTokens() {
    return settings.maxTokens() != null;
  }

  public void spendTokens(long amount) {
    tokens.accumulateAndGet(amount, Run::saturatedSum);
  }

  /** The sum of two counts that are not negative. */
  public static long saturatedSum(long first, long second) {
    return first + second < 0 ? Long.MAX_VALUE : first + second;
  }

  private boolean isOutOfTokens() {
    Long maxTokens = settings.maxTokens();
    return maxTokens != null && tokens.get() >= maxTokens;
  }

  /** Lets a run in which nothing has failed skip the hashing of arguments. */
  public boolean hasFailures() {
    return anyFailure;
  }

  public synchronized boolean hasFailedTooOften(FailedCall call) {
    return failures.getOrDefault(call, 0) >= Math.max(1, settings.maxRepeats());
  }

  public synchronized void failed(FailedCall call) {
    Integer before = failures.remove(call);
    failures.put(call, before == null ? 1 : before + 1);
    if (failures.size() > REMEMBERED_FAILURES) {
      failures.remove(failures.keySet().iterator().next());
    }
    anyFailure = true;
  }

  /** What makes two calls the same to the limit on repeats. */
  public record FailedCall(String tool, @Nullable String scope, String argumentHash) {}
}
