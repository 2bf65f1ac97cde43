package dev.agentresilience.approval;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.approval.RecentRequests.Entry;
import dev.agentresilience.store.StoreReply;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the request that a call meets: the one whose input it follows, the one for its own
 * arguments, or one that a model has worded differently.
 *
 * @param counts is given a request and the store's time
 */
record RequestFinder(
    ApprovalRecords records, ApprovalRequest request, BiPredicate<ApprovalRecord, Long> counts) {

  /** Where none counts, it gives whatever is under the call's own binding. */
  CompletableFuture<StoreReply<ApprovalRecord>> find(String own) {
    String follows = request.follows();
    return follows == null
        ? ownOrReworded(own)
        : orElse(
            ApprovalIds.bindingOf(follows),
            record -> record.isFollowedBy(request),
            () -> ownOrReworded(own));
  }

  private CompletableFuture<StoreReply<ApprovalRecord>> ownOrReworded(String own) {
    return records
        .get(own)
        .thenCompose(
            seen ->
                request.comparedHash() == null || seen.isUnreadable() || isFound(seen, any -> true)
                    ? completedFuture(seen)
                    : reworded(seen));
  }

  private CompletableFuture<StoreReply<ApprovalRecord>> reworded(StoreReply<ApprovalRecord> own) {
    return records
        .byKey
        .get(requireNonNull(request.subject()))
        .thenCompose(
            recent ->
                orElse(
                    RecentRequests.entriesOf(recent).stream()
                        .filter(request::isRewordingOf)
                        .map(Entry::binding)
                        .findFirst()
                        .orElse(null),
                    record -> record.offersInputTo(request),
                    () -> completedFuture(own)));
  }

  private CompletableFuture<StoreReply<ApprovalRecord>> orElse(
      @Nullable String binding,
      Predicate<ApprovalRecord> fits,
      Supplier<CompletableFuture<StoreReply<ApprovalRecord>>> otherwise) {
    return binding == null
        ? otherwise.get()
        : records
            .get(binding)
            .thenCompose(seen -> isFound(seen, fits) ? completedFuture(seen) : otherwise.get());
  }

  private boolean isFound(StoreReply<ApprovalRecord> seen, Predicate<ApprovalRecord> fits) {
    ApprovalRecord record = seen.value();
    return record != null && counts.test(record, seen.now()) && fits.test(record);
  }
}
