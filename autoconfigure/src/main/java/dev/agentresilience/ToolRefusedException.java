package dev.agentresilience;

/**
 * A tool declines a call before it has done anything, and says why in words that a model reads, as
 * in "The order has shipped; offer a return". Applications throw it and extend it.
 *
 * <p>The failure is permanent, frees an effect's key and raises no alert. It speaks only for the
 * attempt that throws it: after an earlier attempt that may have been applied, or after a nested
 * effect, the outcome of an effect is unknown.
 */
public class ToolRefusedException extends AgentToolException {

  private static final long serialVersionUID = 1L;

  /**
   * Creates it.
   *
   * @param messageForTheModel reaches the model or the MCP client unchanged, so it holds no secret
   */
  public ToolRefusedException(String messageForTheModel) {
    super(messageForTheModel, null);
  }
}
