package dev.agentresilience.task;

import dev.agentresilience.AlertCause;
import dev.agentresilience.agent.TaskContexts;
import dev.agentresilience.alert.Alerts;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.approval.DecisionListener;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.journal.Journals;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Visibility;
import dev.agentresilience.task.definition.Diagnostician;
import dev.agentresilience.task.definition.SchedulerSettings;
import dev.agentresilience.task.definition.TaskCatalog;
import dev.agentresilience.time.Timekeeper;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The tasks of one application. It takes runs at any time, and works on them once started. */
public final class Scheduler {

  /**
   * What a scheduler is built from.
   *
   * @param storeInCallersTransaction gives null where the store cannot join that
   * @param sharedStore whether other processes may use the store
   * @param diagnostician asked for at the start, and gives null where diagnosis is off
   */
  public record Parts(
      SchedulerSettings settings,
      TaskCatalog catalog,
      RecordStore store,
      Supplier<@Nullable RecordStore> storeInCallersTransaction,
      boolean sharedStore,
      boolean hasTenants,
      TaskContexts runs,
      Journals journals,
      FailureRules rules,
      Alerts alerts,
      ApprovalService approvals,
      Supplier<@Nullable Diagnostician> diagnostician,
      MeterRegistry meters,
      Timekeeper time,
      DoubleSupplier random) {}

  private final Parts parts;
  private final TaskRecords records;
  private final TaskRunIndex index;
  private final TaskReporter reporter;
  private final ParkedRuns parked;
  private final Submissions submissions;
  private final TaskEndings endings;
  private final TaskMaintenance maintenance;
  private volatile @Nullable Diagnostician diagnostician;
  private volatile @Nullable RunningScheduler running;
  private boolean hasEverStarted;

  public Scheduler(Parts parts) {
    this.parts = parts;
    records = new TaskRecords(parts.store());
    index = new TaskRunIndex(records, parts.hasTenants());
    reporter =
        new TaskReporter(
            parts.meters(),
            parts.alerts(),
            new Diagnoses(records, () -> diagnostician),
            parts.time());
    parts.journals().watchTasks(new TaskJournals(records, parts.journals()));
    parked = new ParkedRuns(records, this::wake);
    submissions = new Submissions(parts, records, reporter, this::wake);
    endings = new TaskEndings(parts, records, reporter, this::stopCancelled);
    maintenance = new TaskMaintenance(records, index, reporter, parked, submissions, endings);
  }

  public DecisionListener decisionListener() {
    return parked;
  }

  public StoredTasks agentTasks(Visibility visibility) {
    return new StoredTasks(
        records,
        index,
        submissions,
        endings,
        parts.catalog(),
        visibility,
        reporter,
        parts.sharedStore(),
        this::wake);
  }

  private void wake(String task) {
    RunningScheduler current = running;
    if (current != null) {
      current.wake(task);
    }
  }

  private void stopCancelled(String storedId) {
    RunningScheduler current = running;
    if (current != null) {
      current.stopCancelled(storedId);
    }
  }

  /** Begins to poll and to tick. The catalog must have been scanned. */
  public void start() {
    start(true);
  }

  /** For a test, in which cron ticks only at {@link #checkCron}. */
  public void startWithoutCron() {
    start(false);
  }

  private synchronized void start(boolean withCron) {
    if (running != null || parts.catalog().isEmpty()) {
      return;
    }
    diagnostician = parts.diagnostician().get();
    if (!hasEverStarted) {
      hasEverStarted = true;
      registerMeters();
    }
    RunningScheduler next = new RunningScheduler(parts, records, reporter, endings, maintenance);
    running = next;
    next.start(withCron);
  }

  private void registerMeters() {
    parts.catalog().tasks().forEach(reporter::metersOf);
    parts.alerts().watch(AlertCause.DEAD_LETTER, new DeadLetterBacklog(records, parts.catalog()));
    Gauge.builder("agent.task.overdue", maintenance, TaskMaintenance::overdueSeconds)
        .description("How long the run that has been due for longest has waited for a worker")
        .baseUnit("seconds")
        .register(parts.meters());
  }

  /** Takes no new work, gives running bodies the grace, and then interrupts them. */
  public synchronized void stop(Duration grace) {
    RunningScheduler current = running;
    if (current != null) {
      running = null;
      current.stop(grace);
    }
  }

  /** Makes a task run of each schedule whose tick is due. */
  public void checkCron() {
    RunningScheduler current = running;
    if (current != null) {
      current.checkCron();
    }
  }

  /** Stops as a crash would: it interrupts the bodies, and waits for nothing. */
  public synchronized void abandon() {
    RunningScheduler current = running;
    if (current != null) {
      running = null;
      current.abandon();
    }
  }
}
