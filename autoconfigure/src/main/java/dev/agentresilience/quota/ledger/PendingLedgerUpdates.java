package dev.agentresilience.quota.ledger;

import dev.agentresilience.quota.ledger.LedgerRequest.Correction;
import dev.agentresilience.quota.ledger.LedgerRequest.Demand;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a quota has yet to tell its ledger. It all rides on the next exchange. */
public final class PendingLedgerUpdates {

  private final Deque<Correction> corrections = new ArrayDeque<>();
  private long pauseUntil = Micros.LONG_AGO;
  private int throttles;
  private @Nullable LearntRate pace;
  private boolean due;

  public void correct(Correction correction) {
    corrections.add(correction);
    due = true;
  }

  public void pause(long until) {
    pauseUntil = Math.max(pauseUntil, until);
    due = true;
  }

  public void throttled(@Nullable LearntRate learnt) {
    throttles++;
    pace = learnt == null ? pace : learnt;
    due = true;
  }

  /** Asks for an exchange even with nothing to tell. */
  public void refresh() {
    due = true;
  }

  public boolean isDue() {
    return due;
  }

  public LedgerRequest send(List<Demand> demands, long spacing, long now) {
    List<Correction> batch = new ArrayList<>();
    while (!corrections.isEmpty() && batch.size() < 2 * LedgerRequest.MAX_BATCH) {
      batch.add(corrections.remove());
    }
    LedgerRequest request =
        new LedgerRequest(demands, batch, spacing, Math.max(0, pauseUntil - now), throttles, pace);
    pauseUntil = Micros.LONG_AGO;
    throttles = 0;
    pace = null;
    due = !corrections.isEmpty();
    return request;
  }
}
