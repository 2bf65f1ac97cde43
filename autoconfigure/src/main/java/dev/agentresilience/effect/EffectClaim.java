package dev.agentresilience.effect;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.Outcomes;
import dev.agentresilience.effect.EffectRecord.State;
import dev.agentresilience.effect.EffectRecordUpdater.View;
import dev.agentresilience.time.Timekeeper;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One call's dealings with the record of its effect. It renews the lease and repeats a failed last
 * write in the background, for as long as that takes. Futures fail where the store is unreachable.
 */
public final class EffectClaim {
  private static final long REWRITE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  private final Effects effects;
  private final EffectSpec tool;
  private final EffectKey key;
  private final String id;
  private final Timekeeper time;
  private final EffectStateMachine stateMachine;
  private final EffectRecordUpdater cell;
  private final long leaseNanos;

  private boolean asked;
  private @Nullable Future<?> nextReport;
  private long reports;

  EffectClaim(
      Effects effects,
      EffectSpec tool,
      EffectKey key,
      ArgumentMatch arguments,
      EffectRecords records,
      Timekeeper time) {
    this.effects = effects;
    this.tool = tool;
    this.key = key;
    this.time = time;
    id = key.id();
    stateMachine = new EffectStateMachine(key, arguments, tool, time);
    cell = new EffectRecordUpdater(records, time, id, tool.settings().retention());
    leaseNanos = Timekeeper.nanosOf(tool.settings().lease());
  }

  /** Keeps the record past its retention while this run of a task can come back to it. */
  public EffectClaim heldFor(@Nullable String holder) {
    if (holder != null) {
      cell.holdFor(holder);
    }
    return this;
  }

  /** Where there is no record, the outcome starts as unknown. */
  public EffectClaim mayBeAnEarlierEffect() {
    stateMachine.mayBeAnEarlierEffect();
    return this;
  }

  /** What {@link Outcomes} knows it by. */
  public String id() {
    return id;
  }

  public String idempotencyKey() {
    return key.forOtherSide(effects.application());
  }

  /** Tries to become the owner, for an attempt that takes at most this long. */
  public CompletableFuture<ClaimStatus> acquire(long attemptNanos) {
    boolean readFirst = asked;
    asked = true;
    effects.began(this);
    return cell.update(
            (record, now) -> stateMachine.acquire(record, now, promise(attemptNanos)), readFirst)
        .thenCompose(cell::holdBeside)
        .thenApply(
            view -> {
              ClaimStatus status = standing(view);
              if (status == ClaimStatus.OWNED) {
                reportIn(leaseNanos / 3, 0);
              }
              return status;
            });
  }

  /** Stores the deadline of a further attempt, or of one that had to queue. */
  public CompletableFuture<ClaimStatus> announce(long attemptNanos, boolean fallback) {
    return cell.update(
            (record, now) -> stateMachine.announce(record, now, promise(attemptNanos), fallback),
            false)
        .thenApply(this::standing);
  }

  /** The stored deadline allows for the round trip that stores it. */
  private long promise(long attemptNanos) {
    return attemptNanos + effects.roundTripNanos();
  }

  /** Whether the last deadline stored covers a body that starts now, under a lease that holds. */
  public boolean covers(long attemptNanos) {
    return stateMachine.hasPromised(attemptNanos);
  }

  /** The stored deadline, by this process's clock. */
  public long promisedUntil() {
    return stateMachine.promisedUntil();
  }

  public void bodyStarted() {
    stateMachine.bodyStarted();
  }

  public void bodyEnded() {
    stateMachine.bodyEnded();
    if (stateMachine.hasLeft()) {
      report();
    }
  }

  /** A body that is no longer followed, and so may have its effect at any time. */
  public void bodyLost() {
    stateMachine.bodyLost();
  }

  public void lostBodyEnded() {
    stateMachine.lostBodyEnded();
    report();
  }

  public boolean hasRunningBody() {
    return stateMachine.hasRunningBody();
  }

  /** An attempt was ambiguous. */
  public void markAmbiguous() {
    stateMachine.doubt(true);
  }

