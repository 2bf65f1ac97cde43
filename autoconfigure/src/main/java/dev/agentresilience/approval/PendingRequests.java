package dev.agentresilience.approval;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Summaries;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The pending requests of all tenants, for a poll. It reads each of them once. */
public final class PendingRequests {
  /** A request without its arguments. */
  public record Summary(String id, String tool, Instant requestedAt, Instant expiresAt) {}

  private final ApprovalRecords records;
  private final Summaries<ApprovalRecord, Summary> summaries;

  public PendingRequests(RecordStore store) {
    records = new ApprovalRecords(store);
    summaries = new Summaries<ApprovalRecord, Summary>(records, PendingRequests::summarise);
  }

  /** The first {@link Pages#MOST} to expire. It blocks. */
  public List<Summary> first() {
    long now = await(records.now());
    return summaries.at(
        await(records.pending().after(new Cursor(now + 1, "")).positions(Pages.MOST)));
  }

  private static @Nullable Summary summarise(Stored<ApprovalRecord> stored) {
    ApprovalRecord record = stored.value();
    return record == null
        ? null
        : new Summary(
            record.id,
            record.tool,
            Instant.ofEpochMilli(record.requestedAt),
            Instant.ofEpochMilli(stored.dueAt()));
  }
}
