package dev.agentresilience.effect;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.Outcomes;
import dev.agentresilience.effect.EffectRecord.State;
import dev.agentresilience.effect.EffectRecordUpdater.View;
import dev.agentresilience.store.Digests;
import dev.agentresilience.time.Timekeeper;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Claims, updates and releases the record of an effect for one call. It renews the lease and
 * repeats a failed last write in the background, for as long as that takes. Futures fail where the
 * store is unreachable.
 */
public final class EffectClaim {
  private static final long REWRITE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  private final Effects effects;
  private final EffectSpec tool;
  private final EffectKey key;
  private final ArgumentMatch arguments;
  private final String id;
  private final Timekeeper time;
  private final EffectStateMachine stateMachine;
  private final EffectRecordUpdater updater;
  private final long leaseNanos;

  private final EffectRecords records;
  private volatile @Nullable String unsettledUndo;
  private boolean hasTriedToAcquire;
  private @Nullable Future<?> nextWrite;
  private long writes;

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
    this.arguments = arguments;
    this.records = records;
    this.time = time;
    id = key.id();
    stateMachine = new EffectStateMachine(key, arguments, tool, time);
    updater = new EffectRecordUpdater(records, time, id, tool.settings().retention());
    leaseNanos = Timekeeper.nanosOf(tool.settings().lease());
  }

  /** Keeps the record past its retention while this task run can start again. */
  public EffectClaim heldFor(@Nullable String holder) {
    updater.holdFor(holder);
    return this;
  }

  /** Has the record remember how a model worded the call, with the arguments that are ignored. */
  public void wordedAs(String inputHash) {
    arguments.wording = Digests.id(id, inputHash);
  }

  /** Whether it has a wording, and the call that the record was made for had another or none. */
  public boolean isWordedOtherwise() {
    EffectRecord record = updater.view().record();
    String own = arguments.wording;
    return own != null && record != null && !own.equals(record.wording);
  }

  /** Where there is no record, the outcome starts as unknown. */
  public EffectClaim mayBeAnEarlierEffect() {
    stateMachine.mayBeAnEarlierEffect();
    return this;
  }

  /** The effect's id in {@link Outcomes}. */
  public String id() {
    return id;
  }

  /** The id of the outcome that is unknown: the effect's, or that of its undo. */
  public String unknownId() {
    String undo = unsettledUndo;
    return undo == null ? id : undo;
  }

  /** Names the durable run that may undo what this call applies. It is empty outside one. */
  public EffectClaim madeIn(String origin) {
    stateMachine.madeIn(origin);
    return this;
  }

  /** Null where this call has seen no record. */
  public EffectUndo.@Nullable Summary summary() {
    EffectRecord record = updater.view().record();
    return record == null
        ? null
        : new EffectUndo.Summary(
            record.scope, record.key, record.arguments, record.generation(), record.result);
  }

  public String idempotencyKey() {
    return key.inGeneration(stateMachine.generation()).idempotencyKey(effects.application());
  }

  /** Tries to become the owner, for an attempt that takes at most this long. */
  public CompletableFuture<ClaimStatus> acquire(long attemptNanos) {
    boolean readFirst = hasTriedToAcquire;
    hasTriedToAcquire = true;
    effects.began(this);
    return updater
        .update(
            (record, now) -> stateMachine.acquire(record, now, withRoundTrip(attemptNanos)),
            readFirst)
        .thenCompose(updater::storeOverflowHolder)
        .thenCompose(
            view -> {
              ClaimStatus status = statusOf(view);
              if (status == ClaimStatus.OWNED) {
                scheduleWrite(leaseNanos / 3, 0);
              }
              EffectRecord record = view.record();
              return record == null || record.undo == null
                  ? CompletableFuture.completedFuture(status)
                  : followUndo(record.undo, record.generation(), status, attemptNanos);
            });
  }

  /** An undo has begun, so its record tells whether the effect stands. */
  private CompletableFuture<ClaimStatus> followUndo(
      String undo, int generation, ClaimStatus ifItStands, long attemptNanos) {
    return records
        .get(undo)
        .thenApply(EffectUndo::statusOf)
        .thenCompose(
            status -> {
              if (status == ClaimStatus.APPLIED) {
                return EffectUndo.finish(updater, generation)
                    .thenCompose(done -> acquire(attemptNanos));
              }
              unsettledUndo = status == ClaimStatus.UNKNOWN ? undo : null;
              return CompletableFuture.completedFuture(
                  status == ClaimStatus.FREE ? ifItStands : status);
            });
  }

  /** Stores the deadline of a further attempt, or of one that had to queue. */
  public CompletableFuture<ClaimStatus> storeDeadline(long attemptNanos, boolean fallback) {
    return updater
        .update(
            (record, now) ->
                stateMachine.storeDeadline(record, now, withRoundTrip(attemptNanos), fallback),
            false)
        .thenApply(this::statusOf);
  }

  /** The stored deadline allows for the round trip that stores it. */
  private long withRoundTrip(long attemptNanos) {
    return attemptNanos + effects.roundTripNanos();
  }

  /** Whether the last deadline stored covers a body that starts now, under a lease that holds. */
  public boolean storedDeadlineCovers(long attemptNanos) {
    return stateMachine.storedDeadlineCovers(attemptNanos);
  }

  /** The stored deadline, by this process's clock. */
  public long storedDeadline() {
    return stateMachine.storedDeadline();
  }

  public void bodyStarted() {
    stateMachine.bodyStarted();
  }

  public void bodyEnded() {
    stateMachine.bodyEnded();
    if (stateMachine.isReleased()) {
      writeState();
    }
  }

  /** A body that is no longer followed, and so may have its effect at any time. */
  public void bodyAbandoned() {
    stateMachine.bodyAbandoned();
  }

  public void abandonedBodyEnded() {
    stateMachine.abandonedBodyEnded();
    writeState();
  }

  public boolean hasRunningBody() {
    return stateMachine.hasRunningBody();
  }

  /** An attempt was ambiguous. */
  public void markAmbiguous() {
    stateMachine.setAmbiguous(true);
  }

  public boolean isAmbiguous() {
    return stateMachine.isAmbiguous(updater.view().record());
  }

  /** Whether the effect may be sent again although an attempt was ambiguous. */
  public boolean mayRepeat() {
    View view = updater.view();
    EffectRecord record = view.record();
    return record != null && stateMachine.mayRepeat(record, view.at(time.nanos()));
  }

  /** Stores that no attempt is about to start, and reads the store's clock for a reconcile. */
  public CompletableFuture<ClaimStatus> clearDeadline() {
    stateMachine.clearDeadline();
    return updater.update(stateMachine::writeState, true).thenApply(this::statusOf);
  }

  /** A time by the store's clock that has certainly passed. */
  public long storeTime() {
    return updater.view().at(time.nanos()).earliest();
  }

  /** How long after the last reply a reconcile must begin for "not applied" to be believed. */
  public long nanosUntilSettled() {
    EffectRecord record = updater.view().record();
    return record == null
        ? 0
        : TimeUnit.MILLISECONDS.toNanos(stateMachine.settlesAt(record) - storeTime());
  }

  /**
   * Accepts "not applied" if the reconcile began late enough, after which {@link #isAmbiguous()} is
   * false.
   */
  public CompletableFuture<ClaimStatus> foundNotApplied(long beganAtStoreTime) {
    return updater
        .update((record, now) -> stateMachine.foundNotApplied(record, now, beganAtStoreTime), false)
        .thenApply(
            view -> {
              EffectRecord record = view.record();
              if (record != null && stateMachine.owns(record) && record.doubtSince == null) {
                stateMachine.setAmbiguous(false);
              }
              return statusOf(view);
            });
  }

  /** Stores a success, with its result if that can be stored. */
  public CompletableFuture<ClaimStatus> applied(@Nullable Object result) {
    stateMachine.applied(effects.write(tool, result));
    return writeState();
  }

  /** Frees the key, or leaves the outcome unknown if an attempt was ambiguous. */
  public CompletableFuture<ClaimStatus> release() {
    stateMachine.release();
    return writeState().thenApply(status -> isBeingUndone() ? ClaimStatus.BUSY : status);
  }

  private boolean isBeingUndone() {
    EffectRecord record = updater.view().record();
    return record != null && record.undo != null;
  }

  /**
   * The result of an applied effect.
   *
   * @throws UnfitResultException if it was not stored or no longer fits the tool's type
   */
  public @Nullable Object storedResult() {
    return effects.read(tool, requireNonNull(updater.view().record()).result);
  }

  private CompletableFuture<ClaimStatus> writeState() {
    long number = nextWriteNumber();
    boolean last = stateMachine.isFinished();
    return updater
        .update(stateMachine::writeState, false)
        .whenComplete(
            (view, unreachable) -> {
              if (unreachable != null) {
                scheduleWrite(Math.min(REWRITE_NANOS, leaseNanos / 3), number);
              } else if (last) {
                finish(number, statusOf(view) == ClaimStatus.UNKNOWN);
              } else {
                scheduleWrite(leaseNanos / 3, number);
              }
            })
        .thenApply(this::statusOf);
  }

  private synchronized long nextWriteNumber() {
    if (nextWrite != null) {
      nextWrite.cancel(false);
    }
    effects.began(this);
    return ++writes;
  }

  /** Only the newest write decides what follows, so there is never more than one timer. */
  private synchronized void scheduleWrite(long nanos, long after) {
    if (after == writes) {
      nextWrite = time.schedule(nanos, this::writeState);
    }
  }

  private void finish(long after, boolean unknown) {
    synchronized (this) {
      if (after == writes) {
        effects.ended(this);
      }
    }
    if (unknown) {
      effects.sawUnknown();
    }
  }

  private ClaimStatus statusOf(View view) {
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
