package dev.agentresilience;

import org.jspecify.annotations.Nullable;

/** The effect happened earlier, but its result was not stored or cannot be read back. */
public class ResultUnavailableException extends AgentToolException {

  private static final long serialVersionUID = 1L;

  public ResultUnavailableException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
