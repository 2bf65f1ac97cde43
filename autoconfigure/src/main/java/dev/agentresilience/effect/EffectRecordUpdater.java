package dev.agentresilience.effect;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.Content;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.SerialQueue;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Applies changes to one record by compare-and-set, one at a time. It starts from what it last saw,
 * at first from nothing, so a change with no concurrent writer costs one round trip.
 */
final class EffectRecordUpdater {

  /** A change may be applied again, to a newer record, so it only reads what lies outside it. */
  @FunctionalInterface
  interface Change {
    /** Edits or replaces the record, which is null where there is none. Null removes it. */
    @Nullable EffectRecord apply(@Nullable EffectRecord record, StoreTimeBounds now);
  }

  /** One reply, with the local time at which it was asked for. */
  record View(StoreReply<EffectRecord> reply, long sentNanos) {

    /** Not to be edited. Null where there is none or it cannot be read. */
    @Nullable EffectRecord record() {
      return reply.value();
    }

    /** Another writer's text may spell the same record differently. */
    boolean holds(@Nullable Content<EffectRecord> next) {
      EffectRecord record = record();
      if (record == null || next == null) {
        return record == null && next == null;
      }
      return (reply.written() ? reply.content() : Content.of(record)).json().equals(next.json());
    }

    StoreTimeBounds at(long nanos) {
      if (!reply.exists()) {
        return new StoreTimeBounds(0, 0, nanos);
      }
      long replied = reply.now() - reply.createdAt();
      return new StoreTimeBounds(
          replied, replied + TimeUnit.NANOSECONDS.toMillis(nanos - sentNanos) + 1, nanos);
    }
  }

  private final EffectRecords records;
  private final Timekeeper time;
  private final String id;
  private final Duration retention;
  private final SerialQueue queue = new SerialQueue();
  private volatile View view;
  private volatile boolean lastWriteAmbiguous;
  private volatile @Nullable String holder;
  private volatile boolean hasStoredOverflowHolder;

  EffectRecordUpdater(EffectRecords records, Timekeeper time, String id, Duration retention) {
    this.records = records;
    this.time = time;
    this.id = id;
    view = new View(records.absent(id).asOf(0), 0);
    this.retention = retention;
  }

  /** Names a task run in the record, from the next update on. Null outside a task. */
  void holdFor(@Nullable String holder) {
    this.holder = holder;
  }

  /** Stores the holder beside a record that has had no room for it. */
  CompletableFuture<View> storeOverflowHolder(View seen) {
    String own = holder;
    EffectRecord record = seen.record();
    if (own == null || record == null || record.isHeldBy(own) || hasStoredOverflowHolder) {
      return completedFuture(seen);
    }
    EffectUse use = EffectUse.byHolder(id, own);
    return records
        .uses
        .putIfAbsent(use.id(), use.content(HeldEffects.LATEST_CHECK))
        .thenCompose(
            reply -> {
              hasStoredOverflowHolder = true;
              return update(EffectRecordUpdater::outdateSweep, false);
            });
  }

  /** A sweep may have read the holders already. Any change keeps it from removing the record. */
  private static @Nullable EffectRecord outdateSweep(
      @Nullable EffectRecord record, StoreTimeBounds now) {
    if (record != null && record.keptUntil != null && record.keptUntil <= now.latest()) {
      record.keptUntil++;
    }
    return record;
  }

  View view() {
    return view;
  }

  CompletableFuture<View> update(Change change, boolean readFirst) {
    return queue.take(
        () ->
            readFirst || lastWriteAmbiguous
                ? read().thenCompose(reply -> apply(change))
                : apply(change));
  }

  private CompletableFuture<?> read() {
    long sent = time.nanos();
    return records.get(id).thenApply(reply -> remember(reply, sent));
  }

  private CompletableFuture<View> apply(Change change) {
    return records
        .untilWritten(view.reply(), seen -> tryApply(change, view))
        .thenApply(last -> view);
  }

  private CompletableFuture<StoreReply<EffectRecord>> tryApply(Change change, View from) {
    EffectRecord record = from.record();
    long sent = time.nanos();
    StoreTimeBounds now = from.at(sent);
    EffectRecord changed = withRetention(change, record == null ? null : record.copy(), now);
    Content<EffectRecord> next = changed == null ? null : contentOf(changed, now);
    if (from.holds(next)) {
      return completedFuture(from.reply());
    }
    return (next == null ? records.delete(from.reply()) : records.replace(from.reply(), next))
        .whenComplete(
            (reply, failure) -> {
              if (failure != null && mayHaveArrived(failure)) {
                lastWriteAmbiguous = true;
              }
            })
        .thenApply(reply -> remember(reply, sent));
  }

  /** Applies the change, and adds what decides how long the record lasts. */
  private @Nullable EffectRecord withRetention(
      Change change, @Nullable EffectRecord record, StoreTimeBounds now) {
    List<String> holders = record == null ? null : record.holders;
    boolean wasApplied = record != null && record.state == EffectRecord.State.APPLIED;
    EffectRecord next = change.apply(record, now);
    if (next == null) {
      return null;
    }
    next.holders = holders;
    String own = holder;
    if (own != null) {
      next.addHolder(own);
    }
    if (next.state == EffectRecord.State.APPLIED
        && next.keptUntil == null
        && (!wasApplied || next.holders != null)) {
      next.keptUntil = now.latest() + retention.toMillis();
    }
    // A task that is replayed much later must still get a new idempotency key.
    if (next.state == EffectRecord.State.NOT_APPLIED
        && next.generation() > 0
        && next.keptUntil == null) {
      next.keptUntil = now.latest() + retention.toMillis();
    }
    return next;
  }

  private static boolean mayHaveArrived(Throwable failure) {
    Throwable cause = StoreFailures.unwrap(failure);
    return !(cause instanceof StoreUnavailableException unavailable) || unavailable.sent();
  }

  /** A record is either in a list, or expires. */
  private Content<EffectRecord> contentOf(EffectRecord record, StoreTimeBounds now) {
    Content<EffectRecord> content = Content.of(record);
    if (record.isResolved()) {
      Long keptUntil = record.keptUntil;
      return record.holders == null || keptUntil == null
          ? content.expiringIn(retention)
          : content.listed(EffectRecord.HELD, null, Duration.ofMillis(keptUntil - now.earliest()));
    }
    Long since = record.doubtSince;
    long due =
        record.owner == null && since != null ? Math.min(since, now.latest()) : record.leaseUntil;
    return content.listed(
        EffectRecord.UNRESOLVED,
        Pages.groupOf(record.scope),
        Duration.ofMillis(due - now.latest()));
  }

  private StoreReply<EffectRecord> remember(StoreReply<EffectRecord> reply, long sentNanos) {
    view = new View(reply, sentNanos);
    lastWriteAmbiguous = false;
    return reply;
  }
}
