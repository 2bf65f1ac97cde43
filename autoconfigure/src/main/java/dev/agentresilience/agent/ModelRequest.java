package dev.agentresilience.agent;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One request of a conversation to its model, and the adapter's way to send it.
 *
 * @param <R> what the AI library expects back: the answer, or a future or a stream of it
 */
public interface ModelRequest<R extends @Nullable Object> {

  /**
   * Sends it, with all retries and through the whole chain of models.
   *
   * @param onAnswer is called once when the answer has ended, and not after a failure
   */
  R send(Consumer<ModelAnswer> onAnswer);
}
