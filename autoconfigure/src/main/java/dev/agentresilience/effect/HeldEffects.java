package dev.agentresilience.effect;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.Content;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordList;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Versioned;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The applied effects that tasks have used. The store does not expire them. Once its retention is
 * over, each is removed here when no task run that used it can start again, and then its uses.
 */
public final class HeldEffects {
  /** Small, so that calls do not queue behind a page's requests. */
  private static final int PAGE = 32;

  /** Bounds a sweep, so that its backlog does not hold up other housekeeping. */
  private static final int MOST_PAGES = 300;

  private static final long SOONEST_CHECK = Duration.ofSeconds(10).toMillis();
  static final Duration LATEST_CHECK = Duration.ofHours(6);

  private final Records<EffectRecord> effects;
  private final Records<EffectUse> uses;
  private final Function<String, CompletableFuture<Boolean>> canStartAgain;

  /** The function is given what {@link EffectClaim#heldFor} was. */
  public HeldEffects(
      Records<?> inSameStore, Function<String, CompletableFuture<Boolean>> canStartAgain) {
    effects = inSameStore.ofKind(EffectRecord.KIND);
    uses = inSameStore.ofKind(EffectUse.KIND);
    this.canStartAgain = canStartAgain;
  }

  /** What a record knows a task run by: the id under which that is stored. Null for no task. */
  public static @Nullable String holderOf(@Nullable String taskAddress) {
    return taskAddress == null ? null : Digests.id(taskAddress);
  }

  /** Deals with those whose retention is over, up to a bounded number. It blocks. */
  public void sweep(long storeNow) {
    sweep(effects.list(EffectRecord.HELD), stored -> checkEffect(stored, storeNow));
    sweep(uses.list(EffectUse.LISTED), this::checkUse);
  }

  private static <T extends Versioned> void sweep(
      RecordList<T> list, Function<Stored<T>, CompletableFuture<?>> check) {
    list.due()
        .pages(PAGE)
        .limit(MOST_PAGES)
        .forEach(
            page ->
                CompletableFuture.allOf(page.stream().map(check).toArray(CompletableFuture[]::new))
                    .join());
  }

  private CompletableFuture<?> checkEffect(Stored<EffectRecord> stored, long storeNow) {
    EffectRecord record = stored.value();
    if (record == null || record.holders == null || record.keptUntil == null) {
      return completedFuture(false);
    }
    CompletableFuture<Boolean> held =
        anyCanStartAgain(record.holders)
            .thenCompose(
                found ->
                    found || !record.mayHaveMoreHolders()
                        ? completedFuture(found)
                        : hasOverflowHolder(stored.id()));
    // The longer it has been held, the longer it is likely to be.
    long overdue = storeNow - stored.createdAt() - record.keptUntil;
    Duration wait =
        Duration.ofMillis(Math.max(SOONEST_CHECK, Math.min(overdue, LATEST_CHECK.toMillis())));
    return keepIf(held, effects, stored, stored.content().listed(EffectRecord.HELD, null, wait));
  }

  /** A use that cannot be read may be of any holder. */
  private CompletableFuture<Boolean> hasOverflowHolder(String effect) {
    return uses.list(EffectUse.LISTED)
        .inGroup(effect)
        .anyMatch(
            PAGE,
            stored -> {
              EffectUse use = stored.value();
              return use == null || use.holder == null
                  ? completedFuture(true)
                  : canStartAgain.apply(use.holder);
            });
  }

  private CompletableFuture<Boolean> anyCanStartAgain(List<String> holders) {
    CompletableFuture<Boolean> held = completedFuture(false);
    for (String holder : holders) {
      held = held.thenCompose(found -> found ? completedFuture(true) : canStartAgain.apply(holder));
    }
    return held;
  }

  private CompletableFuture<?> checkUse(Stored<EffectUse> stored) {
    EffectUse use = stored.value();
    if (use == null || !use.held) {
      return completedFuture(false);
    }
    CompletableFuture<Boolean> needed =
        use.holder != null
            ? canStartAgain.apply(use.holder)
            : effects.get(use.effect).thenApply(Stored::exists);
    return keepIf(needed, uses, stored, use.content(LATEST_CHECK));
  }

  private static <T extends Versioned> CompletableFuture<?> keepIf(
      CompletableFuture<Boolean> needed, Records<T> records, Stored<T> stored, Content<T> kept) {
    return needed.thenCompose(
        keep -> keep ? records.replace(stored, kept) : records.delete(stored));
  }
}
