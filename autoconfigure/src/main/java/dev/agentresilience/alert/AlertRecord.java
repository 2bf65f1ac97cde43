package dev.agentresilience.alert;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.agentresilience.AlertCause;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.Versioned;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One alert as it is stored, with the rules for when people hear of it. Times are the store's. */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
@JsonInclude(JsonInclude.Include.NON_NULL)
final class AlertRecord implements Versioned {

  static final RecordKind<AlertRecord> KIND = RecordKind.of("alert", AlertRecord.class, 1);

  /**
   * An alert that keeps coming back within this time is resolved only after as long a quiet period.
   */
  static final Duration QUIET_PERIOD = Duration.ofMinutes(5);

  private static final int RETURNS_THAT_ARE_FLAPPING = 2;
  private static final long FOLLOW_UP_MILLIS = TimeUnit.HOURS.toMillis(1);
  private static final long WORKING_MILLIS = TimeUnit.MINUTES.toMillis(1);
  private static final long HOLD_MILLIS = TimeUnit.SECONDS.toMillis(90);

  int v;
  AlertCause cause = AlertCause.TASK_FAILING;
  String subject = "";
  boolean open;

  /**
   * Failures in a row, or items that wait. While it is 0, an open alert waits for its quiet period
   * to end.
   */
  int count;

  long failedAt;

  /** The process of the last failure, whose own reports are in order whatever the clocks say. */
  String failedIn = "";

  long clearedAt;
  long resolvedAt;

  /** How often it has opened again with no quiet period in between. */
  int returns;

  /** Grows with each change of a backlog's alert, so that an older reading cannot undo it. */
  long generation;

  String newestItem = "";

  /** The processes in which the trouble lasts, each with the time until which that is believed. */
  Map<String, Long> holders = new TreeMap<>();

  /** When people hear of the items that have joined since they were told. */
  long followUpAt;

  /** The newest item that people have heard of, and since when it waits. */
  String announcedItem = "";

  long announcedItemSince;

  /** The channels that have been told, and so will hear of the recovery. */
  TreeSet<String> told = new TreeSet<>();

  Map<String, PendingDelivery> outboxes = new TreeMap<>();

  /** In a copy kept in memory: the channels that had been told before the store was lost. */
  @Nullable TreeSet<String> inherited;

  private AlertRecord() {}

  static AlertRecord of(AlertSubject subject) {
    AlertRecord record = new AlertRecord();
    record.v = 1;
    record.cause = subject.cause();
    record.subject = subject.subject();
    return record;
  }

  @Override
  public int v() {
    return v;
  }

  AlertSubject alertSubject() {
    return new AlertSubject(cause, subject);
  }

  void failed(String process, int times, String detail, long at, List<ChannelRoute> routes) {
    begin(at);
    count = (int) Math.min((long) count + times, Integer.MAX_VALUE);
    failedAt = Math.max(failedAt, at);
    failedIn = process;
    announce(detail, false, routes, at);
  }

  /** A success from before another process's failure says nothing of that failure. */
  void succeeded(String process, long at) {
    if (process.equals(failedIn) || at >= failedAt) {
      clear(at);
    }
  }

  void heldBy(String process, int failures, String detail, List<ChannelRoute> routes, long now) {
    begin(now);
    if (holders.getOrDefault(process, 0L) - now < HOLD_MILLIS * 2 / 3) {
      holders.put(process, now + HOLD_MILLIS);
    }
    count = Math.max(count, failures);
    announce(detail, false, routes, now);
  }

  void releasedBy(String process, long now) {
    if (holders.remove(process) != null && holders.isEmpty()) {
      clear(now);
    }
  }

