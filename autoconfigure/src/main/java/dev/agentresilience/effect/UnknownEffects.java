package dev.agentresilience.effect;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Summaries;
import java.time.Instant;
import java.util.List;

/** The unknown outcomes of all tenants, for a poll. It reads each of them once. */
public final class UnknownEffects {
  /** The tool is empty where the record cannot be read, which is no reason to overlook it. */
  public record Summary(String id, String tool, Instant since) {}

  private final EffectRecords records;
  private final Summaries<EffectRecord, Summary> summaries;

  public UnknownEffects(RecordStore store) {
    records = new EffectRecords(store);
    summaries = new Summaries<>(records, UnknownEffects::summarise);
  }

  /** The oldest {@link Pages#MOST}. It blocks. */
  public List<Summary> oldest() {
    return summaries.at(await(records.unknown().positions(Pages.MOST)));
  }

  private static Summary summarise(Stored<EffectRecord> stored) {
    EffectRecord record = stored.value();
    return new Summary(
        stored.id(), record == null ? "" : record.tool, Instant.ofEpochMilli(stored.dueAt()));
  }
}
