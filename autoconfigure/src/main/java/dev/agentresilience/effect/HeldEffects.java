package dev.agentresilience.effect;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The applied effects that tasks have used. The store does not expire them. Once its retention is
 * over, each is removed here when no run that used it can start again.
 */
public final class HeldEffects {
  /** Small, so that calls do not queue behind a page's requests. */
  private static final int PAGE = 32;

  private static final long SOONEST_CHECK = Duration.ofSeconds(10).toMillis();
  private static final long LATEST_CHECK = Duration.ofHours(6).toMillis();

  private final RecordStore store;
  private final Function<String, CompletableFuture<Boolean>> canStartAgain;

  /** The function is given what {@link Claim#heldFor} was. */
  public HeldEffects(
      RecordStore store, Function<String, CompletableFuture<Boolean>> canStartAgain) {
    this.store = store;
    this.canStartAgain = canStartAgain;
  }

  /**
   * Deals with one page of those whose retention is over. It blocks.
   *
   * @return where to go on, or null after the last page
   */
  public @Nullable Cursor sweep(@Nullable Cursor after, long storeNow) {
    List<StoredRecord> page =
        store.list(new Query(EffectRecord.KIND, EffectRecord.HELD, null, true, after, PAGE)).join();
    CompletableFuture.allOf(
            page.stream().map(stored -> check(stored, storeNow)).toArray(CompletableFuture[]::new))
        .join();
    return page.size() < PAGE ? null : Cursor.after(page.get(PAGE - 1));
  }

  private CompletableFuture<?> check(StoredRecord stored, long storeNow) {
    EffectRecord record = EffectRecord.read(stored.json());
    if (record == null || record.holders == null || record.keptUntil == null) {
      return CompletableFuture.completedFuture(false);
    }
    CompletableFuture<Boolean> held = CompletableFuture.completedFuture(false);
    for (String holder : record.holders) {
      held =
          held.thenCompose(
              found ->
                  found ? CompletableFuture.completedFuture(true) : canStartAgain.apply(holder));
    }
    // The longer it has been held, the longer it is likely to be.
    long overdue = storeNow - stored.createdAt() - record.keptUntil;
    Duration wait = Duration.ofMillis(Math.max(SOONEST_CHECK, Math.min(overdue, LATEST_CHECK)));
    RecordKey key = new RecordKey(EffectRecord.KIND, stored.id());
    Listing later = new Listing(EffectRecord.HELD, null, wait);
    return held.thenCompose(
        needed ->
            needed
                ? store.compareAndSet(
                    key,
                    stored.revision(),
                    new Write(UUID.randomUUID().toString(), stored.json(), later, null))
                : store.compareAndDelete(key, stored.revision()));
  }
}
