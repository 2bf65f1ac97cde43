package dev.agentresilience.run;

import dev.agentresilience.journal.Journal;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Makes every run of an application. */
public final class RunFactory {
  private final Timekeeper time;
  private final RunSettings settings;
  private final RecentRuns recent;

  public RunFactory(Timekeeper time, RunSettings settings) {
    this.time = time;
    this.settings = settings;
    recent = new RecentRuns(time);
  }

  /**
   * Opens a run, which is part of its parent's task run if there is one.
   *
   * @param id null for a conversation that names no run
   */
  public Run open(@Nullable String id, @Nullable String tenant, @Nullable Run parent) {
    return make(id, tenant, parent, parent == null ? null : parent.task, time.nanos(), null);
  }

  public Run openDurable(
      String id, @Nullable String tenant, @Nullable Run parent, Journal journal) {
    return make(id, tenant, parent, parent == null ? null : parent.task, time.nanos(), journal);
  }

  /** Opens the run that calls share when they are nested in a call outside any run. */
  public Run openInCall(@Nullable String tenant, long callStartedNanos) {
    return make(null, tenant, null, null, callStartedNanos, null);
  }

  /**
   * Opens the run of one attempt of a task.
   *
   * @param effectsListed whether every earlier attempt has listed the effects that it used
   */
  public Run openForTask(
      String id, @Nullable String tenant, TaskAttempt attempt, boolean effectsListed) {
    Run.Task task =
        new Run.Task(attempt, effectsListed, ConcurrentHashMap.newKeySet(), new UnfinishedWork());
    return make(id, tenant, null, task, time.nanos(), attempt.journal());
  }

  /** The same run with new budgets, since it may be undone for having used up its own. */
  public Run openForUndo(Run run) {
    Run anew = make(run.id(), run.tenant(), null, run.task, time.nanos(), run.journal());
    anew.undoing = true;
    return anew;
  }

  public RecentRuns recent() {
    return recent;
  }

  private Run make(
      @Nullable String id,
      @Nullable String tenant,
      @Nullable Run parent,
      Run.@Nullable Task task,
      long startNanos,
      @Nullable Journal journal) {
    Duration length =
        settings.deadlineWithin(task == null ? Duration.ZERO : task.attempt().timeout());
    long own = startNanos + Timekeeper.nanosOf(length);
    long deadline = parent == null ? own : Math.min(own, parent.deadline());
    Timeline timeline = id == null ? null : recent.open(id, tenant);
    Run run = new Run(id, tenant, parent, task, settings, deadline, timeline, journal);
    if (journal != null) {
      journal.onEarlierTokens(run::spendTokens);
    }
    return run;
  }
}
