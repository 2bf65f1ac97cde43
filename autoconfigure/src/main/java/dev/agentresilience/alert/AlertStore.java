package dev.agentresilience.alert;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.Content;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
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

  private static final String LISTED = "known";

  /**
   * Long enough for a yearly task to resolve its alert, and an end to that of a task that is gone.
   */
  private static final Duration KEPT = Duration.ofDays(400);

  /** An edit that may be made more than once, each time on a fresh copy. */
  @FunctionalInterface
  interface Change {
    void apply(AlertRecord record, long now);
  }

  private final Records<AlertRecord> records;
  private final Timekeeper time;
  private final Map<String, Stored<AlertRecord>> seen = new ConcurrentHashMap<>();

  /** The store's clock, less this process's monotonic one. */
  private volatile @Nullable Long clockOffset;

  AlertStore(RecordStore store, Timekeeper time) {
    records = new Records<>(store, AlertRecord.KIND);
    this.time = time;
  }

  synchronized void refresh() {
    Set<String> ids = new HashSet<>();
    for (Stored<AlertRecord> stored : records.list(LISTED).scan(Pages.MOST).toList()) {
      ids.add(stored.id());
      remember(stored);
    }
    seen.keySet().retainAll(ids);
    if (!ids.isEmpty() && clockOffset == null) {
      readClock();
    }
  }

  synchronized void forget() {
    seen.clear();
    clockOffset = null;
  }

  /** The records as last seen, which are not to be changed. */
  List<AlertRecord> records() {
    return seen.values().stream().map(Stored::value).filter(Objects::nonNull).toList();
  }

  @Nullable AlertRecord find(AlertSubject subject) {
    return lastSeen(subject).value();
  }

  private Stored<AlertRecord> lastSeen(AlertSubject subject) {
    String id = subject.id();
    return seen.getOrDefault(id, records.absent(id));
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
    return await(
            records.untilWritten(
                lastSeen(subject).requireKey().asOf(now()),
                latest -> completedFuture(tryUpdate(latest, subject, change))))
        .written();
  }

  private StoreReply<AlertRecord> tryUpdate(
      StoreReply<AlertRecord> latest, AlertSubject subject, Change change) {

    AlertRecord record = latest.exists() ? latest.copyOfValue() : AlertRecord.of(subject);
    String before = Content.of(record).json();
    change.apply(record, now());
    Content<AlertRecord> next =
        Content.of(record)
            .listed(LISTED, null, Duration.ZERO)
            .expiringIn(
                record.open || !record.outboxes.isEmpty() ? KEPT : AlertRecord.QUIET_PERIOD);
    if (next.json().equals(before)) {
      return latest;
    }
    if (clockOffset == null) {
      readClock();
      return latest.asOf(now());
    }
    return follow(() -> records.replace(latest, next));
  }

  /** Gives a record to the receiver and removes it, unless one of its messages is on its way. */
  synchronized void moveTo(AlertSubject subject, Consumer<AlertRecord> receiver) {
    Stored<AlertRecord> known = lastSeen(subject);
    AlertRecord record = known.value();
    if (record != null
        && record.outboxes.values().stream().noneMatch(delivery -> delivery.sending)) {
      receiver.accept(record);
      follow(() -> records.delete(known));
    }
  }

  private void readClock() {
    long asked = localMillis();
    correctClock(await(records.now()), asked);
  }

  private StoreReply<AlertRecord> follow(
      Supplier<CompletableFuture<StoreReply<AlertRecord>>> request) {
    long asked = localMillis();
    StoreReply<AlertRecord> reply = await(request.get());
    correctClock(reply.now(), asked);
    if (reply.exists()) {
      remember(reply);
    } else {
      seen.remove(reply.id());
    }
    return reply;
  }

  /** The store read its clock at some point of the round trip, so a slow answer says little. */
  private void correctClock(long storeTime, long asked) {
    long leastOffset = storeTime - localMillis();
    long mostOffset = storeTime - asked;
    Long known = clockOffset;
    clockOffset = known == null ? leastOffset : Math.max(leastOffset, Math.min(mostOffset, known));
  }

  /** Keeps the copy that it has of the same revision, whose JSON has been read already. */
  private void remember(Stored<AlertRecord> stored) {
    seen.merge(
        stored.id(),
        stored,
        (known, next) -> known.revision().equals(next.revision()) ? known : next);
  }

  private long localMillis() {
    return TimeUnit.NANOSECONDS.toMillis(time.nanos());
  }
}
