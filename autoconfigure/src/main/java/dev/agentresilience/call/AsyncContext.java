package dev.agentresilience.call;

import dev.agentresilience.call.context.CapturedContext;
import org.jspecify.annotations.Nullable;

/**
 * What a call needs once any of it runs off its caller's thread.
 *
 * @param publishers null unless the tool is reactive
 */
public record AsyncContext(CapturedContext context, @Nullable Publishers publishers) {
  /**
   * Subscribes to what a reactive body returned. It keeps Reactor's types out of the other classes.
   */
  @FunctionalInterface
  public interface Publishers {
    void subscribe(Object publisher, AsyncAttempt attempt);
  }
}
