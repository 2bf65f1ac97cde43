package dev.agentresilience.quota.ledger;

import dev.agentresilience.store.Content;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.RecordKind.Marker;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * Counts the processes on a store that is no Redis, so that each takes its share of every rate. A
 * process is counted, and polls, from when it has its first rate.
 */
public final class StoredQuotaPeers extends PolledPeers {

  private static final String LIST = "live";
  private static final Duration POLL_GAP = Duration.ofSeconds(1);

  private final Records<Marker> records;
  private final UseReports uses;
  private volatile StoreReply<Marker> reported;

  public StoredQuotaPeers(RecordStore store, Timekeeper time) {
    super(time, POLL_GAP);
    records = new Records<>(store, RecordKind.ofMarkers("quota-process"));
    reported = records.absent(process()).asOf(0);
    uses = new UseReports(store, process());
  }

  /**
   * A ledger that admits this process's share, and nothing before it has tried to learn that and
   * what the others have used. A learnt pace is this process's own, and is not divided.
   */
  public Ledger ledger(String domain, List<Limit> limits) {
    DividedLedger ledger = new DividedLedger(domain, limits, time);
    uses.add(domain, ledger);
    polls.start();
    return request ->
        firstPoll.thenApply(
            polled -> {
              LedgerDecision decision = ledger.decide(request, processes());
              if (decision.admitted() > 0 || !request.corrections().isEmpty()) {
                uses.noteUse();
              }
              return decision;
            });
  }

  /** The same for one tenant, whose use is not reported, since there can be any number of them. */
  public Ledger scopedLedger(List<Limit> limits) {
    LocalLedger own = new LocalLedger(limits, time);
    polls.start();
    return request ->
        firstPoll.thenApply(polled -> own.decide(request, processes(), request.spacing()));
  }

  @Override
  CompletableFuture<Integer> poll() {
    Content<Marker> alive =
        Content.of(Marker.V1).listed(LIST, null, Duration.ZERO).expiringIn(COUNTED_FOR);
    return records
        .untilWritten(reported, seen -> records.replace(seen, alive))
        .thenCompose(
            written -> {
              reported = written;
              return uses.write();
            })
        .thenCompose(written -> others())
        .thenCompose(others -> uses.read(others).thenApply(read -> others.size() + 1));
  }

  /** By id, since a process that reports while the pages are read is on two of them. */
  private CompletableFuture<Set<String>> others() {
    return records
        .list(LIST)
        .allPositions()
        .thenApply(
            all ->
                all.stream()
                    .map(RecordStore.Cursor::id)
                    .filter(id -> !id.equals(process()))
                    .collect(Collectors.toSet()));
  }

  @Override
  public void announcePause(String domain, long micros) {
    // Each process learns of a pause from a throttle of its own.
  }

  /** Leaves its share to the others, which would otherwise wait for its record to expire. */
  public void close() {
    polls.stop();
    if (polls.wasStarted()) {
      uses.write()
          .thenCompose(written -> records.get(process()))
          .thenCompose(
              own -> own.exists() ? records.delete(own) : CompletableFuture.completedFuture(own))
          .handle((reply, outage) -> true)
          .completeOnTimeout(false, 1, TimeUnit.SECONDS)
          .join();
    }
  }
}
