package dev.agentresilience.approval;

import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.Summaries;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The pending requests of all tenants, for a poll. It reads each of them once. */
public final class PendingRequests {
  /** A request without its arguments. */
  public record Summary(String id, String tool, Instant requestedAt, Instant expiresAt) {}

  private final ApprovalRecords records;
  private final Summaries<Summary> summaries;

  public PendingRequests(RecordStore store) {
    records = new ApprovalRecords(store);
    summaries = new Summaries<Summary>(store, ApprovalRecords.KIND, PendingRequests::summarise);
  }

  /** The first {@link Pages#MOST} to expire. It blocks. */
  public List<Summary> first() {
    long now = StoreFailures.await(records.get("clock")).now();
    return summaries.at(StoreFailures.await(records.pendingPositions(new Cursor(now + 1, ""))));
  }

  private static @Nullable Summary summarise(StoredRecord stored) {
    ApprovalRecord record = ApprovalRecord.read(stored);
    return record == null
        ? null
        : new Summary(
            record.id,
            record.tool,
            Instant.ofEpochMilli(record.requestedAt),
            Instant.ofEpochMilli(stored.dueAt()));
  }
}
