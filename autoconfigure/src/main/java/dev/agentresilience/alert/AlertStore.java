package dev.agentresilience.alert;

import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The alerts in one store, and the copy of them that was last seen. There is one record for each
 * cause and name, so all of them fit in memory. Only the alerts' own threads wait here.
 */
final class AlertStore {
  private static final String KIND = "alert";
  private static final String LISTED = "known";
  private static final int MOST_RACES = 100;

  /**
   * Long enough for a yearly task to resolve its alert, and an end to that of a task that is gone.
   */
  private static final Duration KEPT = Duration.ofDays(400);

  /** An edit that may be made more than once, each time on a fresh copy. */
  @FunctionalInterface
  interface Change {
    void apply(AlertRecord record, long now);
  }

  private record Seen(StoredRecord stored, @Nullable AlertRecord record) {}

  private final RecordStore store;
  private final Timekeeper time;
  private final Map<String, Seen> seen = new ConcurrentHashMap<>();

  /** The store's clock, less this process's monotonic one. */
  private volatile @Nullable Long clockOffset;

  AlertStore(RecordStore store, Timekeeper time) {
    this.store = store;
    this.time = time;
  }

  synchronized void refresh() {
    Set<String> ids = new HashSet<>();
    Cursor after = null;
    List<StoredRecord> page;
    do {
      page =
          StoreFailures.await(store.list(new Query(KIND, LISTED, null, false, after, Pages.MOST)));
      for (StoredRecord stored : page) {
        ids.add(stored.id());
        remember(stored);
        after = Cursor.after(stored);
      }
    } while (page.size() == Pages.MOST);
    seen.keySet().retainAll(ids);
    if (after != null && clockOffset == null) {
      readClock();
    }
  }

  /** The records as last seen, which are not to be changed. */
  List<AlertRecord> records() {
    return seen.values().stream().map(Seen::record).filter(Objects::nonNull).toList();
  }

  @Nullable AlertRecord find(AlertSubject subject) {
    Seen known = seen.get(subject.id());
    return known == null ? null : known.record();
  }

  /** The store's time, as far as it is known. */
  long now() {
    Long offset = clockOffset;
    return offset == null ? time.now().toEpochMilli() : offset + localMillis();
  }

  /**
   * Whether anything was written. A change that would leave the last copy as it is costs nothing.
   */
  synchronized boolean update(AlertSubject subject, Change change) {
    RecordKey key = new RecordKey(KIND, subject.id());
    for (int races = 0; races < MOST_RACES; races++) {
      Seen known = seen.get(key.id());
      AlertRecord record =
          known == null ? AlertRecord.of(subject) : AlertRecord.read(known.stored().json());
      if (record == null) {
        return false;
      }
      String before = record.toJson();
      change.apply(record, now());
      String json = record.toJson();
      if (json.equals(before)) {
        return false;
      }
      if (clockOffset == null) {
        readClock();
        continue;
      }
      Write write =
          new Write(
              UUID.randomUUID().toString(),
              json,
              new Listing(LISTED, null, Duration.ZERO),
              record.open || !record.outboxes.isEmpty() ? KEPT : AlertRecord.CALM);
      if (follow(key, () -> store.putOver(key, known == null ? null : known.stored(), write))) {
        return true;
      }
    }
    throw new StoreUnavailableException("Other processes keep changing an alert", null, true);
  }

  /** Hands a record over and removes it, unless one of its messages is on its way. */
  synchronized void handOver(AlertSubject subject, Consumer<AlertRecord> receiver) {
    Seen known = seen.get(subject.id());
    AlertRecord record = known == null ? null : known.record();
    if (known != null
        && record != null
        && record.outboxes.values().stream().noneMatch(box -> box.sending)) {
      receiver.accept(record);
      RecordKey key = new RecordKey(KIND, subject.id());
      follow(key, () -> store.compareAndDelete(key, known.stored().revision()));
    }
  }

  private void readClock() {
    RecordKey none = new RecordKey(KIND, "clock");
    follow(none, () -> store.get(none));
  }

  private boolean follow(RecordKey key, Supplier<CompletableFuture<Reply>> request) {
    long asked = localMillis();
    Reply reply = StoreFailures.await(request.get());
    correctClock(reply.now() - localMillis(), reply.now() - asked);
    StoredRecord current = reply.current();
    if (current == null) {
      seen.remove(key.id());
    } else {
      remember(current);
    }
    return reply.written();
  }

  /** The store read its clock at some point of the round trip, so a slow answer says little. */
  private void correctClock(long leastOffset, long mostOffset) {
    Long known = clockOffset;
    clockOffset = known == null ? leastOffset : Math.max(leastOffset, Math.min(mostOffset, known));
  }

  private void remember(StoredRecord stored) {
    Seen known = seen.get(stored.id());
    if (known == null || !known.stored().revision().equals(stored.revision())) {
      seen.put(stored.id(), new Seen(stored, AlertRecord.read(stored.json())));
    }
  }

  private long localMillis() {
    return TimeUnit.NANOSECONDS.toMillis(time.nanos());
  }
}
