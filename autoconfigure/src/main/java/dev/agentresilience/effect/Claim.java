package dev.agentresilience.effect;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.Outcomes;
import dev.agentresilience.effect.EffectRecord.State;
import dev.agentresilience.effect.RecordCell.View;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.time.Timekeeper;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One call's dealings with the record of its effect. It renews the lease and repeats a failed last
 * write in the background, for as long as that takes. Futures fail where the store is unreachable.
 */
public final class Claim {
  private static final long REWRITE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  private final Effects effects;
  private final EffectTool tool;
  private final EffectKey key;
  private final String id;
  private final Timekeeper time;
  private final Claimant claimant;
  private final RecordCell cell;
  private final long leaseNanos;

  private boolean asked;
  private @Nullable Future<?> nextReport;
  private long reports;

  Claim(
      Effects effects,
      EffectTool tool,
      EffectKey key,
      ArgumentMatch arguments,
      RecordStore store,
      Timekeeper time) {
    this.effects = effects;
    this.tool = tool;
    this.key = key;
    this.time = time;
    id = key.id();
    claimant = new Claimant(key, arguments, tool, time);
    cell = new RecordCell(store, time, id, tool.settings().retention());
    leaseNanos = Timekeeper.nanosOf(tool.settings().lease());
  }

  /** Keeps the record past its retention while this run of a task can come back to it. */
  public Claim heldFor(@Nullable String holder) {
    if (holder != null) {
      cell.holdFor(holder);
    }
    return this;
  }

  /** Where there is no record, the outcome starts as unknown. */
  public Claim mayBeAnEarlierEffect() {
    claimant.mayBeAnEarlierEffect();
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
  public CompletableFuture<Standing> acquire(long attemptNanos) {
    boolean readFirst = asked;
    asked = true;
    effects.began(this);
    return cell.update(
            (record, now) -> claimant.acquire(record, now, promise(attemptNanos)), readFirst)
        .thenCompose(cell::holdBeside)
        .thenApply(
            view -> {
              Standing standing = standing(view);
              if (standing == Standing.OWNED) {
                reportIn(leaseNanos / 3, 0);
              }
              return standing;
            });
  }

  /** Stores the deadline of a further attempt, or of one that had to queue. */
  public CompletableFuture<Standing> announce(long attemptNanos, boolean fallback) {
    return cell.update(
            (record, now) -> claimant.announce(record, now, promise(attemptNanos), fallback), false)
        .thenApply(this::standing);
  }

  /** The stored deadline allows for the round trip that stores it. */
  private long promise(long attemptNanos) {
    return attemptNanos + effects.roundTripNanos();
  }

  /** Whether the last deadline stored covers a body that starts now, under a lease that holds. */
  public boolean covers(long attemptNanos) {
    return claimant.hasPromised(attemptNanos);
  }

  /** The stored deadline, by this process's clock. */
  public long promisedUntil() {
    return claimant.promisedUntil();
  }

  public void bodyStarted() {
    claimant.bodyStarted();
  }

  public void bodyEnded() {
    claimant.bodyEnded();
    if (claimant.hasLeft()) {
      report();
    }
  }

  /** A body that is no longer followed, and so may have its effect at any time. */
  public void bodyLost() {
    claimant.bodyLost();
  }

  public void lostBodyEnded() {
    claimant.lostBodyEnded();
    report();
  }

  public boolean hasRunningBody() {
    return claimant.hasRunningBody();
  }

  /** An attempt was ambiguous. */
  public void doubt() {
    claimant.doubt(true);
  }

  public boolean isInDoubt() {
    return claimant.isInDoubt(cell.view().record());
  }

  /** Whether the effect may be sent again in spite of doubt. */
  public boolean mayRepeat() {
    View view = cell.view();
    EffectRecord record = view.record();
    return record != null && claimant.mayRepeat(record, view.at(time.nanos()));
  }

  /** Stores that no attempt is about to start, and reads the store's clock for a look-up. */
  public CompletableFuture<Standing> pause() {
    claimant.withdraw();
    return cell.update(claimant::report, true).thenApply(this::standing);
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
        : TimeUnit.MILLISECONDS.toNanos(claimant.settlesAt(record) - storeTime());
  }

  /** Ends the doubt if the look-up began late enough; {@link #isInDoubt()} then tells. */
  public CompletableFuture<Standing> foundNotApplied(long beganAtStoreTime) {
    return cell.update(
            (record, now) -> claimant.believeNotApplied(record, now, beganAtStoreTime), false)
        .thenApply(
            view -> {
              EffectRecord record = view.record();
              if (record != null && claimant.owns(record) && record.doubtSince == null) {
                claimant.doubt(false);
              }
              return standing(view);
            });
  }

  /** Stores a success, with its result if that can be stored. */
  public CompletableFuture<Standing> applied(@Nullable Object result) {
    claimant.applied(effects.write(tool, result));
    return report();
  }

  /** Frees the key, or leaves the outcome unknown if there is doubt. */
  public CompletableFuture<Standing> leave() {
    claimant.leave();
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

  private CompletableFuture<Standing> report() {
    long number = nextReportNumber();
    boolean last = claimant.isFinished();
    return cell.update(claimant::report, false)
        .whenComplete(
            (view, unreachable) -> {
              if (unreachable != null) {
                reportIn(Math.min(REWRITE_NANOS, leaseNanos / 3), number);
              } else if (last) {
                finish(number, standing(view) == Standing.UNKNOWN);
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

  private Standing standing(View view) {
    EffectRecord record = view.record();
    if (record == null) {
      return view.stored() == null ? Standing.FREE : Standing.UNREADABLE;
    }
    if (record.state == State.NOT_APPLIED) {
      return Standing.FREE;
    }
    if (!claimant.hasSameArguments(record)) {
      return Standing.CONFLICT;
    }
    if (record.state == State.RUNNING) {
      return claimant.owns(record) ? Standing.OWNED : Standing.BUSY;
    }
    return record.state == State.APPLIED ? Standing.APPLIED : Standing.UNKNOWN;
  }
}
