package dev.agentresilience.journal;

/**
 * A conversation that an attempt has not come back to.
 *
 * @param tool the one whose effect or approval rests on it
 * @param mayBeLate whether another thread may still come to it
 */
public record LeftBehind(String tool, boolean mayBeLate) {

  /** Why no new effect may follow, and what to do about it. */
  public String explanation() {
    return "a question of this run has changed, and an earlier attempt called "
        + tool
        + " in a conversation that is now left behind, so the model could do that twice. Name the conversation with the advisor parameter AgentRun.STEP, which needs a ChatClient that is a bean or comes from the injected builder, or get what varies in its question from AgentRun.step.";
  }
}
