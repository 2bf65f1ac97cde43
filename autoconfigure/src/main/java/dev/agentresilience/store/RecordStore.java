package dev.agentresilience.store;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Small records under compare-and-set, with time told by the store's own clock. Only {@link
 * Records} calls it, and the code that keeps {@linkplain Total totals}.
 *
 * <p>No method blocks or throws, and none joins the caller's transaction. A lost race is a {@link
 * Reply}; an outage fails the future with {@link StoreUnavailableException}, and a write that
 * failed in that way may still have happened. Futures may complete on an I/O or timer thread.
 *
 * <p>A write is safe to deliver twice: where the record already has the write's revision, it is
 * reported as written and changes nothing.
 */
public interface RecordStore {

  /** The time by the store's clock, in epoch milliseconds. */
  CompletableFuture<Long> now();

  /** Reads a record. The reply is never {@link Reply#written()}. */
  CompletableFuture<Reply> get(RecordKey key);

  /** Creates the record unless it exists. An expired record does not exist. */
  CompletableFuture<Reply> putIfAbsent(RecordKey key, Write write);

  /** Replaces the record if it exists and has the expected revision. */
  CompletableFuture<Reply> compareAndSet(RecordKey key, String expectedRevision, Write write);

  /** Replaces the record as it was seen, or creates it where none was. */
  default CompletableFuture<Reply> putOver(
      RecordKey key, @Nullable StoredRecord seen, Write write) {
    return seen == null ? putIfAbsent(key, write) : compareAndSet(key, seen.revision(), write);
  }

  /** Removes the record if it exists and has the expected revision. */
  CompletableFuture<Reply> compareAndDelete(RecordKey key, String expectedRevision);

  /**
   * Changes one record and adds to totals, all or nothing, in one round trip that loses no race for
   * a total. Nothing changes unless the record is as expected and each total stays within its
   * limit. The record makes it safe to deliver twice.
   */
  CompletableFuture<Added> add(Addition addition);

  /** Lists records by due time, then id. Its cost does not grow with records in other states. */
  CompletableFuture<List<StoredRecord>> list(Query query);

  /** The same page as {@link #list} gives, for which a remote store reads no record's content. */
  CompletableFuture<List<Cursor>> positions(Query query);

  /**
   * Where a record lives.
   *
   * @param kind a short lower-case word, such as {@code effect}
   * @param id up to 128 characters of {@code [A-Za-z0-9_-]}; users' text is hashed first
   */
  record RecordKey(String kind, String id) {}

  /**
   * A record's next content.
   *
   * @param revision unique to this write, up to 64 characters of {@code [A-Za-z0-9_.-]}
   * @param listing how {@link #list} finds the record, or null if it need not
   * @param expiresIn how long after this write the record vanishes, or null for never
   * @param bulk whether its kind is {@linkplain RecordKind#inBulk written in bulk}
   */
  record Write(
      String revision,
      String json,
      @Nullable Listing listing,
      @Nullable Duration expiresIn,
      boolean bulk) {
    public Write(
        String revision, String json, @Nullable Listing listing, @Nullable Duration expiresIn) {
      this(revision, json, listing, expiresIn, false);
    }
  }

  /**
   * A record's place in the lists.
   *
   * @param state a short lower-case word
   * @param group a second filter with the form of an id, such as the hash of a tenant
   * @param dueIn the due time, from this write; negative for one in the past
   */
  record Listing(String state, @Nullable String group, Duration dueIn) {}

  /**
   * A record as stored. Times are epoch milliseconds by the store's clock.
   *
   * @param createdAt when {@link #putIfAbsent} made it; later writes leave it alone
   * @param dueAt 0 where it has no listing
   * @param missingKey the id of the key that it is encrypted with, if this process lacks that
   */
  record StoredRecord(
      String id,
      String revision,
      String json,
      long createdAt,
      long dueAt,
      @Nullable String missingKey) {
    public StoredRecord(String id, String revision, String json, long createdAt, long dueAt) {
      this(id, revision, json, createdAt, dueAt, null);
    }
  }

  /**
   * The answer to one round trip.
   *
   * @param written whether the write or the removal took place
   * @param current the record as it stands afterwards
   * @param now epoch milliseconds by the store's clock; for a record that this round trip created,
   *     its {@code createdAt}
   */
  record Reply(boolean written, @Nullable StoredRecord current, long now) {}

  /**
   * One page of a list.
   *
   * @param group only records of this group, or null for all
   * @param dueOnly only records whose due time has come
   * @param after where the page before ended
   * @param limit from 1 to 1,000
   * @param bulk whether the kind is {@linkplain RecordKind#inBulk written in bulk}
   */
  record Query(
      String kind,
      String state,
      @Nullable String group,
      boolean dueOnly,
      @Nullable Cursor after,
      int limit,
      boolean bulk) {
    public Query(
        String kind,
        String state,
        @Nullable String group,
        boolean dueOnly,
        @Nullable Cursor after,
        int limit) {
      this(kind, state, group, dueOnly, after, limit, false);
    }
  }

  /** A position in a list. */
  record Cursor(long dueAt, String id) {
    public static Cursor after(StoredRecord last) {
      return new Cursor(last.dueAt(), last.id());
    }
  }

  /**
   * A change of a reservation, and what it adds to totals.
   *
   * @param id of a record of the kind {@link #KIND}
   * @param expected its revision, or null if it must not exist
   * @param write null to remove it
   * @param increments each for another total, in any order
   */
  record Addition(
      String id, @Nullable String expected, @Nullable Write write, List<Increment> increments) {

    public static final String KIND = "reservation";

    public RecordKey key() {
      return new RecordKey(KIND, id);
    }
  }

  /**
   * What is added to one {@link Total}, which is created if need be.
   *
   * @param change either part may be negative
   * @param limit the most that its two parts may come to together, or null
   * @param group its group in {@link Total#LIST}, if this creates it
   * @param expiresIn how long it lasts, if this creates it; null for ever
   */
  record Increment(
      String id,
      Total change,
      @Nullable BigDecimal limit,
      @Nullable String group,
      @Nullable Duration expiresIn) {

    public boolean fits(Total before) {
      return limit == null || before.plus(change).sum().compareTo(limit) <= 0;
    }

    /** The write that creates it with these amounts. */
    public Write creating(Total total) {
      return new Write(
          Total.REVISION, total.json(), new Listing(Total.LIST, group, Duration.ZERO), expiresIn);
    }
  }

  /**
   * The answer to an addition.
   *
   * @param totals as they stand afterwards, in the order of the increments
   */
  record Added(Reply reply, List<Total> totals) {}
}
