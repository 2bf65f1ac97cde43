package dev.agentresilience.call;

/**
 * One concern of a call, such as its effect or its approval. A stage serves all calls of a tool, so
 * what it holds for one call belongs in the {@link Exit} that it gives to {@link Call#onExit}.
 */
@FunctionalInterface
public interface CallStage {

  /** Ends, at once or after waits, in {@link Call#proceed} or {@link Call#finish}. */
  Step enter(Call call);

  /** Whether it takes no time, so that the first attempt can start at the call's own start. */
  default boolean isInstant() {
    return false;
  }

  /** Gives back what a stage took. Exits run once each, newest first, however the call ends. */
  @FunctionalInterface
  interface Exit {
    /** Ends in {@link Call#finish}, with this result or another. */
    Step exit(Call call, CallResult result);
  }
}
