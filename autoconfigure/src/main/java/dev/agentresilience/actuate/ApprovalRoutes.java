package dev.agentresilience.actuate;

import dev.agentresilience.Approval;
import dev.agentresilience.Approvals;
import dev.agentresilience.approval.StoredApproval;
import dev.agentresilience.store.StoreUnavailableException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/** The endpoint's part for approvals. */
public final class ApprovalRoutes {
  static final String SECTION = "approvals";

  private static final int PAGE = 100;

  /** One page of requests. */
  public record Requests(List<Approval> approvals) implements OperationResponseBody {}

  private final Approvals approvals;

  public ApprovalRoutes(Approvals approvals) {
    this.approvals = approvals;
  }

  /** Null while the store cannot be reached. */
  @Nullable List<Approval> oldestPending() {
    try {
      return approvals.pending(null, null, PAGE);
    } catch (StoreUnavailableException unreachable) {
      return null;
    }
  }

  /** The one request with that id, or else a page of those that are pending. */
  Requests list(
      @Nullable String id,
      @Nullable String scope,
      @Nullable String afterId,
      @Nullable Instant afterSince,
      @Nullable Integer limit) {
    if (id != null) {
      return new Requests(approvals.find(id).stream().toList());
    }
    Approval after =
        afterId == null || afterSince == null ? null : StoredApproval.place(afterId, afterSince);
    return new Requests(approvals.pending(scope, after, limit == null ? PAGE : limit));
  }

  void approve(String id, String by) {
    approvals.approve(id, by);
  }

  void deny(String id, String by) {
    approvals.deny(id, by);
  }
}
