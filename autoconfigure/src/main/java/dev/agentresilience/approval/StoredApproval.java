package dev.agentresilience.approval;

import dev.agentresilience.Approval;
import dev.agentresilience.Approval.State;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A request as people see it. In the list of pending ones, its place is its expiry and its id.
 *
 * @param editable whether a model has made the call, so that its approval can take edits
 */
public record StoredApproval(
    String id,
    String tool,
    Map<String, @Nullable Object> arguments,
    @Nullable String runId,
    @Nullable String scope,
    Instant requestedAt,
    Instant expiresAt,
    State state,
    @Nullable String decidedBy,
    @Nullable Instant decidedAt,
    Map<String, @Nullable Object> edits,
    @Nullable String note,
    boolean editable)
    implements Approval {

  /** Stands for the entry after which a page goes on. */
  public static Approval place(String id, Instant expiresAt) {
    return new StoredApproval(
        id,
        "",
        Map.of(),
        null,
        null,
        expiresAt,
        expiresAt,
        State.PENDING,
        null,
        null,
        Map.of(),
        null,
        false);
  }

  /** Leaves out the arguments. */
  @Override
  public String toString() {
    return "Approval " + id + " of tool " + tool + ", " + state;
  }
}
