package dev.agentresilience.approval;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Ends requests whose time is up, and tells the listener of every run that waits for an ended one.
 */
final class DecisionNotifier {
  private static final Log log = LogFactory.getLog(DecisionNotifier.class);
  private static final int PAGE = 100;

  private final ApprovalRecords records;
  private final ApprovalReporter reporter;
  private final AtomicBoolean sweeping = new AtomicBoolean();
  private volatile @Nullable DecisionListener listener;

  DecisionNotifier(ApprovalRecords records, ApprovalReporter reporter) {
    this.records = records;
    this.reporter = reporter;
  }

  void listen(DecisionListener listener) {
    this.listener = listener;
  }

  void sweep() {
    if (sweeping.compareAndSet(false, true)) {
      forAll(records::overdue, null, stored -> expire(stored.id()))
          .thenCompose(
              done ->
                  listener == null
                      ? completedFuture(true)
                      : forAll(records::untold, null, this::tell))
          .whenComplete(
              (done, failure) -> {
                sweeping.set(false);
                if (failure != null) {
                  log.debug("Approvals could not be swept", failure);
                }
              });
    }
  }

  /** One at a time, so that a backlog does not crowd calls out of the store's connections. */
  private CompletableFuture<Boolean> forAll(
      BiFunction<@Nullable Cursor, Integer, CompletableFuture<List<StoredRecord>>> list,
      @Nullable Cursor after,
      Function<StoredRecord, CompletableFuture<Boolean>> action) {
    return list.apply(after, PAGE)
        .thenCompose(
            page -> {
              CompletableFuture<Boolean> all = completedFuture(true);
              for (StoredRecord stored : page) {
                all = all.thenCompose(done -> action.apply(stored));
              }
              if (page.size() < PAGE) {
                return all;
              }
              StoredRecord last = page.get(PAGE - 1);
              return all.thenCompose(done -> forAll(list, Cursor.after(last), action));
            });
  }

  CompletableFuture<Boolean> expire(String key) {
    return records
        .update(key, ApprovalRecord::expire)
        .thenCompose(reply -> reply.written() ? ended(reply) : completedFuture(true));
  }

  /** Follows the write that ended a request's wait. */
  CompletableFuture<Boolean> ended(Reply written) {
    StoredRecord stored = requireNonNull(written.current());
    reporter.ended(requireNonNull(ApprovalRecord.read(stored)));
    return tell(stored);
  }

  private CompletableFuture<Boolean> tell(StoredRecord stored) {
    ApprovalRecord ended = ApprovalRecord.read(stored);
    DecisionListener runs = listener;
    if (ended == null || runs == null) {
      return completedFuture(true);
    }
    Set<String> told = ConcurrentHashMap.newKeySet();
    CompletableFuture<Boolean> all = completedFuture(true);
    for (String run : ended.waiting) {
      all =
          all.thenCompose(done -> runs.decided(run, ended.id, ended.decision()))
              .handle((woken, failure) -> Boolean.TRUE.equals(woken) && told.add(run));
    }
    return all.thenCompose(
        done ->
            told.isEmpty()
                ? completedFuture(true)
                : records
                    .update(
                        stored.id(),
                        (record, now) ->
                            record.id.equals(ended.id) && record.waiting.removeAll(told))
                    .thenApply(Reply::written));
  }
}
