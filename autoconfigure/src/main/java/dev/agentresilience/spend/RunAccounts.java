package dev.agentresilience.spend;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.Approval;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.approval.ApprovalRequest;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.journal.Journal;
import dev.agentresilience.run.Run;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.Total;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The runs that an attempt is charged to. A run pays for those that are opened in it, so the limit
 * need only hold for the outermost, and a durable one goes before any other since it can ask for
 * more.
 */
final class RunAccounts {

  private static final String KEY = "run.max-cost";

  private final Set<Journal> journals = new LinkedHashSet<>();
  private final @Nullable BigDecimal maxCost;
  private final @Nullable Run limited;
  private volatile int grants;

  RunAccounts(@Nullable Run innermost, @Nullable BigDecimal maxCost) {
    Run outermost = null;
    for (Run run = innermost; run != null; run = run.parent()) {
      if (run.journal() != null) {
        journals.add(run.journal());
      }
      outermost = run.journal() != null || journals.isEmpty() ? run : outermost;
    }
    this.maxCost = maxCost;
    // A run may be undone for having spent too much.
    limited = maxCost == null || outermost == null || outermost.isUndoing() ? null : outermost;
  }

  boolean hasLimit() {
    return limited != null;
  }

  boolean hasLimitInStore() {
    return limited != null && limited.journal() != null;
  }

  /** Null unless the limit is that of a run which is not durable. */
  @Nullable RunCost inMemory() {
    return limited == null || limited.journal() != null
        ? null
        : limited.shared(KEY, RunCost.class, RunCost::new);
  }

  /** These and the durable runs' own. It needs the store only where a journal is not open yet. */
  CompletableFuture<List<Account>> addedTo(List<Account> others) {
    CompletableFuture<List<Account>> all = completedFuture(new ArrayList<>(others));
    for (Journal journal : journals) {
      all =
          all.thenCombine(
              journal.costTotal(),
              (accounts, total) -> {
                if (accounts.stream().noneMatch(each -> each.id().equals(total.id()))) {
                  accounts.add(new Account(total.id(), null, null, limitOf(journal, total)));
                }
                return accounts;
              });
    }
    return all;
  }

  private Account.@Nullable Limit limitOf(Journal journal, Journal.CostTotal total) {
    if (limited == null
        || !journal.origin().equals(limited.journal() == null ? "" : limited.journal().origin())) {
      return null;
    }
    grants = total.grants();
    BigDecimal amount = requireNonNull(maxCost).multiply(BigDecimal.valueOf(grants + 1L));
    return new Account.Limit(amount, KEY, null);
  }

  /**
   * Completes once a person has granted the amount again, and fails while none has. The request is
   * bound to the number of the grant, so that no crash or parallel call makes two of one approval.
   */
  CompletableFuture<?> askForMore(
      ApprovalService approvals, Account account, Total total, String refusal) {
    Run run = requireNonNull(limited);
    int next = grants + 1;
    String grant = Digests.id(account.id(), Integer.toString(next));
    Map<String, @Nullable Object> shown = new LinkedHashMap<>();
    shown.put("spent", Total.plain(total.spent()).toPlainString());
    shown.put("more", requireNonNull(maxCost).toPlainString());
    ApprovalRequest request =
        new ApprovalRequest(
            run.tenant(), KEY, null, run.id(), grant, shown, run.task(), true, null);
    approvals.expectRequests();
    return approvals
        .newClaimForEffect(request, grant)
        .ask()
        .thenCompose(
            answer -> {
              if (answer.state() == Approval.State.USED) {
                return requireNonNull(run.journal()).grantCost(next);
              }
              String reached = refusal + "the run has reached " + KEY;
              throw answer.state() == Approval.State.PENDING
                  ? new ApprovalRequiredException(
                      reached + " and waits for a person's approval, with the id " + answer.id(),
                      answer.id(),
                      answer.expiresAt())
                  : new CallRejectedException(
                      RejectionReason.DENIED, reached + ", and a person has denied it more");
            });
  }
}
