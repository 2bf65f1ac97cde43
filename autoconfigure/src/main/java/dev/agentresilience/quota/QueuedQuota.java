package dev.agentresilience.quota;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.quota.QuotaStatus.LimitUse;
import dev.agentresilience.quota.ledger.Ledger;
import dev.agentresilience.quota.ledger.LedgerDecision;
import dev.agentresilience.quota.ledger.LedgerDecision.Refusal;
import dev.agentresilience.quota.ledger.LedgerRequest;
import dev.agentresilience.quota.ledger.LedgerRequest.Correction;
import dev.agentresilience.quota.ledger.LedgerRequest.Demand;
import dev.agentresilience.quota.ledger.LedgerRequest.Stamp;
import dev.agentresilience.quota.ledger.Limit;
import dev.agentresilience.quota.ledger.Micros;
import dev.agentresilience.quota.ledger.PendingLedgerUpdates;
import dev.agentresilience.quota.ledger.QuotaPeers;
import dev.agentresilience.quota.ledger.QuotaUsage;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.turn.Party;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Takes the front of one domain's queue to its ledger. With one exchange under way at a time,
 * callers keep their turns, and those who arrive meanwhile share the next round trip.
 *
 * <p>All state is guarded by one lock, and callers' futures are completed outside it.
 */
final class QueuedQuota implements ScopedQuota {

  private static final long READING_LIFE = 100 * Micros.MILLISECOND;

  private final String domain;

  /** What other processes know it by. */
  private final String id;

  /** One list with its ledger, so that a change of an amount reaches all who count. */
  private final List<Limit> limits;

  private final long maxWait;
  private final boolean followsServer;
  private final RateLimitHeaders headers = new RateLimitHeaders();
  private final Ledger ledger;
  private final QuotaPeers peers;
  private final Timekeeper time;
  private final QuotaMeters meters;

  private final Object lock = new Object();
  private final WaiterQueue queue;
  private final Reservations reservations;
  private final Cooldown cooldown;
  private final ServerAllowance allowance;
  private final RateLearner learner = new RateLearner();
  private final PendingLedgerUpdates updates = new PendingLedgerUpdates();
  private List<Runnable> outsideLock = new ArrayList<>();
  private boolean exchanging;
  private boolean closed;
  private @Nullable Future<?> timer;
  private long wakeAt;
  private long queueingUntil = Micros.LONG_AGO;
  private List<Long> used;
  private long usedAt = Micros.LONG_AGO;
  private long countedUntil = Micros.LONG_AGO;

  /** Spares an undisturbed domain even the reading of the clock. */
  private volatile boolean open;

  private volatile long opensAt;

  QueuedQuota(
      String domain,
      String id,
      QuotaSettings settings,
      List<Limit> limits,
      Ledger ledger,
      QuotaPeers peers,
      Timekeeper time,
      DoubleSupplier random,
      QuotaMeters meters) {
    this.domain = domain;
    this.id = id;
    this.limits = limits;
    this.maxWait = Micros.of(settings.maxWait());
    this.followsServer = !settings.maxCooldown().isZero();
    this.ledger = ledger;
    this.peers = peers;
    this.time = time;
    this.meters = meters;
    this.queue = new WaiterQueue(limits, this::reject);
    this.reservations = new Reservations(limits, settings.outputReserve());
    this.cooldown = new Cooldown(settings.maxCooldown(), random);
    this.allowance = new ServerAllowance(settings.maxCooldown());
    this.used = Collections.nCopies(limits.size(), 0L);
    this.open = limits.isEmpty();
    this.opensAt = open ? Micros.LONG_AGO : Long.MAX_VALUE;
  }

  @Override
  public boolean isOpen() {
    return peers.noteCall() && (open || Micros.now(time) >= opensAt);
  }

