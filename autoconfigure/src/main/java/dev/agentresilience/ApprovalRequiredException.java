package dev.agentresilience;

import java.time.Instant;

/**
 * The tool's body did not run, and a person has been asked. The same call passes once they approve.
 * In a task, let it propagate: the run then waits for the decision.
 */
public class ApprovalRequiredException extends AgentToolException {
  private static final long serialVersionUID = 1L;

  private final String approvalId;
  private final Instant expiresAt;

  public ApprovalRequiredException(String message, String approvalId, Instant expiresAt) {
    super(message, null);
    this.approvalId = approvalId;
    this.expiresAt = expiresAt;
  }

  /** What {@link Approvals} takes to decide it. */
  public String approvalId() {
    return approvalId;
  }

  /** Until when the request can be decided, by the store's clock. */
  public Instant expiresAt() {
    return expiresAt;
  }
}
