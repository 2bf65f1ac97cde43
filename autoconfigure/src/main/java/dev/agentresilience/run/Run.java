package dev.agentresilience.run;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.journal.Journal;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The calls that share one set of budgets. {@link RunFactory} makes it. */
public final class Run {
  private static final int REMEMBERED_FAILURES = 1_000;

  final @Nullable Task task;
  private final @Nullable String id;
  private final @Nullable String tenant;
  private final @Nullable Run parent;
  private final RunSettings settings;
  private final long deadline;
  private final @Nullable Timeline timeline;
  private final @Nullable Journal journal;
  private final AtomicLong calls = new AtomicLong();
  private final AtomicLong retries = new AtomicLong();
  private final AtomicLong tokens = new AtomicLong();
  private final Map<CallKey, Integer> failures = new LinkedHashMap<>();
  private volatile boolean anyFailure;
  volatile boolean undoing;
  private @Nullable Map<String, Object> shared;

  /** What makes two calls the same to the limit on repeats. */
  public record CallKey(String tool, @Nullable String tenant, String argumentHash) {}

  /** What the run of a task's attempt shares with the runs that are opened in it. */
  record Task(
      TaskAttempt attempt,
      boolean effectsListed,
      Set<String> approvals,
      UnfinishedWork unfinished) {}

  Run(
      @Nullable String id,
      @Nullable String tenant,
      @Nullable Run parent,
      @Nullable Task task,
      RunSettings settings,
      long deadline,
      @Nullable Timeline timeline,
      @Nullable Journal journal) {
    this.id = id;
    this.tenant = tenant;
    this.parent = parent;
    this.task = task;
    this.settings = settings;
    this.deadline = deadline;
    this.timeline = timeline;
    this.journal = journal;
  }

  /** Null unless it is durable. */
  public @Nullable Journal journal() {
    return journal;
  }

  /** The tenant for which it was opened. A call in it may be made for another. */
  public @Nullable String tenant() {
    return tenant;
  }

  /** The run that it was opened in, whose deadline it never passes. */
  public @Nullable Run parent() {
    return parent;
  }

  /** False also for a run that is opened in a task's, whose id may have been used anywhere. */
  public boolean isATasksOwn() {
    return task != null && parent == null;
  }

  /** Whether it was opened to undo another's effects. */
  public boolean isUndoing() {
    return undoing;
  }

  /** Whether an earlier attempt of its task may have used effects without listing them. */
  public boolean followsUnlistedEffects() {
    return task != null && !task.effectsListed();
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
    return task == null ? null : task.unfinished();
  }

  /** The approvals that this attempt of a task has used or is asking for; null outside a task. */
  public @Nullable Set<String> approvalsOfTask() {
    return task == null ? null : task.approvals();
  }

  /** The {@linkplain TaskAttempt#address address} of the task run that it is part of. */
  public @Nullable String task() {
    return task == null ? null : task.attempt().address();
  }

  public @Nullable TaskAttempt taskAttempt() {
    return task == null ? null : task.attempt();
  }

  /** Whether it belongs to an attempt of a task that may make no further call. */
  public boolean isStopped() {
    return task != null && task.attempt().isStopped();
  }

  public @Nullable String id() {
    return id;
  }

  public @Nullable Timeline timeline() {
    return timeline;
  }

  public long deadline() {
    return deadline;
  }

  /**
   * Counts a call, and returns its rejection if a limit refuses it.
   *
   * @param key null if the limit on repeats does not apply, or the run has no failures
   */
  public @Nullable CallRejectedException admitCall(
      String tool, long nowNanos, @Nullable CallKey key) {
    if (isStopped()) {
      return rejection(RejectionReason.INTERRUPTED, tool, "its task's attempt was stopped", null);
    }
    String usedUp = budgetUsedUp(nowNanos);
    if (usedUp != null) {
      return rejection(RejectionReason.RUN_BUDGET, tool, "the run has reached " + usedUp, null);
    }
    return key != null && isTooOften(failuresOf(key)) ? repeated(tool, null) : null;
  }

  public static CallRejectedException repeated(String tool, @Nullable Throwable cause) {
    String why = "the same call has already failed run.max-repeats times in this run";
    return rejection(RejectionReason.REPEATED, tool, why, cause);
  }

  private static CallRejectedException rejection(
      RejectionReason reason, String tool, String why, @Nullable Throwable cause) {
    return new CallRejectedException(reason, "Tool " + tool + " did not run: " + why, null, cause);
  }

  private @Nullable String budgetUsedUp(long nowNanos) {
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

  public synchronized int failuresOf(CallKey call) {
    return failures.getOrDefault(call, 0);
  }

  /** Whether a call that has failed so many times must not be made again. */
  public boolean isTooOften(int failed) {
    return failed >= Math.max(1, settings.maxRepeats());
  }

  public synchronized void countFailure(CallKey call) {
    Integer before = failures.remove(call);
    failures.put(call, before == null ? 1 : before + 1);
    if (failures.size() > REMEMBERED_FAILURES) {
      failures.remove(failures.keySet().iterator().next());
    }
    anyFailure = true;
  }
}
