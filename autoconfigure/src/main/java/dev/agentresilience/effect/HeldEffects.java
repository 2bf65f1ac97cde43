package dev.agentresilience.effect;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The applied effects that tasks have used. The store does not expire them. Once its retention is
 * over, each is removed here when no run that used it can start again, and then its uses.
 */
public final class HeldEffects {
  /** Small, so that calls do not queue behind a page's requests. */
  private static final int PAGE = 32;

  /** Bounds a sweep, so that its backlog does not hold up other housekeeping. */
  private static final int MOST_PAGES = 300;

  private static final long SOONEST_CHECK = Duration.ofSeconds(10).toMillis();
  static final Duration LATEST_CHECK = Duration.ofHours(6);

  private final RecordStore store;
  private final Function<String, CompletableFuture<Boolean>> canStartAgain;

  /** The function is given what {@link EffectClaim#heldFor} was. */
  public HeldEffects(
      RecordStore store, Function<String, CompletableFuture<Boolean>> canStartAgain) {
    this.store = store;
    this.canStartAgain = canStartAgain;
  }

  /** Deals with those whose retention is over, up to a bounded number. It blocks. */
  public void sweep(long storeNow) {
    sweep(EffectRecord.KIND, EffectRecord.HELD, stored -> checkEffect(stored, storeNow));
    sweep(EffectUse.KIND, EffectUse.LISTED, this::checkUse);
  }

  private void sweep(String kind, String list, Function<StoredRecord, CompletableFuture<?>> check) {
    Cursor after = null;
    for (int pages = 0; pages < MOST_PAGES; pages++) {
      List<StoredRecord> page = store.list(new Query(kind, list, null, true, after, PAGE)).join();
      CompletableFuture.allOf(page.stream().map(check).toArray(CompletableFuture[]::new)).join();
      if (page.size() < PAGE) {
        return;
      }
      after = Cursor.after(page.get(PAGE - 1));
    }
  }

  private CompletableFuture<?> checkEffect(StoredRecord stored, long storeNow) {
    EffectRecord record = EffectRecord.read(stored.json());
    if (record == null || record.holders == null || record.keptUntil == null) {
      return completedFuture(false);
    }
    CompletableFuture<Boolean> held =
        anyCanStartAgain(record.holders)
            .thenCompose(
                found ->
                    found || !record.mayHaveMoreHolders()
                        ? completedFuture(found)
                        : isHeldBeside(stored.id(), null));
    // The longer it has been held, the longer it is likely to be.
    long overdue = storeNow - stored.createdAt() - record.keptUntil;
    Duration wait =
        Duration.ofMillis(Math.max(SOONEST_CHECK, Math.min(overdue, LATEST_CHECK.toMillis())));
    Listing later = new Listing(EffectRecord.HELD, null, wait);
    Write kept = new Write(UUID.randomUUID().toString(), stored.json(), later, null);
    return keepIf(held, new RecordKey(EffectRecord.KIND, stored.id()), stored, kept);
  }

  private CompletableFuture<Boolean> isHeldBeside(String effect, @Nullable Cursor after) {
    return EffectUse.page(store, effect, after, PAGE)
        .thenCompose(
            page -> {
              List<String> holders = new ArrayList<>();
              for (StoredRecord stored : page) {
                EffectUse use = EffectUse.read(stored);
                if (use == null || use.holder == null) {
                  return completedFuture(true);
                }
                holders.add(use.holder);
              }
              return anyCanStartAgain(holders)
                  .thenCompose(
                      found ->
                          found || page.size() < PAGE
                              ? completedFuture(found)
                              : isHeldBeside(effect, Cursor.after(page.get(PAGE - 1))));
            });
  }

  private CompletableFuture<Boolean> anyCanStartAgain(List<String> holders) {
    CompletableFuture<Boolean> held = completedFuture(false);
    for (String holder : holders) {
      held = held.thenCompose(found -> found ? completedFuture(true) : canStartAgain.apply(holder));
    }
    return held;
  }

  private CompletableFuture<?> checkUse(StoredRecord stored) {
    EffectUse use = EffectUse.read(stored);
    if (use == null || !use.held) {
      return completedFuture(false);
    }
    CompletableFuture<Boolean> needed =
        use.holder != null
            ? canStartAgain.apply(use.holder)
            : store
                .get(new RecordKey(EffectRecord.KIND, use.effect))
                .thenApply(reply -> reply.current() != null);
    return keepIf(needed, use.address(), stored, use.write(LATEST_CHECK));
  }

  private CompletableFuture<?> keepIf(
      CompletableFuture<Boolean> needed, RecordKey key, StoredRecord stored, Write kept) {
    return needed.thenCompose(
        keep ->
            keep
                ? store.compareAndSet(key, stored.revision(), kept)
                : store.compareAndDelete(key, stored.revision()));
  }
}
