package dev.agentresilience.call;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.call.threads.Watchdog;
import dev.agentresilience.domain.Breaker;
import dev.agentresilience.domain.BulkheadPermits;
import dev.agentresilience.quota.BothGrants;
import dev.agentresilience.quota.Quota;
import dev.agentresilience.scope.Account;
import dev.agentresilience.scope.Share;
import dev.agentresilience.turn.Party;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What a body needs before it may start, in order: the breaker, the bulkhead, the quota, and then
 * money. Each is given back exactly once. An {@link Attempt} extends it, to be one allocation
 * rather than two.
 */
abstract class Admission extends Watchdog.Watched {
  /** A longer wait is a queue, not just the round trip to a shared quota. */
  static final long QUEUED_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  final Call call;
  private long ticket = Breaker.REFUSED;
  private boolean ticketIsBorrowed;
  private boolean queued;
  private volatile boolean holdsSharePermit;
  private @Nullable Admission permitHolder;
  private int permitUsers;
  private Quota.@Nullable Grant grant;

  Admission(Call call) {
    this.call = call;
  }

  abstract Step admitted();

  abstract Step refused(CallRejectedException rejection);

  abstract boolean isUnwanted();

  abstract void releaseMoney();

  /**
   * Goes through the tenant's share and the domain's policies, and on to {@link #admitted} or
   * {@link #refused}.
   */
  public final Step admit(boolean mayShareParentsPermit) {
    Share share = call.domain().share();
    return share == null
        ? admitToDomain(mayShareParentsPermit)
        : new ShareAdmission(this, share, mayShareParentsPermit).begin();
  }

  final Step admitToDomain(boolean mayShareParentsPermit) {
    return passBreaker(mayShareParentsPermit, false);
  }

  private Step passBreaker(boolean mayShare, boolean hasAllElse) {
    if (call.domain().isPaused()) {
      return refuse(Rejections.paused(call));
    }
    Breaker breaker = call.domain().breaker();
    long outersProbe = probeOfEnclosingAttempt(breaker);
    ticketIsBorrowed = outersProbe != Breaker.REFUSED;
    ticket = ticketIsBorrowed ? outersProbe : breaker.admit();
    if (ticket == Breaker.REFUSED) {
      return refuse(Rejections.breakerOpen(call));
    }
    if (Breaker.isProbe(ticket) && !ticketIsBorrowed) {
      return Await.store(
          breaker.confirmProbe(),
          (ours, failure) -> {
            if (!Boolean.TRUE.equals(ours)) {
              return refuse(Rejections.breakerOpen(call));
            }
            return hasAllElse ? admitted() : enterBulkhead(mayShare);
          });
    }
    return hasAllElse ? admitted() : enterBulkhead(mayShare);
  }

  /** A probe that calls its own domain would otherwise be refused by itself, and never close it. */
  private long probeOfEnclosingAttempt(Breaker breaker) {
    for (Attempt outer = call.parent(); outer != null; outer = outer.call.parent()) {
      long outers = ((Admission) outer).peekTicket();
      if (outer.call.domain().breaker() == breaker
          && Breaker.isProbe(outers)
          && breaker.isCurrent(outers)) {
        return outers;
      }
    }
    return Breaker.REFUSED;
  }

  private Step enterBulkhead(boolean mayShare) {
    BulkheadPermits permits = call.domain().permits();
    if (mayShare && sharePermit()) {
      return passQuota(false);
    }
    if (permits.tryTake()) {
      holdPermit();
      return passQuota(false);
    }
    Party party = party();
    if (permits.tryTakeOver(party)) {
      holdPermit();
      return passQuota(false);
    }
    return queueForPermit(party, false);
  }

  private Party party() {
    return Party.of(call.tenant(), call.taskAttempt() != null);
  }

  private Step queueForPermit(Party party, boolean again) {
    queued = true;
    return call.waitFor(
        "bulkhead",
        call.domain().permits().queue(party, call.longestQueueing(), again),
        (taken, cancelled) -> {
          if (Boolean.TRUE.equals(taken)) {
            holdPermit();
            return passQuota(true);
          }
          return refuse(
              cancelled != null
                  ? Rejections.stopped(call, isUnwanted())
                  : Rejections.bulkheadFull(call, "the bulkhead"));
        });
  }

  private void holdPermit() {
    permitHolder = this;
    permitUsers = 1;
  }

