package dev.agentresilience.store;

import dev.agentresilience.AgentToolException;
import dev.agentresilience.time.PeriodicJob;
import org.jspecify.annotations.Nullable;

/** The store did not answer in time, or refused. A write may still have happened. */
public final class StoreUnavailableException extends AgentToolException
    implements PeriodicJob.AlreadyReported {

  private static final long serialVersionUID = 1L;

  /** What is the matter with the store. */
  public enum Trouble {
    UNREACHABLE,
    /** It answers, but more is asked of it than it can do in time. Nothing was sent. */
    OVERLOADED,
    FULL,
    /** It could lose a record that must last. */
    NOT_DURABLE,
    /** It holds the record under an encryption key that this process lacks. */
    KEY_MISSING
  }

  private final Trouble trouble;
  private final boolean sent;

  public StoreUnavailableException(String message, @Nullable Throwable cause, boolean sent) {
    this(Trouble.UNREACHABLE, message, cause, sent);
  }

  /** A refusal that this process makes itself. */
  public StoreUnavailableException(Trouble trouble, String message) {
    this(trouble, message, null, false);
  }

  public StoreUnavailableException(
      Trouble trouble, String message, @Nullable Throwable cause, boolean sent) {
    super(message, cause);
    this.trouble = trouble;
    this.sent = sent;
  }

  public static StoreUnavailableException keyMissing(String kind, String keyId) {
    return new StoreUnavailableException(
        Trouble.KEY_MISSING,
        "The %s record is encrypted with the key %s, which this process lacks. Add that key to agent.resilience.store.encryption-keys. The record is left as it is."
            .formatted(kind, keyId));
  }

  /** What any failure of a store's operation comes down to. */
  public static Trouble troubleOf(@Nullable Throwable failure) {
    if (failure instanceof StoreUnavailableException unavailable) {
      return unavailable.trouble;
    }
    return failure != null && StoreFailures.redisRefusedWith("OOM", failure)
        ? Trouble.FULL
        : Trouble.UNREACHABLE;
  }

  /** False where the request is known never to have left this process. */
  public boolean sent() {
    return sent;
  }
}
