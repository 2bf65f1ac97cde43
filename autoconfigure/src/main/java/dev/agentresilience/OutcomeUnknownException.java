package dev.agentresilience;

import org.jspecify.annotations.Nullable;

/** The effect may or may not have happened. It is not run again without evidence. */
public class OutcomeUnknownException extends AgentToolException {

  private static final long serialVersionUID = 1L;

  private final String outcomeId;

  public OutcomeUnknownException(String message, String outcomeId, @Nullable Throwable cause) {
    super(message, cause);
    this.outcomeId = outcomeId;
  }

  /** What {@link Outcomes} takes to settle it. */
  public String outcomeId() {
    return outcomeId;
  }
}
