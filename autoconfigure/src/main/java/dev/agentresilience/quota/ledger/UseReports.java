package dev.agentresilience.quota.ledger;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.Content;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Stores this process's use of the domains' rates, and reads the others' when they come or go. */
final class UseReports {
  private static final String LIST = "all";
  private static final int PAGE = 100;

  /** The others notice a change at their next poll, and report their use at the one after. */
  private static final int READINGS_AFTER_A_CHANGE = 3;

  private final Records<UseRecord> records;
  private final String process;
  private final Map<String, DividedLedger> ledgers = new ConcurrentHashMap<>();
  private volatile @Nullable Set<String> lastOthers;
  private volatile int readingsLeft;
  private volatile boolean hasNews;
  private Consumer<DividedLedger> lastReading = ledger -> {};

  UseReports(RecordStore store, String process) {
    this.process = process;
    records = new Records<>(store, UseRecord.KIND);
  }

  /** A domain that comes after a reading starts from that, so it need not wait for another. */
  synchronized void add(String domain, DividedLedger ledger) {
    ledgers.put(domain, ledger);
    lastReading.accept(ledger);
  }

  void noteUse() {
    hasNews = true;
  }

  CompletableFuture<?> write() {
    if (!hasNews) {
      return completedFuture(true);
    }
    hasNews = false;
    Map<String, List<UseRecord.Use>> used = new HashMap<>();
    ledgers.values().forEach(ledger -> used.putAll(ledger.report()));
    long longest =
        ledgers.values().stream().mapToLong(DividedLedger::longestPeriod).max().orElse(0);
    Content<UseRecord> content =
        Content.of(new UseRecord(1, used))
            .listed(LIST, null, Duration.ZERO)
            .expiringIn(Micros.toDuration(longest + Micros.SECOND));
    return records
        .update(process, seen -> content)
        .whenComplete(
            (written, outage) -> {
              if (outage != null) {
                hasNews = true;
              }
            });
  }

  CompletableFuture<?> read(Set<String> others) {
    if (!others.equals(lastOthers)) {
      lastOthers = others;
      readingsLeft = READINGS_AFTER_A_CHANGE;
    }
    int left = readingsLeft;
    if (left == 0) {
      return completedFuture(true);
    }
    // By id, since a process that reports while the pages are read is on two of them.
    Map<String, UseRecord> reports = new ConcurrentHashMap<>();
    return records
        .list(LIST)
        .forEach(
            PAGE,
            stored -> {
              UseRecord report = stored.value();
              if (report != null && !stored.id().equals(process)) {
                reports.put(stored.id(), report);
              }
            })
        .thenRun(
            () -> {
              readingsLeft = left - 1;
              List<UseRecord> live = new ArrayList<>();
              List<UseRecord> gone = new ArrayList<>();
              reports.forEach((id, report) -> (others.contains(id) ? live : gone).add(report));
              applyToAll(ledger -> ledger.inherit(live, gone, others.size() + 1));
            });
  }

  private synchronized void applyToAll(Consumer<DividedLedger> reading) {
    lastReading = reading;
    ledgers.values().forEach(reading);
  }
}
