package dev.agentresilience.agent;

/**
 * A model's call of a tool that it was not offered. The model is told so, and its repeats count as
 * one call's, whatever their arguments.
 */
public final class UnknownToolCall extends ModelToolCall<String> {
  public UnknownToolCall(String name) {
    super(name, "{}", "{}");
  }

  @Override
  protected String invoke() {
    throw new UnknownToolException();
  }

  @Override
  protected boolean isGuardedInside() {
    return true;
  }

  @Override
  protected String textOf(String result) {
    return result;
  }

  @Override
  protected String resultOf(String text) {
    return text;
  }

  static final class UnknownToolException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    UnknownToolException() {
      super("The model called a tool that it was not offered");
    }
  }
}
