package dev.agentresilience.effect;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.StoredJson;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A run's use of an effect, as it is stored beside that effect's record. It is listed either with
 * the run's other effects, for {@link RunEffects}, or with the effect's other holders, where the
 * record has no room for them.
 */
@JsonAutoDetect(
    fieldVisibility = JsonAutoDetect.Visibility.ANY,
    isGetterVisibility = JsonAutoDetect.Visibility.NONE)
@JsonInclude(JsonInclude.Include.NON_DEFAULT)
final class EffectUse {
  static final String KIND = "effect-use";

  /** The one list. A use falls due when it is time to see whether it is still needed. */
  static final String LISTED = "listed";

  private static final int VERSION = 1;

  int v;

  /** The id of the effect's record. */
  String effect = "";

  String group = "";

  /** The task's run for which the effect is kept, if that is what this is for. */
  @Nullable String holder;

  /** The last part of the effect's {@link EffectKey}. */
  String key = "";

  @Nullable Fingerprint fingerprint;

  /** Whether the effect was recorded for arguments of another shape. */
  boolean adopted;

  /** Whether it could not be told from an earlier effect, so that it starts as unknown. */
  boolean unclear;

  /** Whether it lasts as long as the effect's record, rather than for a fixed time. */
  boolean held;

  private EffectUse() {}

  static EffectUse inRun(String group, EffectKey key, Fingerprint fingerprint) {
    EffectUse use = of(key.id(), group);
    use.key = key.key();
    use.fingerprint = fingerprint;
    return use;
  }

  static EffectUse byHolder(String effect, String holder) {
    EffectUse use = of(effect, effect);
    use.holder = holder;
    use.held = true;
    return use;
  }

  private static EffectUse of(String effect, String group) {
    EffectUse use = new EffectUse();
    use.v = VERSION;
    use.effect = effect;
    use.group = group;
    return use;
  }

  /** Null for a record that this version must leave alone: a newer one, or a damaged one. */
  static @Nullable EffectUse read(@Nullable StoredRecord stored) {
    EffectUse use = stored == null ? null : StoredJson.read(stored.json(), EffectUse.class);
    return use != null && use.v == VERSION && use.effect != null && use.group != null ? use : null;
  }

  static CompletableFuture<List<StoredRecord>> page(
      RecordStore store, String group, @Nullable Cursor after, int limit) {
    return store.list(new Query(KIND, LISTED, group, false, after, limit));
  }

  RecordKey address() {
    return new RecordKey(
        KIND, Digests.id(group, fingerprint == null ? holder : fingerprint.hash()));
  }

  Write write(Duration lasts) {
    return new Write(
        UUID.randomUUID().toString(),
        StoredJson.write(this),
        new Listing(LISTED, group, lasts),
        held ? null : lasts);
  }
}
