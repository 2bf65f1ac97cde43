package dev.agentresilience.effect;

import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordList;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.Stored;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** The stored effects and their uses, with the searches among them. */
final class EffectRecords extends Records<EffectRecord> {

  private static final int PAGE = 100;

  final Records<EffectUse> uses = ofKind(EffectUse.KIND);

  EffectRecords(RecordStore store) {
    super(store, EffectRecord.KIND);
  }

  /** Those whose outcome is unknown, or whose owner's lease has run out, oldest first. */
  RecordList<EffectRecord> unknown() {
    return list(EffectRecord.UNRESOLVED).due();
  }

  /** Those of the keys under which an effect may have happened. It asks for all at once. */
  CompletableFuture<Set<EffectKey>> recordedAmong(List<EffectKey> keys) {
    Set<EffectKey> recorded = ConcurrentHashMap.newKeySet();
    return CompletableFuture.allOf(
            keys.stream()
                .distinct()
                .map(
                    key ->
                        get(key.id())
                            .thenApply(stored -> mayBeApplied(stored) && recorded.add(key)))
                .toArray(CompletableFuture[]::new))
        .thenApply(all -> recorded);
  }

  private static boolean mayBeApplied(Stored<EffectRecord> stored) {
    EffectRecord record = stored.value();
    return record == null ? stored.exists() : record.state != EffectRecord.State.NOT_APPLIED;
  }

  /**
   * The ids of the effects with the sample's tenant, tool and run that are or may be applied. It is
   * for a task run of which an attempt stored no uses, and reads all the records that tasks hold.
   */
  CompletableFuture<Set<String>> findUnlisted(EffectKey sample, String holder) {
    Set<String> ids = ConcurrentHashMap.newKeySet();
    Consumer<Stored<EffectRecord>> note =
        stored -> {
          EffectRecord record = stored.value();
          if (record != null
              && mayBeApplied(stored)
              && sample.tool().equals(record.tool)
              && Objects.equals(sample.scope(), record.scope)
              && (sample.run() == null
                  ? record.isHeldBy(holder)
                  : sample.isOfSameRun(record.key))) {
            ids.add(stored.id());
          }
        };
    // In this order, so that one which is applied meanwhile is not missed.
    return list(EffectRecord.UNRESOLVED)
        .inGroup(Pages.groupOf(sample.scope()))
        .forEach(PAGE, note)
        .thenCompose(done -> list(EffectRecord.HELD).forEach(PAGE, note))
        .thenApply(done -> ids);
  }
}
