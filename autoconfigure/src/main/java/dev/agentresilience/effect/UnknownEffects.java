package dev.agentresilience.effect;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Summaries;
import java.util.List;

/** The unknown outcomes of all tenants, for a poll. It reads each of them once. */
public final class UnknownEffects {

  private final EffectRecords records;
  private final Summaries<EffectRecord, UnknownOutcome> summaries;

  public UnknownEffects(RecordStore store) {
    records = new EffectRecords(store);
    summaries = new Summaries<>(records, StoredOutcomes::entry);
  }

  /** The oldest {@link Pages#MOST}. It blocks. */
  public List<UnknownOutcome> oldest() {
    return summaries.at(await(records.unknown().positions(Pages.MOST)));
  }
}
