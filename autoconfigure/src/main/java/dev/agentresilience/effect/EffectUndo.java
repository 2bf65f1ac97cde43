package dev.agentresilience.effect;

import dev.agentresilience.effect.EffectRecord.State;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An undo's changes to the record of the effect that it undoes. That record names the undo's own
 * before the undo can happen, so after a crash at any point the two tell whether the effect stands.
 */
public final class EffectUndo {

  /**
   * A record as it was read.
   *
   * @param origin see {@link EffectClaim#madeIn}; null where it is not known
   * @param undo the id of the record of an undo that has begun
   */
  public record Seen(
      ClaimStatus status,
      boolean exists,
      @Nullable String origin,
      int generation,
      @Nullable String result,
      @Nullable String undo) {

    @Override
    public String toString() {
      return status.name();
    }
  }

  /**
   * What a run keeps of an effect's record for an undo, which may come after that has expired.
   *
   * @param key as an operator sees it
   * @param generation how often the effect had been undone before
   * @param result as the record has it
   */
  public record Summary(
      @Nullable String scope,
      String key,
      String argumentHash,
      int generation,
      @Nullable String result) {

    @Override
    public String toString() {
      return "an effect";
    }
  }

  private final EffectRecords records;
  private final EffectRecordUpdater updater;
  private final String id;

  EffectUndo(EffectRecords records, Timekeeper time, String id, Duration retention) {
    this.records = records;
    this.id = id;
    updater = new EffectRecordUpdater(records, time, id, retention);
  }

  /** See {@link EffectClaim#heldFor}. */
  public EffectUndo heldFor(@Nullable String holder) {
    updater.holdFor(holder);
    return this;
  }

  public CompletableFuture<Seen> read() {
    return records
        .get(id)
        .thenApply(
            reply -> {
              EffectRecord record = reply.value();
              return record == null
                  ? new Seen(statusOf(reply), reply.exists(), null, 0, null, null)
                  : new Seen(
                      statusOf(reply),
                      true,
                      record.origin,
                      record.generation(),
                      record.result,
                      record.undo);
            });
  }

  /** For a caller that has no claim on the record. */
  static ClaimStatus statusOf(StoreReply<EffectRecord> reply) {
    EffectRecord record = reply.value();
    if (record == null) {
      return reply.exists() ? ClaimStatus.UNREADABLE : ClaimStatus.FREE;
    }
    if (record.isResolved()) {
      return record.state == State.APPLIED ? ClaimStatus.APPLIED : ClaimStatus.FREE;
    }
    return record.hasLiveOwner(reply.now() - reply.createdAt())
        ? ClaimStatus.BUSY
        : ClaimStatus.UNKNOWN;
  }

  /** Writes the record of an applied effect again, after its retention has ended. */
  public CompletableFuture<?> restore(String tool, Summary summary, String origin) {
    EffectKey key = new EffectKey(summary.scope(), tool, null, summary.key());
    return updater.update(
        (record, now) -> {
          if (record != null) {
            return record;
          }
          EffectRecord applied = EffectRecord.of(key, new ArgumentMatch(summary.argumentHash()));
          applied.setGeneration(summary.generation());
          applied.origin = origin;
          applied.resolve(State.APPLIED, summary.result(), null);
          return applied;
        },
        true);
  }

  /** Names the record of the undo, before that is claimed. */
  public CompletableFuture<?> begin(int generation, String undo) {
    return updater.update(
        (record, now) -> {
          if (record != null && record.isAppliedIn(generation)) {
            record.beginUndo(undo);
          }
          return record;
        },
        true);
  }

  /** Frees the key for a call with a new idempotency key. */
  public CompletableFuture<?> finish(int generation) {
    return finish(updater, generation);
  }

  static CompletableFuture<?> finish(EffectRecordUpdater updater, int generation) {
    return updater.update(
        (record, now) -> {
          if (record != null && record.isAppliedIn(generation)) {
            record.finishUndo();
          }
          return record;
        },
        true);
  }
}
