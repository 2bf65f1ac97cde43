package dev.agentresilience.effect;

import dev.agentresilience.effect.EffectRecord.State;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Tracks one call's attempts at an effect, and works out how they change the record. It holds all
 * the rules of the record's states, and does no I/O.
 */
final class EffectStateMachine {
  /** Later than any clock, with room for the durations that are added to it. */
  private static final long NO_END = Long.MAX_VALUE / 4;

  private final String token = UUID.randomUUID().toString();
  private final EffectKey key;
  private final ArgumentMatch arguments;
  private final EffectSpec tool;
  private final Timekeeper time;

  /** Whether the record has the deadline of a body that has not started yet. */
  private boolean awaitsBody;

  private long storedDeadline;
  private long leasedUntil;
  private int runningBodies;
  private int abandonedBodies;
  private long lastBodyEnded = -1;
  private boolean ambiguous;
  private boolean mayBeAnEarlierEffect;
  private boolean released;
  private boolean applied;
  private @Nullable String result;
  private @Nullable String origin;

  /** That of the record which this call has last tried to acquire. */
  private int generation;

  EffectStateMachine(EffectKey key, ArgumentMatch arguments, EffectSpec tool, Timekeeper time) {
    this.key = key;
    this.arguments = arguments;
    this.tool = tool;
    this.time = time;
  }

  synchronized void madeIn(String run) {
    origin = run;
  }

  synchronized int generation() {
    return generation;
  }

  synchronized void bodyStarted() {
    awaitsBody = false;
    runningBodies++;
  }

  synchronized void bodyEnded() {
    runningBodies--;
    lastBodyEnded = time.nanos();
  }

  synchronized void bodyAbandoned() {
    abandonedBodies++;
  }

  synchronized void abandonedBodyEnded() {
    abandonedBodies--;
    lastBodyEnded = time.nanos();
  }

  /** The body whose deadline is stored will not start. */
  synchronized void clearDeadline() {
    awaitsBody = false;
  }

  synchronized void setAmbiguous(boolean isAmbiguous) {
    ambiguous = isAmbiguous;
  }

  /** The effect may have happened under another record. */
  synchronized void mayBeAnEarlierEffect() {
    mayBeAnEarlierEffect = true;
  }

  synchronized void release() {
    released = true;
    awaitsBody = false;
  }

  synchronized void applied(@Nullable String resultJson) {
    if (!applied) {
      applied = true;
      result = resultJson;
    }
  }

  synchronized long storedDeadline() {
    return storedDeadline;
  }

  synchronized boolean storedDeadlineCovers(long attemptNanos) {
    long now = time.nanos();
    return awaitsBody && now + attemptNanos <= storedDeadline && now < leasedUntil;
  }

  synchronized boolean hasRunningBody() {
    return runningBodies > 0;
  }

  synchronized boolean isReleased() {
    return released;
  }

  /** Whether the next {@link #writeState} is the last that it has to make. */
  synchronized boolean isFinished() {
    return applied || (released && runningBodies == 0);
  }

  synchronized boolean isAmbiguous(@Nullable EffectRecord record) {
    return ambiguous || (record != null && owns(record) && record.doubtSince != null);
  }

  boolean owns(EffectRecord record) {
    return token.equals(record.owner);
  }

  boolean hasSameArguments(EffectRecord record) {
    return arguments.fits(record);
  }

  /** Whether the other side would still recognise a repeat. */
  boolean mayRepeat(EffectRecord record, StoreTimeBounds now) {
    return tool.keyed()
        && record.repeatable
        && now.latest() - record.firstSentAt < millis(tool.settings().remoteWindow());
  }

  /** Becomes the owner if there is none alive and this call could get further than the last. */
  synchronized EffectRecord acquire(
      @Nullable EffectRecord record, StoreTimeBounds now, long sendNanos) {
    awaitsBody = false;
    generation = record == null ? 0 : record.generation();
    if (record == null && mayBeAnEarlierEffect) {
      // Not repeatable either: the other side knows the earlier effect by another key.
      EffectRecord unknown = EffectRecord.of(key, arguments);
      unknown.doubtSince = now.latest();
      return tool.reconciles() ? own(unknown, now) : unknown;
    }
    if (record == null || record.state == State.NOT_APPLIED) {
      EffectRecord fresh = EffectRecord.of(key, arguments);
      fresh.setGeneration(generation);
      startAfresh(fresh, now);
      return withDeadline(own(fresh, now), now, sendNanos);
    }
    if (record.state == State.APPLIED
        || !hasSameArguments(record)
        || record.hasLiveOwner(now.earliest())) {
      return record;
    }
    record.displaceOwner(now.earliest());
    if (mayRepeat(record, now)) {
      return withDeadline(own(record, now), now, sendNanos);
    }
    return tool.reconciles() ? own(record, now) : record;
  }

