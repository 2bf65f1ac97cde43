package dev.agentresilience.approval;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.Approval.State;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Where requests are in the store: which list each is in, and how a change wins its race. */
final class ApprovalRecords {
  static final String KIND = "approval";

  /** Due when it expires. */
  private static final String PENDING = "pending";

  /** No longer pending, with runs that have not been told. */
  private static final String UNTOLD = "untold";

  private static final Duration KEPT = Duration.ofDays(30);
  private static final Duration TOLD_AGAIN_IN = Duration.ofSeconds(1);

  /** Changes a record that can be read, and says whether it did. It may be asked more than once. */
  @FunctionalInterface
  interface Change {
    boolean apply(ApprovalRecord record, long now);
  }

  final Denials denials;

  private final RecordStore store;

  ApprovalRecords(RecordStore store) {
    this.store = store;
    denials = new Denials(store);
  }

  CompletableFuture<Reply> get(String key) {
    return store.get(new RecordKey(KIND, key));
  }

  /** Replaces what a reply has shown, or its absence. */
  CompletableFuture<Reply> replace(String key, Reply seen, ApprovalRecord record) {
    return store.putOver(new RecordKey(KIND, key), seen.current(), writeOf(record, seen.now()));
  }

  /** Keeps a request that is about to be replaced, with whom it has to wake, under its own id. */
  CompletableFuture<Reply> setAside(ApprovalRecord record, long now) {
    return store.putIfAbsent(new RecordKey(KIND, record.id), writeOf(record, now));
  }

  /** The reply is written only if the change was made. A lost race is another's progress. */
  CompletableFuture<Reply> update(String key, Change change) {
    return get(key).thenCompose(seen -> update(key, seen, change));
  }

  private CompletableFuture<Reply> update(String key, Reply seen, Change change) {
    ApprovalRecord record = ApprovalRecord.read(seen.current());
    if (record == null || !change.apply(record, seen.now())) {
      return completedFuture(seen);
    }
    return replace(key, seen, record)
        .thenCompose(
            reply -> reply.written() ? completedFuture(reply) : update(key, reply, change));
  }

  CompletableFuture<List<StoredRecord>> pending(@Nullable String scope, Cursor after, int limit) {
    return store.list(new Query(KIND, PENDING, Pages.groupOf(scope), false, after, limit));
  }

  CompletableFuture<List<Cursor>> pendingPositions(Cursor after) {
    return store.positions(new Query(KIND, PENDING, null, false, after, Pages.MOST));
  }

  CompletableFuture<List<StoredRecord>> overdue(@Nullable Cursor after, int limit) {
    return store.list(new Query(KIND, PENDING, null, true, after, limit));
  }

  CompletableFuture<List<StoredRecord>> untold(@Nullable Cursor after, int limit) {
    return store.list(new Query(KIND, UNTOLD, null, true, after, limit));
  }

  private static Write writeOf(ApprovalRecord record, long now) {
    Duration left = Duration.ofMillis(Math.max(0, record.expiresAt - now));
    Listing listing = null;
    if (record.state == State.PENDING) {
      listing = new Listing(PENDING, Pages.groupOf(record.scope), left);
    } else if (!record.waiting.isEmpty()) {
      listing = new Listing(UNTOLD, null, TOLD_AGAIN_IN);
    }
    return new Write(UUID.randomUUID().toString(), record.toJson(), listing, left.plus(KEPT));
  }
}
