package dev.agentresilience.spend;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.spend.ReservationRecord.State;
import dev.agentresilience.store.Content;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.Records.WithTotals;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Total;
import dev.agentresilience.time.Timekeeper;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Stores reservations and settles them. It has no job of its own: overdue reservations are charged
 * when they could matter, and now and then beside a settlement.
 */
final class Reservations {

  private static final Log log = LogFactory.getLog(Reservations.class);
  private static final String OPEN = "open";
  private static final String ENDED = "ended";
  private static final Duration ENDED_KEPT_FOR = Duration.ofDays(1);
  private static final Duration BETWEEN_TRIES = Duration.ofSeconds(1);
  private static final Duration BETWEEN_TIDYING = Duration.ofMinutes(1);
  private static final int MOST_RETRIED = 10_000;
  private static final int PAGE = 100;

  /** Hears of each change that an owner has made to its totals. */
  interface Listener {
    void added(Entry entry, Total change, List<Total> totals);
  }

  /** One reservation, as the process that makes it knows it. */
  final class Entry {

    final @Nullable String tenant;
    final BigDecimal amount;
    volatile List<Account> accounts;
    private volatile Stored<ReservationRecord> seen = records.absent(UUID.randomUUID().toString());

    /** Whether the store has confirmed it, so that no write of it can still be on its way. */
    private volatile boolean isConfirmed;

    private volatile boolean mayBeStored;

    Entry(@Nullable String tenant, BigDecimal amount, List<Account> accounts) {
      this.tenant = tenant;
      this.amount = amount;
      this.accounts = accounts;
    }
  }

  private final RecordStore store;
  private final Records<ReservationRecord> records;
  private final Timekeeper time;
  private final Listener listener;
  private final Map<Entry, CompletableFuture<?>> settling = new ConcurrentHashMap<>();
  private final AtomicInteger retried = new AtomicInteger();
  private final AtomicBoolean warned = new AtomicBoolean();
  private @Nullable CompletableFuture<?> chargingOverdue;
  private long chargedOverdueAt;
  private volatile boolean closed;

  Reservations(RecordStore store, Timekeeper time, Listener listener) {
    this.store = store;
    this.time = time;
    this.listener = listener;
    records = new Records<>(store, ReservationRecord.KIND);
  }

  /** One round trip. The reply is not written if a limit has no room. */
  CompletableFuture<WithTotals<ReservationRecord>> open(
      Entry entry, Duration dueIn, boolean withinLimits) {
    Total change = new Total(BigDecimal.ZERO, entry.amount);
    Content<ReservationRecord> content =
        Content.of(ReservationRecord.of(State.OPEN, entry.amount, entry.accounts))
            .listed(OPEN, null, dueIn);
    return records
        .add(entry.seen, content, Account.increments(entry.accounts, change, withinLimits))
        .whenComplete(
            (added, failure) -> {
              if (failure != null) {
                entry.mayBeStored =
                    StoreFailures.unwrap(failure) instanceof StoreUnavailableException outage
                        && outage.sent();
              } else if (added.reply().written()) {
                entry.seen = added.reply();
                entry.isConfirmed = true;
                listener.added(entry, change, added.totals());
              }
            });
  }

  /** Puts the cost in the reservation's place once its opening has ended, however that went. */
  void settle(Entry entry, CompletableFuture<?> opening, BigDecimal cost) {
    CompletableFuture<?> firstTry =
        opening
            .handle((added, failure) -> true)
            .thenCompose(opened -> trySettle(entry, cost))
            .handle(
                (done, failure) -> {
                  if (failure != null) {
                    retried.incrementAndGet();
                    retry(entry, cost, time.nanos(), failure);
                  }
                  return true;
                });
    settling.put(entry, firstTry);
    firstTry.thenRun(() -> settling.remove(entry));
  }

