package dev.agentresilience.task;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.Content;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Versioned;
import dev.agentresilience.task.definition.CronSchedule;
import dev.agentresilience.task.definition.TaskDefinition;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns one task's cron ticks into task runs, by the store's clock. Every process does so on one
 * record, and a compare-and-set picks the winner. A tick is noted there before its run is stored,
 * and whoever finds it noted stores the run, so a crash in between loses nothing.
 */
final class CronTrigger {
  private static final RecordKind<Ticks> KIND = RecordKind.of("task-ticks", Ticks.class, 1);
  private static final Pattern END_OF_ID = Pattern.compile("@[\\d-]+T[\\d:]+Z$");

  /** Bounds the drift between two clocks, and the wait for a crashed process's tick. */
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(30);

  /**
   * The stored state.
   *
   * @param until the epoch millisecond up to which all ticks are dealt with
   * @param run the id of the latest tick that was not skipped
   * @param owed whether that task run may not be stored yet
   */
  record Ticks(int v, String schedule, long until, @Nullable String run, boolean owed)
      implements Versioned {}

  private final TaskDefinition task;
  private final CronSchedule schedule;
  private final TaskRecords records;
  private final TaskReporter reporter;
  private final Consumer<String> wake;
  private final Records<Ticks> allTicks;
  private volatile boolean introduced;

  CronTrigger(
      TaskDefinition task,
      CronSchedule schedule,
      TaskRecords records,
      TaskReporter reporter,
      Consumer<String> wake) {
    this.task = task;
    this.schedule = schedule;
    this.records = records;
    this.reporter = reporter;
    this.wake = wake;
    allTicks = records.ofKind(KIND);
  }

  static boolean couldBeIdOfTick(String id) {
    return END_OF_ID.matcher(id).find();
  }

  /** Deals with what is due, and tells when to look again. */
  CompletableFuture<Duration> check() {
    return allTicks.get(task.key()).thenCompose(this::advance);
  }

  private CompletableFuture<Duration> advance(StoreReply<Ticks> seen) {
    Ticks ticks = seen.value();
    if (ticks == null) {
      return seen.exists()
          ? completedFuture(LONGEST_WAIT)
          : write(seen, schedule.toString(), seen.now(), null, false).thenCompose(this::advance);
    }
    String run = ticks.run();
    if (ticks.owed() && run != null) {
      return records
          .create(TaskRecord.of(task.name(), run, null, null), Duration.ZERO)
          .thenRun(() -> wake.accept(task.name()))
          .thenCompose(done -> write(seen, ticks.schedule(), ticks.until(), run, false))
          .thenCompose(this::advance);
    }
    // A changed schedule has missed nothing. Only once, or two versions would keep undoing it.
    if (!introduced && !schedule.toString().equals(ticks.schedule())) {
      return write(seen, schedule.toString(), seen.now(), run, false).thenCompose(this::advance);
    }
    introduced = true;
    Instant tick = schedule.next(Instant.ofEpochMilli(ticks.until()));
    long wait = tick == null ? Long.MAX_VALUE : tick.toEpochMilli() - seen.now();
    return wait > 0
        ? completedFuture(Duration.ofMillis(Math.min(wait, LONGEST_WAIT.toMillis())))
        : decide(seen, ticks, task.name() + "@" + tick).thenCompose(this::advance);
  }

  private CompletableFuture<StoreReply<Ticks>> decide(
      StoreReply<Ticks> seen, Ticks ticks, String id) {
    return isFinished(ticks.run())
        .thenCompose(
            free ->
                write(seen, ticks.schedule(), seen.now(), free ? id : ticks.run(), free)
                    .thenApply(
                        reply -> {
                          if (reply.written() && !free) {
                            reporter.skipped(task, id);
                          }
                          return reply;
                        }));
  }

  private CompletableFuture<Boolean> isFinished(@Nullable String run) {
    return run == null
        ? completedFuture(true)
        : records
            .at(run)
            .thenApply(
                stored ->
                    !stored.exists()
                        || (!stored.isUnreadable() && stored.requireValue().isFinished()));
  }

  private CompletableFuture<StoreReply<Ticks>> write(
      Stored<Ticks> seen, String schedule, long until, @Nullable String run, boolean owed) {
    return allTicks.replace(seen, Content.of(new Ticks(1, schedule, until, run, owed)));
  }
}
