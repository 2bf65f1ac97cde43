package dev.agentresilience.effect;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.StoredRecord;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Asks the store, for several keys at once, whether an effect may have happened under them. */
final class RecordedKeys {
  private RecordedKeys() {}

  static CompletableFuture<Set<EffectKey>> among(RecordStore store, List<EffectKey> keys) {
    Set<EffectKey> recorded = ConcurrentHashMap.newKeySet();
    return CompletableFuture.allOf(
            keys.stream()
                .distinct()
                .map(
                    key ->
                        store
                            .get(new RecordKey(EffectRecord.KIND, key.id()))
                            .thenApply(reply -> mayBeApplied(reply.current()) && recorded.add(key)))
                .toArray(CompletableFuture[]::new))
        .thenApply(all -> recorded);
  }

  private static boolean mayBeApplied(@Nullable StoredRecord stored) {
    if (stored == null) {
      return false;
    }
    EffectRecord record = EffectRecord.read(stored.json());
    return record == null || record.state != EffectRecord.State.NOT_APPLIED;
  }
}
