package dev.agentresilience.effect;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.SerialQueue;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Applies changes to one record by compare-and-set, one at a time. It starts from what it last saw,
 * at first from nothing, so a change that meets no rival costs one round trip.
 */
final class EffectRecordUpdater {
  private static final int MAX_LOST_RACES = 100;

  /** A change may be applied again, to a newer record, so it only reads what lies outside it. */
  @FunctionalInterface
  interface Change {
    /** Edits or replaces the record, which is null where there is none. Null removes it. */
    @Nullable EffectRecord apply(@Nullable EffectRecord record, StoreTimeBounds now);
  }

  /**
   * One reply, with the local times between which the store gave it.
   *
   * @param record not to be edited; null where there is none or it cannot be read
   */
  record View(
      @Nullable StoredRecord stored,
      @Nullable EffectRecord record,
      boolean ownWrite,
      long storeNow,
      long sentNanos) {
    /** Another writer's text may spell the same record differently. */
    boolean holds(@Nullable String json) {
      if (stored == null || record == null) {
        return json == null;
      }
      return (ownWrite ? stored.json() : record.toJson()).equals(json);
    }

    @Nullable EffectRecord copyToEdit() {
      return record == null ? null : record.copy();
    }

    StoreTimeBounds at(long nanos) {
      if (stored == null) {
        return new StoreTimeBounds(0, 0, nanos);
      }
      long replied = storeNow - stored.createdAt();
      return new StoreTimeBounds(
          replied, replied + TimeUnit.NANOSECONDS.toMillis(nanos - sentNanos) + 1, nanos);
    }
  }

  private final RecordStore store;
  private final Timekeeper time;
  private final RecordKey key;
  private final Duration retention;
  private final SerialQueue queue = new SerialQueue();
  private volatile View view = new View(null, null, false, 0, 0);
  private volatile boolean writeInDoubt;
  private volatile @Nullable String holder;
  private volatile boolean isHeldBeside;

  EffectRecordUpdater(RecordStore store, Timekeeper time, String id, Duration retention) {
    this.store = store;
    this.time = time;
    this.key = new RecordKey(EffectRecord.KIND, id);
    this.retention = retention;
  }

  /** Names a task's run in the record, from the next update on. */
  void holdFor(String holder) {
    this.holder = holder;
  }

  /** Stores the holder beside a record that has had no room for it. */
  CompletableFuture<View> holdBeside(View seen) {
    String own = holder;
    EffectRecord record = seen.record();
    if (own == null || record == null || record.isHeldBy(own) || isHeldBeside) {
      return completedFuture(seen);
    }
    EffectUse use = EffectUse.byHolder(key.id(), own);
    return store
        .putIfAbsent(use.address(), use.write(HeldEffects.LATEST_CHECK))
        .thenCompose(
            reply -> {
              isHeldBeside = true;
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
            readFirst || writeInDoubt
                ? read().thenCompose(reply -> apply(change, 0))
                : apply(change, 0));
  }

  private CompletableFuture<Reply> read() {
    long sent = time.nanos();
    return store.get(key).thenApply(reply -> saw(reply, null, sent));
  }

  private CompletableFuture<View> apply(Change change, int lostRaces) {
    View from = view;
    StoredRecord stored = from.stored();
    EffectRecord record = from.copyToEdit();
    if (stored != null && record == null) {
      return completedFuture(from);
    }
    long sent = time.nanos();
    StoreTimeBounds now = from.at(sent);
    EffectRecord next = withRetention(change, record, now);
    String after = next == null ? null : next.toJson();
    if (from.holds(after)) {
      return completedFuture(from);
    }
    if (lostRaces == MAX_LOST_RACES) {
      return failedFuture(new StoreUnavailableException("The record keeps changing", null, false));
    }
    return send(stored, next, after, now)
        .whenComplete(
            (reply, failure) -> {
              if (failure != null && mayHaveArrived(failure)) {
                writeInDoubt = true;
              }
            })
        .thenCompose(
            reply ->
                saw(reply, next, sent).written()
                    ? completedFuture(view)
                    : apply(change, lostRaces + 1));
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
    return next;
  }

  private static boolean mayHaveArrived(Throwable failure) {
    Throwable cause = StoreFailures.unwrap(failure);
    return !(cause instanceof StoreUnavailableException unavailable) || unavailable.sent();
  }

  private CompletableFuture<Reply> send(
      @Nullable StoredRecord stored,
      @Nullable EffectRecord next,
      @Nullable String json,
      StoreTimeBounds now) {
    if (next == null || json == null) {
      return store.compareAndDelete(key, requireNonNull(stored).revision());
    }
    String revision = UUID.randomUUID().toString();
    Listing listing = listing(next, now);
    Write write = new Write(revision, json, listing, listing == null ? retention : null);
    return store.putOver(key, stored, write);
  }

  /** Null for a record that expires. */
  private static @Nullable Listing listing(EffectRecord record, StoreTimeBounds now) {
    if (record.isSettled()) {
      Long keptUntil = record.keptUntil;
      return record.holders == null || keptUntil == null
          ? null
          : new Listing(EffectRecord.HELD, null, Duration.ofMillis(keptUntil - now.earliest()));
    }
    Long since = record.doubtSince;
    long due =
        record.owner == null && since != null ? Math.min(since, now.latest()) : record.leaseUntil;
    return new Listing(
        EffectRecord.UNSETTLED, Pages.groupOf(record.scope), Duration.ofMillis(due - now.latest()));
  }

  private Reply saw(Reply reply, @Nullable EffectRecord sent, long sentNanos) {
    StoredRecord current = reply.current();
    EffectRecord record =
        current == null ? null : reply.written() ? sent : EffectRecord.read(current.json());
    view = new View(current, record, reply.written(), reply.now(), sentNanos);
    writeInDoubt = false;
    return reply;
  }
}
