package dev.agentresilience;

import org.jspecify.annotations.Nullable;

/** The effect happened earlier, but its result was not stored or cannot be read back. */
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

  /** What {@link Outcomes#markApplied} takes to supply the result. The library always gives it. */
  public @Nullable String outcomeId() {
    return outcomeId;
  }
}
