package dev.agentresilience.store.backend;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.StoreUnavailableException.Trouble;
import dev.agentresilience.store.Total;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Records in this process's heap. Every future is complete when it is returned.
 *
 * <p>At 250,000 records or 128 MiB of JSON, new records are refused. Nothing is evicted, because a
 * forgotten effect would run again, and a record that exists can always be replaced, so that an
 * effect that has run can store its result.
 */
public final class MemoryRecordStore extends CheckedRecordStore {

  private static final Log log = LogFactory.getLog(MemoryRecordStore.class);
  private static final int MAX_RECORDS = 250_000;
  private static final long MAX_BYTES = 128L << 20;
  private static final int REMOVALS_PER_WRITE = 16;
  private static final long MILLIS_BETWEEN_WARNINGS = TimeUnit.MINUTES.toMillis(1);
  private static final long NEVER = Long.MAX_VALUE;

  private record ListName(String kind, String state, @Nullable String group) {}

  private record Entry(RecordKey key, StoredRecord stored, List<ListName> lists, long expiresAt) {
    long bytes() {
      return (long) Character.BYTES * stored.json().length();
    }
  }

  private final Map<RecordKey, Entry> entries = new HashMap<>();
  private final Map<ListName, NavigableSet<StoredRecord>> lists = new HashMap<>();
  private final NavigableSet<Entry> byExpiry =
      new TreeSet<>(
          Comparator.comparingLong(Entry::expiresAt)
              .thenComparing(entry -> entry.key().id())
              .thenComparing(entry -> entry.key().kind()));
  private final Timekeeper time;
  private final long epochMillisAtZero;
  private final int maxRecords;
  private final long maxBytes;
  private long bytes;
  private long refusedBytes;
  private long nextWarningAt = Long.MIN_VALUE;
  private @Nullable String whyNotDurable;
  private boolean refusedLastingRecord;

  public MemoryRecordStore(Timekeeper time) {
    this(time, MAX_RECORDS, MAX_BYTES);
  }

  MemoryRecordStore(Timekeeper time, int maxRecords, long maxBytes) {
    this.time = time;
    this.epochMillisAtZero = time.now().minusNanos(time.nanos()).toEpochMilli();
    this.maxRecords = maxRecords;
    this.maxBytes = maxBytes;
  }

  /** Monotonic, so that setting the system's clock ends no lease and expires no record. */
  private long millis() {
    return epochMillisAtZero + TimeUnit.NANOSECONDS.toMillis(time.nanos());
  }

  @Override
  protected CompletableFuture<Long> readClock() {
    return completedFuture(millis());
  }

  @Override
  protected synchronized CompletableFuture<Reply> read(RecordKey key) {
    long now = millis();
    return reply(false, live(key, now), now);
  }

  @Override
  protected synchronized CompletableFuture<Reply> write(
      RecordKey key, @Nullable String expected, Write write) {
    long now = millis();
    for (int removed = 0; removed < REMOVALS_PER_WRITE; removed++) {
      if (!removeOneExpired(now)) {
        break;
      }
    }
    Entry old = live(key, now);
    String revision = old == null ? null : old.stored().revision();
    if (write.revision().equals(revision)) {
      return reply(true, old, now);
    }
    if (!Objects.equals(expected, revision)) {
      return reply(false, old, now);
    }
    Entry next = entry(key, write, old == null ? now : old.stored().createdAt(), now);
    if (old == null) {
      makeRoom(next, now);
    } else {
      remove(old);
    }
    add(next);
    return reply(true, next, now);
  }

  @Override
  protected synchronized CompletableFuture<Reply> delete(RecordKey key, String expected) {
    long now = millis();
    Entry old = live(key, now);
    if (old == null || !old.stored().revision().equals(expected)) {
      return reply(false, old, now);
    }
    remove(old);
    return reply(true, null, now);
  }

  @Override
  protected synchronized CompletableFuture<Added> addToTotals(Addition addition) {
    long now = millis();
    List<Total> before = new ArrayList<>();
    for (Increment increment : addition.increments()) {
      Entry total = live(Total.key(increment.id()), now);
      before.add(Total.of(total == null ? null : total.stored()));
    }
    Entry old = live(addition.key(), now);
    Write write = addition.write();
    boolean isRepeat =
        old != null && write != null && write.revision().equals(old.stored().revision());
    List<Total> after = RecordRules.totalsAfter(addition, before);
    if (isRepeat || after == null) {
      return reply(isRepeat, old, now).thenApply(reply -> new Added(reply, before));
    }
    return (write == null
            ? delete(addition.key(), requireNonNull(addition.expected()))
            : write(addition.key(), addition.expected(), write))
        .thenApply(
            reply -> {
              for (int index = 0; reply.written() && index < after.size(); index++) {
                put(addition.increments().get(index), after.get(index), now);
              }
              return new Added(reply, reply.written() ? after : before);
            });
  }

