package dev.agentresilience;

import org.jspecify.annotations.Nullable;

/** The base of the library's own exceptions. Their messages hold no arguments and no keys. */
public abstract class AgentToolException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  protected AgentToolException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  AgentToolException(String message, @Nullable Throwable cause, boolean withStackTrace) {
    super(message, cause, true, withStackTrace);
  }
}
