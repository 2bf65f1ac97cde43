package dev.agentresilience.task;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.StoredJson;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns one task's cron ticks into runs, by the store's clock. Every process does so on one record,
 * and a compare-and-set picks the winner. A tick is noted there before its run is stored, and
 * whoever finds it noted stores the run, so a crash in between loses nothing.
 */
final class CronTrigger {
  private static final int VERSION = 1;
  private static final Pattern END_OF_ID = Pattern.compile("@[\\d-]+T[\\d:]+Z$");

  /** Bounds the drift between two clocks, and the wait for a crashed process's tick. */
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(30);

  /**
   * The stored state.
   *
   * @param until the epoch millisecond up to which all ticks are dealt with
   * @param run the id of the latest tick that was not skipped
   * @param owed whether that run may not be stored yet
   */
  record Ticks(int v, String schedule, long until, @Nullable String run, boolean owed) {}

  private final TaskDefinition task;
  private final CronSchedule schedule;
  private final TaskRecords records;
  private final TaskReporter reporter;
  private final Consumer<String> wake;
  private final RecordKey key;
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
    key = new RecordKey("task-ticks", task.key);
  }

  static boolean couldBeIdOfTick(String id) {
    return END_OF_ID.matcher(id).find();
  }

  /** Deals with what is due, and tells when to look again. */
  CompletableFuture<Duration> look() {
    return records.store.get(key).thenCompose(this::advance);
  }

  private CompletableFuture<Duration> advance(Reply seen) {
    StoredRecord stored = seen.current();
    if (stored == null) {
      return records
          .store
          .putIfAbsent(key, write(schedule.toString(), seen.now(), null, false))
          .thenCompose(this::advance);
    }
    Ticks ticks = StoredJson.read(stored.json(), Ticks.class);
    if (ticks == null || ticks.v() != VERSION) {
      return completedFuture(LONGEST_WAIT);
    }
    String run = ticks.run();
    if (ticks.owed() && run != null) {
      return records
          .create(TaskRecord.of(task.name, run, null, null))
          .thenRun(() -> wake.accept(task.name))
          .thenCompose(done -> replace(stored, write(ticks.schedule(), ticks.until(), run, false)))
          .thenCompose(this::advance);
    }
    // A changed schedule has missed nothing. Only once, or two versions would keep undoing it.
    if (!introduced && !schedule.toString().equals(ticks.schedule())) {
      return replace(stored, write(schedule.toString(), seen.now(), run, false))
          .thenCompose(this::advance);
    }
    introduced = true;
    Instant tick = schedule.next(Instant.ofEpochMilli(ticks.until()));
    long wait = tick == null ? Long.MAX_VALUE : tick.toEpochMilli() - seen.now();
    return wait > 0
        ? completedFuture(Duration.ofMillis(Math.min(wait, LONGEST_WAIT.toMillis())))
        : decide(stored, ticks, task.name + "@" + tick, seen.now()).thenCompose(this::advance);
  }

  private CompletableFuture<Reply> decide(StoredRecord stored, Ticks ticks, String id, long now) {
    return isFinished(ticks.run())
        .thenCompose(
            free ->
                replace(stored, write(ticks.schedule(), now, free ? id : ticks.run(), free))
                    .thenApply(
                        reply -> {
                          if (reply.written() && !free) {
                            reporter.skipped(task, id);
                          }
                          return reply;
                        }));
  }

  private CompletableFuture<Boolean> isFinished(@Nullable String run) {
    if (run == null) {
      return completedFuture(true);
    }
    return records
        .get(run)
        .thenApply(
            reply -> {
              TaskRecord record = TaskRecords.recordIn(reply);
              return record == null ? reply.current() == null : record.isFinished();
            });
  }

  private CompletableFuture<Reply> replace(StoredRecord stored, Write write) {
    return records.store.compareAndSet(key, stored.revision(), write);
  }

  private static Write write(String schedule, long until, @Nullable String run, boolean owed) {
    Ticks ticks = new Ticks(VERSION, schedule, until, run, owed);
    return new Write(TaskRecords.newRevision(), StoredJson.write(ticks), null, null);
  }
}