  /** It needs no room, since a full store has refused the reservation. */
  private void put(Increment increment, Total total, long now) {
    RecordKey key = Total.key(increment.id());
    Entry old = entries.get(key);
    if (old == null) {
      add(entry(key, increment.creating(total), now, now));
      return;
    }
    remove(old);
    long createdAt = old.stored().createdAt();
    StoredRecord stored =
        new StoredRecord(key.id(), Total.REVISION, total.json(), createdAt, createdAt);
    add(new Entry(key, stored, old.lists(), old.expiresAt()));
  }

  @Override
  protected synchronized CompletableFuture<List<StoredRecord>> page(Query query) {
    long now = millis();
    boolean expiredRemain = true;
    while (expiredRemain) {
      expiredRemain = removeOneExpired(now);
    }
    NavigableSet<StoredRecord> list =
        lists.get(new ListName(query.kind(), query.state(), query.group()));
    if (list == null) {
      return completedFuture(List.of());
    }
    Cursor after = query.after();
    if (after != null) {
      list = list.tailSet(new StoredRecord(after.id(), "", "", 0, after.dueAt()), false);
    }
    return completedFuture(
        list.stream()
            .takeWhile(stored -> !query.dueOnly() || stored.dueAt() <= now)
            .limit(query.limit())
            .toList());
  }

  @Override
  protected CompletableFuture<List<Cursor>> pageOfPositions(Query query) {
    return page(query).thenApply(page -> page.stream().map(Cursor::after).toList());
  }

  /** From now on it refuses effects, approvals and tasks, with this message. */
  public synchronized void refuseLastingRecords(String why) {
    whyNotDurable = why;
  }

  private static Entry entry(RecordKey key, Write write, long createdAt, long now) {
    Listing listing = write.listing();
    long dueAt = listing == null ? 0 : now + RecordRules.dueInMillis(listing);
    Duration expiresIn = write.expiresIn();
    return new Entry(
        key,
        new StoredRecord(key.id(), write.revision(), write.json(), createdAt, dueAt),
        listing == null ? List.of() : listsOf(key.kind(), listing),
        expiresIn == null ? NEVER : now + RecordRules.expiresInMillis(expiresIn));
  }

  private static List<ListName> listsOf(String kind, Listing listing) {
    ListName all = new ListName(kind, listing.state(), null);
    return listing.group() == null
        ? List.of(all)
        : List.of(all, new ListName(kind, listing.state(), listing.group()));
  }

  private void makeRoom(Entry next, long now) {
    if (whyNotDurable != null && RecordRules.mustLast(next.key())) {
      refusedLastingRecord = true;
      throw new StoreUnavailableException(Trouble.NOT_DURABLE, whyNotDurable);
    }
    if (!hasRoomFor(next.bytes(), now)) {
      refusedBytes = next.bytes();
      if (now >= nextWarningAt) {
        nextWarningAt = now + MILLIS_BETWEEN_WARNINGS;
        log.warn(fullMessage());
      }
      throw new StoreUnavailableException(Trouble.FULL, fullMessage());
    }
  }

  private boolean hasRoomFor(long needed, long now) {
    while (entries.size() >= maxRecords || bytes + needed > maxBytes) {
      if (!removeOneExpired(now)) {
        return false;
      }
    }
    return true;
  }

  private String fullMessage() {
    return "The memory store is full (its limits are "
        + maxRecords
        + " records and "
        + maxBytes
        + " bytes). Shorten idempotency.retention, or set agent.resilience.store.type to redis or jdbc.";
  }

  /** Why it refuses new records, or null. It is full until the last one refused would fit. */
  public synchronized @Nullable String problem() {
    if (refusedLastingRecord) {
      return whyNotDurable;
    }
    if (!hasRoomFor(refusedBytes, millis())) {
      return fullMessage();
    }
    refusedBytes = 0;
    return null;
  }

  private @Nullable Entry live(RecordKey key, long now) {
    Entry entry = entries.get(key);
    if (entry != null && entry.expiresAt() <= now) {
      remove(entry);
      return null;
    }
    return entry;
  }

  private boolean removeOneExpired(long now) {
    if (byExpiry.isEmpty() || byExpiry.first().expiresAt() > now) {
      return false;
    }
    remove(byExpiry.first());
    return true;
  }

  private void add(Entry entry) {
    entries.put(entry.key(), entry);
    bytes += entry.bytes();
    if (entry.expiresAt() != NEVER) {
      byExpiry.add(entry);
    }
    for (ListName name : entry.lists()) {
      lists
          .computeIfAbsent(name, absent -> new TreeSet<>(RecordRules.LIST_ORDER))
          .add(entry.stored());
    }
  }

  private void remove(Entry entry) {
    entries.remove(entry.key());
    bytes -= entry.bytes();
    byExpiry.remove(entry);
    for (ListName name : entry.lists()) {
      NavigableSet<StoredRecord> list = requireNonNull(lists.get(name));
      list.remove(entry.stored());
      if (list.isEmpty()) {
        lists.remove(name);
      }
    }
  }

  private static CompletableFuture<Reply> reply(
      boolean written, @Nullable Entry current, long now) {
    return completedFuture(new Reply(written, current == null ? null : current.stored(), now));
  }
}
