package dev.agentresilience;

import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A request for a person's permission to make one call. */
public interface Approval {
  /** How far a request has come. More values may be added. */
  enum State {
    PENDING,
    /** The call may be made, once. */
    APPROVED,
    DENIED,
    /** It was not decided in time, or approved and not used in time. */
    EXPIRED,
    /** It was approved, and a call has used it. */
    USED,

    /** Its task's run has ended without using it, or a later call with its key has replaced it. */
    WITHDRAWN
  }

  /** What {@link Approvals} takes to decide it. A later request for the same call has another. */
  String id();

  String tool();

  /** The arguments by name, as JSON's maps, lists, texts, numbers, booleans and nulls. */
  Map<String, @Nullable Object> arguments();

  /** The run that first asked, or null if none was open. */
  @Nullable String runId();

  /** The tenant, or null where the application has no {@link AgentScope}. */
  @Nullable String scope();

  Instant requestedAt();

  /** Until when it can be decided; after a decision, until when that holds. */
  Instant expiresAt();

  State state();

  /** Null until someone has decided. */
  @Nullable String decidedBy();

  /** Null until someone has decided. */
  @Nullable Instant decidedAt();

  /** The arguments that the person who approved it has changed, with their new values. */
  Map<String, @Nullable Object> edits();

  /** What the person who denied it wrote, if anything. */
  @Nullable String note();
}
