package dev.agentresilience;

import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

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

  /** This request's id, and those for the other calls of the same answer of a model. */
  public List<String> approvalIds() {
    return Stream.concat(Stream.of(this), Stream.of(getSuppressed()))
        .filter(ApprovalRequiredException.class::isInstance)
        .map(request -> ((ApprovalRequiredException) request).approvalId)
        .distinct()
        .toList();
  }

  /** Until when the request can be decided, by the store's clock. */
  public Instant expiresAt() {
    return expiresAt;
  }
}