  /** Stores the deadline of the body that is about to start, if this call is still the owner. */
  synchronized @Nullable EffectRecord storeDeadline(
      @Nullable EffectRecord record, StoreTimeBounds now, long sendNanos, boolean fallback) {
    EffectRecord updated = writeState(record, now);
    if (updated == null || !owns(updated)) {
      return updated;
    }
    // A fallback goes to another service, which has never seen the key.
    updated.repeatable &= !fallback;
    return withDeadline(updated, now, sendNanos);
  }

  /** Marks the effect as not ambiguous if the reconcile that found nothing began late enough. */
  synchronized @Nullable EffectRecord foundNotApplied(
      @Nullable EffectRecord record, StoreTimeBounds now, long reconcileBegan) {
    EffectRecord updated = writeState(record, now);
    if (updated != null && owns(updated) && reconcileBegan >= settlesAt(updated)) {
      updated.doubtSince = null;
      updated.senders.clear();
      startAfresh(updated, now);
    }
    return updated;
  }

  long settlesAt(EffectRecord record) {
    return record.lastSendEndsAt() + millis(tool.settings().settle());
  }

  /** Brings the record up to date with all that this call knows, and renews its lease. */
  synchronized @Nullable EffectRecord writeState(
      @Nullable EffectRecord record, StoreTimeBounds now) {
    if (record != null && record.generation() > generation) {
      // What this call has to tell has been undone since.
      return record;
    }
    if (applied && (record == null || record.state != State.APPLIED)) {
      // A success is a fact, whoever owns the record by now.
      EffectRecord success = EffectRecord.of(key, arguments);
      success.resolve(State.APPLIED, result, null);
      success.setGeneration(generation);
      boolean hasSent = runningBodies > 0 || abandonedBodies > 0 || lastBodyEnded >= 0;
      success.origin = hasSent || record == null ? origin : record.origin;
      return success;
    }
    if (record == null || record.isResolved()) {
      return record;
    }
    writeSenders(record, now);
    if (!owns(record)) {
      return record;
    }
    if (ambiguous && record.doubtSince == null) {
      record.doubtSince = now.latest();
    }
    if (!released) {
      return own(record, now);
    }
    if (record.doubtSince == null) {
      // The count of undos must stay, or the next call would get an old idempotency key.
      record.resolve(State.NOT_APPLIED, null, null);
      return record.generation() == 0 ? null : record;
    }
    record.state = State.UNKNOWN;
    record.owner = null;
    return record;
  }

  /**
   * A body that outlives its call, or its call's lease, keeps "not applied" from being believed.
   */
  private void writeSenders(EffectRecord record, StoreTimeBounds now) {
    if (abandonedBodies > 0 || runningBodies > 0 || (awaitsBody && owns(record))) {
      record.senders.merge(token, abandonedBodies > 0 ? NO_END : leaseFrom(now), Math::max);
      return;
    }
    boolean listed = record.senders.remove(token) != null;
    long ago = TimeUnit.NANOSECONDS.toMillis(now.localNanos() - lastBodyEnded);
    // A sender whose lease ran out is no longer listed, yet its body may have ended just now.
    if (lastBodyEnded >= 0 && (listed || now.earliest() - ago > record.quietAt)) {
      record.quietAt = Math.max(record.quietAt, now.latest() - ago + 1);
    }
  }

  private void startAfresh(EffectRecord record, StoreTimeBounds now) {
    record.firstSentAt = now.earliest();
    record.repeatable = tool.keyed();
    record.origin = origin;
  }

  private EffectRecord own(EffectRecord record, StoreTimeBounds now) {
    record.state = State.RUNNING;
    record.owner = token;
    record.leaseUntil = leaseFrom(now);
    return record;
  }

  private EffectRecord withDeadline(EffectRecord record, StoreTimeBounds now, long sendNanos) {
    awaitsBody = true;
    storedDeadline = now.localNanos() + sendNanos;
    leasedUntil = now.localNanos() + Timekeeper.nanosOf(tool.settings().lease());
    long deadline = now.latest() + TimeUnit.NANOSECONDS.toMillis(sendNanos) + 1;
    record.senders.merge(token, Math.max(deadline, leaseFrom(now)), Math::max);
    return record;
  }

  private long leaseFrom(StoreTimeBounds now) {
    return now.latest() + millis(tool.settings().lease());
  }

  private static long millis(Duration duration) {
    return TimeUnit.NANOSECONDS.toMillis(Timekeeper.nanosOf(duration));
  }
}
