package dev.agentresilience.effect;

import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.Summaries;
import java.time.Instant;
import java.util.List;

/** The unknown outcomes of all tenants, for a poll. It reads each of them once. */
public final class UnknownEffects {
  /** The tool is empty where the record cannot be read, which is no reason to overlook it. */
  public record Summary(String id, String tool, Instant since) {}

  private static final Query OLDEST =
      new Query(EffectRecord.KIND, EffectRecord.UNSETTLED, null, true, null, Pages.MOST);

  private final RecordStore store;
  private final Summaries<Summary> summaries;

  public UnknownEffects(RecordStore store) {
    this.store = store;
    summaries = new Summaries<>(store, EffectRecord.KIND, UnknownEffects::summarise);
  }

  /** The oldest {@link Pages#MOST}. It blocks. */
  public List<Summary> oldest() {
    return summaries.at(StoreFailures.await(store.positions(OLDEST)));
  }

  private static Summary summarise(StoredRecord stored) {
    EffectRecord record = EffectRecord.read(stored.json());
    return new Summary(
        stored.id(), record == null ? "" : record.tool, Instant.ofEpochMilli(stored.dueAt()));
  }
}
