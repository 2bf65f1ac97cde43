package dev.agentresilience;

import org.jspecify.annotations.Nullable;

/** An attempt ran past {@code timeout.attempt} or the call's deadline. */
public class ToolTimeoutException extends AgentToolException {

  private static final long serialVersionUID = 1L;

  public ToolTimeoutException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