  @Override
  public CompletableFuture<Grant> acquire(
      Party party, long inputTokens, long outputTokens, long maxWaitNanos) {
    QuotaUsage estimate = reservations.estimate(inputTokens, outputTokens);
    Limit tooSmall = reservations.exceededBy(estimate);
    if (tooSmall != null) {
      meters.rejected(0);
      String message =
          "A request of "
              + estimate.input()
              + " input tokens can never fit "
              + tooSmall.describe()
              + " of domain '"
              + domain
              + "'";
      return failedFuture(new CallRejectedException(RejectionReason.QUOTA, message));
    }
    long now = Micros.now(time);
    Waiter waiter =
        new Waiter(
            party, estimate, now, now + Math.max(0, Math.min(maxWait, maxWaitNanos / 1_000)));
    if (peers.noteCall()) {
      join(waiter);
    } else {
      peers.catchUp().thenRun(() -> join(waiter));
    }
    return waiter.future;
  }

  private void join(Waiter waiter) {
    if (waiter.future.isDone()) {
      return;
    }
    update(
        () -> {
          if (closed) {
            rejectAsClosed(waiter);
          } else {
            queue.join(waiter);
          }
        });
    if (!waiter.future.isDone()) {
      waiter.future.whenComplete(
          (grant, failure) -> {
            if (failure != null) {
              update(() -> abandon(waiter));
            }
          });
    }
  }

  private void abandon(Waiter waiter) {
    if (queue.isFirst(waiter)) {
      updates.refresh(); // Gives up its place among the other processes' waiters.
    }
    queue.leave(waiter);
  }

  @Override
  public void reportServerWait(@Nullable Duration serverWait, boolean throttle) {
    if (throttle) {
      meters.throttled();
    }
    if (!followsServer) {
      return;
    }
    long wait = serverWait == null || serverWait.isNegative() ? 0 : Micros.of(serverWait);
    update(
        () -> {
          long now = Micros.now(time);
          long pause = cooldown.begin(now, wait);
          if (pause > 0) {
            updates.pause(now + pause);
            outsideLock.add(() -> peers.announcePause(id, pause));
          }
          if (throttle) {
            updates.throttled(learner.throttled(now, wait));
          }
          queue.unblock();
        });
  }

  /** Another process has paused the domain for this much longer. */
  void pausedElsewhere(long micros) {
    update(
        () -> {
          cooldown.join(Micros.now(time), micros);
          queue.unblock();
        });
  }

  @Override
  public void observe(Function<String, @Nullable String> responseHeader) {
    List<RemainingLimit> remaining = followsServer ? headers.read(responseHeader, time) : List.of();
    if (!remaining.isEmpty()) {
      update(
          () -> {
            allowance.replace(remaining, Micros.now(time), peers.processes());
            queue.unblock();
          });
    }
  }

  @Override
  public QuotaStatus status() {
    update(
        () -> {
          if (!limits.isEmpty() && !exchanging && Micros.now(time) - usedAt >= READING_LIFE) {
            updates.refresh();
          }
        });
    synchronized (lock) {
      long now = Micros.now(time);
      List<LimitUse> uses = new ArrayList<>();
      for (int i = 0; i < limits.size(); i++) {
        Limit limit = limits.get(i);
        long use = now - usedAt < limit.period() ? used.get(i) : 0;
        uses.add(
            new LimitUse(
                limit.dimension().key(), limit.amount(), Micros.toDuration(limit.period()), use));
      }
      double pace = learner.perSecond(now);
      return new QuotaStatus(
          List.copyOf(uses),
          queue.size(),
          Micros.toDuration(Math.max(0, cooldown.until() - now)),
          Double.isFinite(pace) ? pace : null);
    }
  }

  private void noteCounted(QuotaUsage cost, long now) {
    for (Limit limit : limits) {
      countedUntil = Math.max(countedUntil, now + limit.longestCounted(cost, peers.processes()));
    }
  }

  @Override
  public boolean isIdle() {
    synchronized (lock) {
      long now = Micros.now(time);
      return queue.size() == 0
          && !exchanging
          && now >= Math.max(countedUntil, cooldown.overAt())
          && now >= Math.max(learner.watchUntil(), allowance.until());
    }
  }

