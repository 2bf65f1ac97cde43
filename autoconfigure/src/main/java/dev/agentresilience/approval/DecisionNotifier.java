package dev.agentresilience.approval;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.RecordList;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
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
      forAll(records.pending().due(), stored -> expire(stored.id()))
          .thenCompose(
              done ->
                  listener == null
                      ? completedFuture(true)
                      : forAll(records.awaitingNotification(), this::notifyWaiters))
          .whenComplete(
              (done, failure) -> {
                sweeping.set(false);
                if (failure != null) {
                  log.debug("Approvals could not be swept", failure);
                }
              });
    }
  }

  /** Waits for each action before it begins the next. */
  private static CompletableFuture<Boolean> forAll(
      RecordList<ApprovalRecord> list,
      Function<Stored<ApprovalRecord>, CompletableFuture<?>> action) {
    return list.anyMatch(PAGE, stored -> action.apply(stored).thenApply(done -> false));
  }

  CompletableFuture<Boolean> expire(String key) {
    return records
        .edit(key, ApprovalRecord::expire)
        .thenCompose(reply -> reply.written() ? ended(reply) : completedFuture(true));
  }

  /** Follows the write that ended a request's wait. */
  CompletableFuture<Boolean> ended(Stored<ApprovalRecord> written) {
    reporter.ended(written.requireValue());
    return notifyWaiters(written);
  }

  private CompletableFuture<Boolean> notifyWaiters(Stored<ApprovalRecord> stored) {
    ApprovalRecord ended = stored.value();
    DecisionListener runs = listener;
    if (ended == null || runs == null) {
      return completedFuture(true);
    }
    Set<String> notified = ConcurrentHashMap.newKeySet();
    CompletableFuture<Boolean> all = completedFuture(true);
    for (String run : ended.waiting) {
      all =
          all.thenCompose(done -> runs.decided(run, ended.id, ended.decision()))
              .handle((woken, failure) -> Boolean.TRUE.equals(woken) && notified.add(run));
    }
    return all.thenCompose(
        done ->
            notified.isEmpty()
                ? completedFuture(true)
                : records
                    .edit(
                        stored.id(),
                        (record, now) ->
                            record.id.equals(ended.id) && record.waiting.removeAll(notified))
                    .thenApply(StoreReply::written));
  }
}
