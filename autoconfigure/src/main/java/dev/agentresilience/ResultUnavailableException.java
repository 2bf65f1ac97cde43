package dev.agentresilience;

import org.jspecify.annotations.Nullable;

/** The effect or the task is done, but its result was not stored or cannot be read back. */
public class ResultUnavailableException extends AgentToolException {

  private static final long serialVersionUID = 1L;

  private final @Nullable String outcomeId;

  public ResultUnavailableException(String message, @Nullable Throwable cause) {
    this(message, null, cause);
  }

  public ResultUnavailableException(
      String message, @Nullable String outcomeId, @Nullable Throwable cause) {
    super(message, cause);
    this.outcomeId = outcomeId;
  }

  /** What {@link Outcomes#markApplied} takes to supply the result. Null for that of a task. */
  public @Nullable String outcomeId() {
    return outcomeId;
  }
}
