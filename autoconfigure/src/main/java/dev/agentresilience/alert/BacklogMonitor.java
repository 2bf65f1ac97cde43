package dev.agentresilience.alert;

import dev.agentresilience.AlertCause;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.time.Timekeeper;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Keeps the alerts of one backlog in step with it. */
final class BacklogMonitor {
  /** Finds what a process left when it died, and what only time has changed. */
  private static final long EVERY_NANOS = TimeUnit.SECONDS.toNanos(30);

  private static final Log log = LogFactory.getLog(BacklogMonitor.class);

  private final AlertCause cause;
  private final Backlog backlog;
  private final Timekeeper time;
  private final AtomicBoolean outdated = new AtomicBoolean(true);
  private volatile LongSummaryStatistics since = new LongSummaryStatistics();
  private long readAtNanos;

  BacklogMonitor(AlertCause cause, Backlog backlog, Timekeeper time) {
    this.cause = cause;
    this.backlog = backlog;
    this.time = time;
  }

  void outdate() {
    outdated.set(true);
  }

  boolean isOutdated() {
    return outdated.get();
  }

  LongSummaryStatistics since() {
    return since;
  }

  void readIfDue(AlertStore store, List<ChannelRoute> routes) {
    if (outdated.getAndSet(false) || time.nanos() - readAtNanos >= EVERY_NANOS) {
      readAtNanos = time.nanos();
      try {
        read(store, routes);
      } catch (StoreUnavailableException unreachable) {
        outdate();
      } catch (RuntimeException unexpected) {
        log.error("The items behind " + cause + " alerts could not be read", unexpected);
      }
    }
  }

  /** The alerts are read before the items, so a change of either in between shows as a mismatch. */
  private void read(AlertStore store, List<ChannelRoute> routes) {
    Map<String, Long> generations = new HashMap<>();
    store.records().stream()
        .filter(record -> record.cause == cause)
        .forEach(record -> generations.put(record.subject, record.generation));
    Backlog.Snapshot snapshot = backlog.read();
    since =
        snapshot.items().stream()
            .mapToLong(item -> item.since().toEpochMilli())
            .summaryStatistics();
    Map<String, List<Backlog.Item>> bySubject =
        snapshot.items().stream()
            .sorted(Comparator.comparing(Backlog.Item::since))
            .collect(
                Collectors.groupingBy(Backlog.Item::subject, TreeMap::new, Collectors.toList()));
    if (snapshot.complete()) {
      generations.keySet().forEach(subject -> bySubject.putIfAbsent(subject, List.of()));
    }
    bySubject.forEach(
        (subject, items) ->
            store.update(
                new AlertSubject(cause, subject),
                (record, now) -> {
                  if (record.generation == generations.getOrDefault(subject, 0L)) {
                    record.waiting(items, routes, now);
                  } else {
                    outdate();
                  }
                }));
  }
}
