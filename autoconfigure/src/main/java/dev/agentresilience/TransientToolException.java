package dev.agentresilience;

import org.jspecify.annotations.Nullable;

/**
 * Thrown by an application to ask for a retry. It does not prove that nothing happened, so it never
 * makes an {@link Effect#ONCE} tool repeat.
 */
public class TransientToolException extends AgentToolException {

  private static final long serialVersionUID = 1L;

  public TransientToolException(String message) {
    super(message, null);
  }

  public TransientToolException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
