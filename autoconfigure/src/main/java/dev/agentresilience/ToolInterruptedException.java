package dev.agentresilience;

/**
 * The calling thread was interrupted while the tool's body ran on another thread. The caller's flag
 * is still set, and the body has been interrupted too.
 */
public class ToolInterruptedException extends AgentToolException {
  private static final long serialVersionUID = 1L;

  public ToolInterruptedException(String message) {
    super(message, null);
  }
}
