package dev.agentresilience.effect;

import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.StoredRecord;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds one tool's effects in a task's run where an attempt stored no {@link EffectUse}. It has to
 * read all the records that tasks hold.
 */
final class UnlistedEffects {
  private static final int PAGE = 100;

  private final RecordStore store;
  private final EffectKey sample;
  private final String holder;
  private final Set<String> ids = ConcurrentHashMap.newKeySet();

  private UnlistedEffects(RecordStore store, EffectKey sample, String holder) {
    this.store = store;
    this.sample = sample;
    this.holder = holder;
  }

  /** The ids of those with the sample's tenant, tool and run that are or may be applied. */
  static CompletableFuture<Set<String>> find(RecordStore store, EffectKey sample, String holder) {
    UnlistedEffects found = new UnlistedEffects(store, sample, holder);
    // In this order, so that one which is settled meanwhile is not missed.
    return found
        .read(EffectRecord.UNSETTLED, Pages.groupOf(sample.scope()))
        .thenCompose(done -> found.read(EffectRecord.HELD, null))
        .thenApply(done -> found.ids);
  }

  private CompletableFuture<Boolean> read(String list, @Nullable String group) {
    return PagedRead.of(
        after -> store.list(new Query(EffectRecord.KIND, list, group, false, after, PAGE)),
        PAGE,
        this::note);
  }

  private void note(StoredRecord stored) {
    EffectRecord record = EffectRecord.read(stored.json());
    if (record != null
        && record.state != EffectRecord.State.NOT_APPLIED
        && sample.tool().equals(record.tool)
        && Objects.equals(sample.scope(), record.scope)
        && (sample.run() == null ? record.isHeldBy(holder) : sample.isOfSameRun(record.key))) {
      ids.add(stored.id());
    }
  }
}