  public boolean isAmbiguous() {
    return stateMachine.isInDoubt(cell.view().record());
  }

  /** Whether the effect may be sent again in spite of doubt. */
  public boolean mayRepeat() {
    View view = cell.view();
    EffectRecord record = view.record();
    return record != null && stateMachine.mayRepeat(record, view.at(time.nanos()));
  }

  /** Stores that no attempt is about to start, and reads the store's clock for a look-up. */
  public CompletableFuture<ClaimStatus> pause() {
    stateMachine.withdraw();
    return cell.update(stateMachine::report, true).thenApply(this::standing);
  }

  /** A time by the store's clock that has certainly passed. */
  public long storeTime() {
    return cell.view().at(time.nanos()).earliest();
  }

  /** How long after the last reply a look-up must begin for "not applied" to be believed. */
  public long nanosUntilSettled() {
    EffectRecord record = cell.view().record();
    return record == null
        ? 0
        : TimeUnit.MILLISECONDS.toNanos(stateMachine.settlesAt(record) - storeTime());
  }

  /** Ends the doubt if the look-up began late enough; {@link #isAmbiguous()} then tells. */
  public CompletableFuture<ClaimStatus> foundNotApplied(long beganAtStoreTime) {
    return cell.update(
            (record, now) -> stateMachine.believeNotApplied(record, now, beganAtStoreTime), false)
        .thenApply(
            view -> {
              EffectRecord record = view.record();
              if (record != null && stateMachine.owns(record) && record.doubtSince == null) {
                stateMachine.doubt(false);
              }
              return standing(view);
            });
  }

  /** Stores a success, with its result if that can be stored. */
  public CompletableFuture<ClaimStatus> applied(@Nullable Object result) {
    stateMachine.applied(effects.write(tool, result));
    return report();
  }

  /** Frees the key, or leaves the outcome unknown if there is doubt. */
  public CompletableFuture<ClaimStatus> release() {
    stateMachine.leave();
    return report();
  }

  /**
   * The result of an applied effect.
   *
   * @throws UnfitResultException if it was not stored or no longer fits the tool's type
   */
  public @Nullable Object storedResult() {
    return effects.read(tool, requireNonNull(cell.view().record()).result);
  }

  private CompletableFuture<ClaimStatus> report() {
    long number = nextReportNumber();
    boolean last = stateMachine.isFinished();
    return cell.update(stateMachine::report, false)
        .whenComplete(
            (view, unreachable) -> {
              if (unreachable != null) {
                reportIn(Math.min(REWRITE_NANOS, leaseNanos / 3), number);
              } else if (last) {
                finish(number, standing(view) == ClaimStatus.UNKNOWN);
              } else {
                reportIn(leaseNanos / 3, number);
              }
            })
        .thenApply(this::standing);
  }

  private synchronized long nextReportNumber() {
    if (nextReport != null) {
      nextReport.cancel(false);
    }
    effects.began(this);
    return ++reports;
  }

  /** Only the newest report decides what follows, so there is never more than one timer. */
  private synchronized void reportIn(long nanos, long after) {
    if (after == reports) {
      nextReport = time.schedule(nanos, this::report);
    }
  }

  private void finish(long after, boolean unknown) {
    synchronized (this) {
      if (after == reports) {
        effects.ended(this);
      }
    }
    if (unknown) {
      effects.sawUnknown();
    }
  }

  private ClaimStatus standing(View view) {
    EffectRecord record = view.record();
    if (record == null) {
      return view.reply().exists() ? ClaimStatus.UNREADABLE : ClaimStatus.FREE;
    }
    if (record.state == State.NOT_APPLIED) {
      return ClaimStatus.FREE;
    }
    if (!stateMachine.hasSameArguments(record)) {
      return ClaimStatus.CONFLICT;
    }
    if (record.state == State.RUNNING) {
      return stateMachine.owns(record) ? ClaimStatus.OWNED : ClaimStatus.BUSY;
    }
    return record.state == State.APPLIED ? ClaimStatus.APPLIED : ClaimStatus.UNKNOWN;
  }
}