  /** Follows a backlog, of which the items are given oldest first. */
  void waiting(List<Backlog.Item> items, List<ChannelRoute> routes, long now) {
    String newestId = items.isEmpty() ? "" : items.get(items.size() - 1).id();
    if (items.size() != count || !newestId.equals(newestItem)) {
      generation++;
      newestItem = newestId;
    }
    if (items.isEmpty()) {
      clear(now);
      return;
    }
    Backlog.Item newest = items.get(items.size() - 1);
    long newestSince = newest.since().toEpochMilli();
    boolean unannounced = !newest.id().equals(announcedItem) && newestSince >= announcedItemSince;
    if (items.get(0).since().toEpochMilli() > announcedItemSince) {
      // All that people were told of is handled. They get a moment to work through the rest.
      followUpAt = Math.min(followUpAt, now + WORKING_MILLIS);
    }
    boolean again = unannounced && (count == 0 || now >= followUpAt);
    begin(now);
    count = items.size();
    String detail = AlertText.detail(count == 1 ? "Id" : "Latest id", newest.id(), newest.detail());
    if (announce(detail, again, routes, now)) {
      announcedItem = newest.id();
      announcedItemSince = newestSince;
    }
  }

  /** Does what only needed time: forgets processes that are gone, and ends a quiet period. */
  void age(long now) {
    if (holders.values().removeIf(until -> until <= now) && holders.isEmpty()) {
      clear(now);
    }
    if (open && count == 0 && now - clearedAt >= QUIET_PERIOD.toMillis()) {
      resolve(now);
    }
  }

  /**
   * A copy to go on with in memory. What is undelivered stays with the store, to keep its order.
   */
  void continueFrom(AlertRecord stored) {
    open = stored.open;
    count = stored.count;
    clearedAt = stored.clearedAt;
    holders.putAll(stored.holders);
    told.addAll(stored.told);
    told.removeAll(stored.outboxes.keySet());
    inherited = new TreeSet<>(told);
  }

  /** Takes over what happened in one process's memory while the store was unreachable. */
  void mergeFrom(AlertRecord local, long now) {
    local.outboxes.forEach(
        (channel, delivery) -> delivery.messages.forEach(message -> enqueue(channel, message)));
    if (local.inherited != null) {
      told.removeAll(local.inherited);
    }
    told.addAll(local.told);
    if (local.open) {
      open = true;
      count = Math.max(count, local.count);
      clearedAt = local.clearedAt;
      failedAt = Math.max(failedAt, local.failedAt);
      failedIn = local.failedIn;
      holders.putAll(local.holders);
    } else if (open && local.resolvedAt >= failedAt) {
      holders.clear();
      resolve(now);
    }
  }

  private void begin(long now) {
    if (!open) {
      open = true;
      returns = resolvedAt != 0 && now - resolvedAt < QUIET_PERIOD.toMillis() ? returns + 1 : 0;
    }
  }

  private boolean announce(String detail, boolean again, List<ChannelRoute> routes, long now) {
    Set<String> channels = new TreeSet<>();
    for (ChannelRoute route : routes) {
      if (route.wants(cause, count) && (told.add(route.name()) || again)) {
        channels.add(route.name());
      }
    }
    if (channels.isEmpty()) {
      return false;
    }
    if (told.contains(ChannelRoute.EVENTS)) {
      channels.add(ChannelRoute.EVENTS);
    }
    AlertMessage message = new AlertMessage(UUID.randomUUID().toString(), count, detail, now);
    channels.forEach(channel -> enqueue(channel, message));
    followUpAt = now + FOLLOW_UP_MILLIS;
    return true;
  }

  private void clear(long now) {
    if (open && count > 0) {
      count = 0;
      clearedAt = now;
      if (returns < RETURNS_THAT_ARE_FLAPPING) {
        resolve(now);
      }
    }
  }

  private void resolve(long now) {
    AlertMessage message = new AlertMessage(UUID.randomUUID().toString(), 0, "", now);
    told.forEach(channel -> enqueue(channel, message));
    told.clear();
    open = false;
    count = 0;
    resolvedAt = now;
  }

  private void enqueue(String channel, AlertMessage message) {
    outboxes.computeIfAbsent(channel, absent -> new PendingDelivery()).add(message);
  }
}