  @Override
  public boolean isPaused() {
    synchronized (lock) {
      return Micros.now(time) < cooldown.until();
    }
  }

  @Override
  public void changeRates(QuotaSettings settings) {
    List<Limit> wanted = Limits.of(settings);
    update(
        () -> {
          limits.replaceAll(limit -> Limits.counterpart(limit, wanted));
          queue.unblock();
        });
  }

  /** Rejects whoever waits or comes later. */
  void close() {
    update(
        () -> {
          closed = true;
          for (Waiter waiter : queue.first(queue.size())) {
            abandon(waiter);
            rejectAsClosed(waiter);
          }
        });
  }

  /** Makes a change, then does whatever it has made possible. */
  private void update(Runnable change) {
    List<Runnable> work = List.of();
    synchronized (lock) {
      change.run();
      while (!exchanging && (updates.isDue() || (queue.size() > 0 && !queue.isBlocked()))) {
        exchange();
      }
      if (!queue.isBlocked()) {
        stopTimer();
      }
      publishOpening();
      if (!outsideLock.isEmpty()) {
        work = outsideLock;
        outsideLock = new ArrayList<>();
      }
    }
    Trampoline.run(work);
  }

  private void publishOpening() {
    if (limits.isEmpty()) {
      opensAt =
          queue.size() > 0
              ? Long.MAX_VALUE
              : Math.max(cooldown.overAt(), Math.max(learner.watchUntil(), allowance.until()));
      open = Micros.now(time) >= opensAt;
    }
  }

  private void exchange() {
    long now = Micros.now(time);
    List<Waiter> batch = readyWaiters(now);
    if (batch.isEmpty() && !updates.isDue()) {
      return;
    }
    List<Demand> demands = new ArrayList<>(batch.size());
    for (Waiter waiter : batch) {
      QuotaUsage cost =
          now < queueingUntil ? reservations.padded(waiter.estimate) : waiter.estimate;
      demands.add(
          new Demand(
              cost,
              now - waiter.since,
              Math.max(0, waiter.deadline - now),
              queue.turnOf(waiter, demands.isEmpty(), peers.processes(), now)));
    }
    CompletableFuture<LedgerDecision> answer =
        ledger.exchange(updates.send(demands, learner.spacing(now), now));
    if (answer.isDone()) {
      apply(answer.join(), batch, demands);
    } else {
      exchanging = true;
      // First, so that a slow caller among the rest cannot hold the answer up.
      outsideLock.add(
          0, () -> answer.thenAccept(decision -> update(() -> apply(decision, batch, demands))));
    }
  }

  /** The front of the queue, as far as the cooldown and the server's headers let it go. */
  private List<Waiter> readyWaiters(long now) {
    queue.unblock();
    List<Waiter> batch = new ArrayList<>();
    WaitReason waitReason = null;
    for (Waiter waiter : queue.first(LedgerRequest.MAX_BATCH)) {
      waitReason = localWaitReason(waiter, now);
      if (waitReason != null) {
        break;
      }
      allowance.take(waiter.estimate);
      batch.add(waiter);
    }
    batch.forEach(waiter -> allowance.giveBack(waiter.estimate));
    if (batch.isEmpty() && waitReason != null) {
      block(waitReason, waitReason.until(), now);
    }
    return batch;
  }

  private @Nullable WaitReason localWaitReason(Waiter waiter, long now) {
    if (now < cooldown.until()) {
      return WaitReason.cooldown(cooldown.until());
    }
    if (now < cooldown.overAt()) {
      if (waiter.turnAfter != cooldown.until()) {
        waiter.turnAfter = cooldown.until();
        waiter.turn = Math.min(cooldown.nextTurn(queue.size()), queue.earliestDeadline());
      }
      if (now < waiter.turn) {
        return WaitReason.cooldown(waiter.turn);
      }
    }
    long readyAt = allowance.readyAt(waiter.estimate);
    return now < readyAt ? WaitReason.headers(readyAt) : null;
  }