  private CompletableFuture<?> trySettle(Entry entry, BigDecimal cost) {
    Stored<ReservationRecord> seen = entry.seen;
    ReservationRecord record = seen.exists() ? seen.requireValue() : null;
    boolean isDone =
        record != null
            ? record.state() == State.SETTLED
            : entry.isConfirmed || (!entry.mayBeStored && cost.signum() == 0);
    if (isDone) {
      return completedFuture(true);
    }
    Total change = record == null ? new Total(cost, BigDecimal.ZERO) : record.changeTo(cost);
    return records
        .add(
            seen,
            entry.isConfirmed ? null : ended(State.SETTLED, cost, entry.accounts),
            Account.increments(record == null ? entry.accounts : lateOf(record), change, false))
        .thenCompose(
            added -> {
              entry.seen = added.reply();
              if (!added.reply().written()) {
                return trySettle(entry, cost);
              }
              warned.set(false);
              listener.added(entry, change, added.totals());
              chargeOverdue(BETWEEN_TIDYING);
              return completedFuture(null);
            });
  }

  private void retry(Entry entry, BigDecimal cost, long since, Throwable failure) {
    if (closed
        || retried.get() > MOST_RETRIED
        || time.nanos() - since > ENDED_KEPT_FOR.toNanos() / 2
        || !(StoreFailures.unwrap(failure) instanceof StoreUnavailableException)) {
      retried.decrementAndGet();
      if (!closed && warned.compareAndSet(false, true)) {
        log.warn(
            "The cost of some calls cannot be stored. They are charged their reservations, where those were stored.",
            failure);
      }
      return;
    }
    time.schedule(
        BETWEEN_TRIES.toNanos(),
        () ->
            completedFuture(true)
                .thenCompose(due -> trySettle(entry, cost))
                .whenComplete(
                    (done, again) -> {
                      if (again == null) {
                        retried.decrementAndGet();
                      } else {
                        retry(entry, cost, since, again);
                      }
                    }));
  }

  private static Content<ReservationRecord> ended(
      State state, BigDecimal amount, List<Account> accounts) {
    return Content.of(ReservationRecord.of(state, amount, accounts))
        .listed(ENDED, null, Duration.ZERO)
        .expiringIn(ENDED_KEPT_FOR);
  }

  /** A total that has gone since the reservation must not come back for ever. */
  private static List<Account> lateOf(ReservationRecord record) {
    return record.totals().stream().map(id -> new Account(id, null, ENDED_KEPT_FOR, null)).toList();
  }

  /** Ends when this process's settlements have had their first try. It never fails. */
  CompletableFuture<?> settled() {
    return CompletableFuture.allOf(settling.values().toArray(CompletableFuture<?>[]::new));
  }

  int settling() {
    return settling.size();
  }

  /** Charges the reservations of attempts that must have ended, unless it has just done so. */
  CompletableFuture<?> chargeOverdue(Duration unlessWithin) {
    CompletableFuture<Boolean> done = new CompletableFuture<>();
    synchronized (this) {
      if (chargingOverdue != null && time.nanos() - chargedOverdueAt < unlessWithin.toNanos()) {
        return chargingOverdue;
      }
      chargingOverdue = done;
      chargedOverdueAt = time.nanos();
    }
    records
        .list(OPEN)
        .due()
        .anyMatch(PAGE, due -> due.isUnreadable() ? completedFuture(false) : charge(due))
        .whenComplete((none, unreachable) -> done.complete(true));
    return done;
  }

  private CompletableFuture<Boolean> charge(Stored<ReservationRecord> overdue) {
    ReservationRecord record = overdue.requireValue();
    List<Account> accounts = lateOf(record);
    return records
        .add(
            overdue,
            ended(State.CHARGED, record.amount(), accounts),
            Account.increments(accounts, record.changeTo(record.amount()), false))
        .thenApply(added -> false);
  }

  /**
   * A total with all that has ended in this process, and with the reservations that are overdue.
   */
  CompletableFuture<Total> read(String id) {
    return settled()
        .thenCompose(settled -> get(id))
        .thenCompose(
            total ->
                total.reserved().signum() == 0
                    ? completedFuture(total)
                    : chargeOverdue(Duration.ZERO).thenCompose(charged -> get(id)));
  }

  private CompletableFuture<Total> get(String id) {
    return store.get(Total.key(id)).thenApply(reply -> Total.of(reply.current()));
  }

  /** The timers of its retries have been dropped. */
  synchronized void forget() {
    retried.set(0);
    chargingOverdue = null;
  }

  void close() {
    closed = true;
  }
}