  /** Without this, a tool that calls its own domain would wait for the permit that it holds. */
  private boolean sharePermit() {
    for (Call inner = call;
        inner.isOnParentsThread && inner.parent() != null;
        inner = inner.parent().call) {
      Admission holder = ((Admission) inner.parent()).permitHolder;
      if (inner.parent().call.domain().permits() == call.domain().permits()
          && holder != null
          && holder.addPermitUser()) {
        permitHolder = holder;
        return true;
      }
    }
    return false;
  }

  private synchronized boolean addPermitUser() {
    return permitUsers > 0 && ++permitUsers > 0;
  }

  private Step passQuota(boolean hasWaited) {
    Share share = call.domain().share();
    Account account = share == null ? null : share.account();
    if (account != null) {
      return afterOwnQuota(account, hasWaited);
    }
    Quota quota = call.domain().quota();
    if (quota.isOpen() || isUnwanted()) {
      return hasWaited ? afterWaiting() : admitted();
    }
    long asked = call.now();
    Party party = party();
    CompletableFuture<Quota.Grant> turn =
        quota.acquire(
            party, call.inputTokens(), call.invocation().outputTokens(), call.longestQueueing());
    // It waits with its permit, so that it starts when the quota counts it and no later.
    if (permitHolder == this) {
      call.domain().permits().offerDuring(party, turn);
    }
    return call.waitFor(
        "quota",
        turn,
        (granted, failure) -> {
          if (failure instanceof BulkheadPermits.TakenOver) {
            permitHolder = null;
            return queueForPermit(party, true);
          }
          if (granted == null) {
            return refuse(
                failure instanceof CallRejectedException rejection
                    ? rejection
                    : Rejections.stopped(call, isUnwanted()));
          }
          holdGrant(granted, asked);
          return afterWaiting();
        });
  }

  /** An account's quota came before the bulkhead, in whose queue a pause may have begun. */
  private Step afterOwnQuota(Account account, boolean hasWaited) {
    if (hasWaited && account.quota().isPaused()) {
      withdraw();
      return admit(false);
    }
    return hasWaited ? afterWaiting() : admitted();
  }

  final synchronized void holdGrant(Quota.Grant granted, long askedAt) {
    grant = grant == null ? granted : new BothGrants(grant, granted);
    queued |= call.now() - askedAt > QUEUED_NANOS;
  }

  final void noteQueued() {
    queued = true;
  }

  final void holdSharePermit() {
    holdsSharePermit = true;
  }

  final boolean holdsSharePermit() {
    return holdsSharePermit;
  }

  private synchronized boolean takeSharePermit() {
    boolean held = holdsSharePermit;
    holdsSharePermit = false;
    return held;
  }

  private Step afterWaiting() {
    return call.domain().breaker().isCurrent(ticket) && !call.domain().isPaused()
        ? admitted()
        : passBreaker(false, true);
  }

  public final boolean hadToQueue() {
    return queued;
  }

  final boolean passedAtOnce() {
    return !queued && grant == null && !Breaker.isProbe(ticket);
  }

  public final Step refuse(CallRejectedException rejection) {
    withdraw();
    return refused(rejection);
  }

  /** Gives everything back, because the body will not start. */
  public final void withdraw() {
    releaseTicket();
    releasePermit();
    releaseMoney();
    Quota.Grant unused = takeGrant();
    if (unused != null) {
      unused.refund();
    }
  }

  final void recordInBreaker(boolean failed, long elapsedNanos) {
    long taken = takeTicket();
    if (taken != Breaker.REFUSED) {
      call.domain().breaker().record(taken, failed, elapsedNanos);
    }
  }

  final void releaseTicket() {
    long taken = takeTicket();
    if (!ticketIsBorrowed) {
      call.domain().breaker().release(taken);
    }
  }

  final boolean isProbe() {
    return Breaker.isProbe(peekTicket());
  }

  private synchronized long peekTicket() {
    return ticket;
  }

  private synchronized long takeTicket() {
    long taken = ticket;
    ticket = Breaker.REFUSED;
    return taken;
  }

  final void releasePermit() {
    releaseDomainsPermit();
    if (holdsSharePermit && takeSharePermit()) {
      requireNonNull(call.domain().share()).permits().release();
    }
  }

  private void releaseDomainsPermit() {
    Admission holder = permitHolder;
    permitHolder = null;
    if (holder != null && holder.removePermitUser()) {
      call.domain().permits().release();
    }
  }

  private synchronized boolean removePermitUser() {
    return --permitUsers == 0;
  }

  final synchronized Quota.@Nullable Grant takeGrant() {
    Quota.Grant taken = grant;
    grant = null;
    return taken;
  }
}
