package dev.agentresilience.store;

import dev.agentresilience.AgentToolException;
import org.jspecify.annotations.Nullable;

/** The store did not answer in time, or refused. A write may still have happened. */
public final class StoreUnavailableException extends AgentToolException {

  private static final long serialVersionUID = 1L;

  private final boolean sent;

  public StoreUnavailableException(String message, @Nullable Throwable cause, boolean sent) {
    super(message, cause);
    this.sent = sent;
  }

  /** False where the request is known never to have left this process. */
  public boolean sent() {
    return sent;
  }
}