  private void apply(LedgerDecision decision, List<Waiter> batch, List<Demand> demands) {
    exchanging = false;
    long now = Micros.now(time);
    used = decision.used();
    usedAt = now;
    if (followsServer) {
      learner.addPeerActivity(now, decision.peerActivity());
      cooldown.join(now, decision.peerActivity().pause());
    }
    if (decision.admitted() > 0) {
      learner.sent(now, decision.admitted());
    }
    for (int i = 0; i < decision.admitted(); i++) {
      admit(batch.get(i), demands.get(i).cost(), decision.stamp(), now);
    }
    Refusal refusal = decision.refusal();
    // During a cooldown the next round finds that reason to wait, and rejects under its name.
    if (refusal != null
        && now >= cooldown.until()
        && queue.isFirst(batch.get(decision.admitted()))) {
      block(WaitReason.of(refusal.limit(), now + refusal.delay()), now + refusal.recheck(), now);
      if (queue.isBlocked()) {
        queueingUntil = now + refusal.recheck() + Micros.SECOND;
      }
    }
  }

  private void admit(Waiter waiter, QuotaUsage reserved, Stamp stamp, long now) {
    Grant grant = new Reservation(waiter.estimate, reserved, stamp);
    queue.serve(waiter, now);
    allowance.sent(waiter.estimate, now);
    noteCounted(reserved, now);
    outsideLock.add(
        () -> {
          meters.admitted(now - waiter.since);
          if (!waiter.future.complete(grant)) {
            grant.refund();
          }
        });
  }

  private void block(WaitReason waitReason, long recheckAt, long now) {
    queue.block(waitReason);
    if (queue.isBlocked() && (timer == null || wakeAt != recheckAt)) {
      stopTimer();
      wakeAt = recheckAt;
      timer =
          time.schedule(TimeUnit.MICROSECONDS.toNanos(recheckAt - now), () -> update(this::wake));
    }
  }

  private void wake() {
    stopTimer();
    queue.unblock();
  }

  private void stopTimer() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }

  private void reject(Waiter waiter, WaitReason waitReason) {
    long now = Micros.now(time);
    outsideLock.add(
        () -> {
          meters.rejected(now - waiter.since);
          waiter.future.completeExceptionally(waitReason.rejection(domain, now));
        });
  }

  private void rejectAsClosed(Waiter waiter) {
    String message = "Domain '" + domain + "' admits no calls: the application is shutting down";
    outsideLock.add(
        () ->
            waiter.future.completeExceptionally(
                new CallRejectedException(RejectionReason.SHUTTING_DOWN, message)));
  }

  private final class Reservation implements Grant {

    private final QuotaUsage estimate;
    private final QuotaUsage reserved;
    private final Stamp stamp;
    private boolean ended;

    Reservation(QuotaUsage estimate, QuotaUsage reserved, Stamp stamp) {
      this.estimate = estimate;
      this.reserved = reserved;
      this.stamp = stamp;
    }

    @Override
    public void adjust(long inputTokens, long outputTokens) {
      QuotaUsage real = QuotaUsage.ofAttempt(inputTokens, outputTokens);
      end(real, () -> reservations.learn(estimate, real));
    }

    @Override
    public void releaseTokens() {
      end(QuotaUsage.ofAttempt(0, 0), () -> {});
    }

    @Override
    public void refund() {
      end(QuotaUsage.NOTHING, () -> allowance.neverSent(estimate));
    }

    private void end(QuotaUsage real, Runnable also) {
      update(
          () -> {
            // A second call would give back what belongs to another attempt.
            if (!ended) {
              ended = true;
              also.run();
              QuotaUsage difference = real.minus(reserved);
              if (reservations.matters(difference)) {
                noteCounted(difference, Micros.now(time));
                updates.correct(new Correction(stamp, difference));
              }
            }
          });
    }
  }
}
