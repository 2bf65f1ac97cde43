package dev.agentresilience.task;

import dev.agentresilience.store.RecordList;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Asks whether any run is due, from where the last poll ended. Until its next vacuum PostgreSQL
 * keeps an index entry for each run that has left the queue, and a poll from the head reads them
 * all.
 *
 * <p>A run that is committed later than {@link #OVERLAP} after its due time lies behind that place.
 * {@link Submissions} sees to that for a slow transaction, and the look at the whole queue in each
 * round of {@link TaskMaintenance} for all else.
 */
final class DuePoll {
  static final Duration OVERLAP = Duration.ofMillis(500);

  private final RecordList<TaskRecord> due;
  private final Timekeeper time;
  private final AtomicBoolean rewound = new AtomicBoolean();

  /** The least that the store's clock is ahead of this process's monotonic one. */
  private volatile @Nullable Long clockOffset;

  private volatile @Nullable Cursor from;

  DuePoll(RecordList<TaskRecord> due, Timekeeper time) {
    this.due = due;
    this.time = time;
  }

  /** One poll at a time may be under way. */
  CompletableFuture<Boolean> anyIsDue() {
    if (rewound.getAndSet(false)) {
      from = null;
    }
    Long offset = clockOffset;
    long settled = offset == null ? 0 : offset + localMillis() - OVERLAP.toMillis();
    return due.after(from)
        .positions(1)
        .thenApply(
            first -> {
              long next = first.isEmpty() ? settled : Math.min(settled, first.get(0).dueAt());
              from = new Cursor(Math.max(0, next), "");
              return !first.isEmpty();
            });
  }

  /** Learns from a look at the head of the queue, before which the store's clock was read. */
  void follow(long storeTime, List<Cursor> oldest) {
    clockOffset = storeTime - localMillis();
    if (!oldest.isEmpty()) {
      rewound.set(true);
    }
  }

  private long localMillis() {
    return TimeUnit.NANOSECONDS.toMillis(time.nanos());
  }
}
