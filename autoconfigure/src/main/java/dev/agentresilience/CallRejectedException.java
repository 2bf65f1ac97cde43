package dev.agentresilience;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The tool's body did not run. It has no stack trace: rejections come in floods, and the message
 * names the tool and the cause.
 */
public class CallRejectedException extends AgentToolException {

  private static final long serialVersionUID = 1L;

  private final RejectionReason reason;
  private final @Nullable Duration retryAfter;

  public CallRejectedException(RejectionReason reason, String message) {
    this(reason, message, null, null);
  }

  public CallRejectedException(
      RejectionReason reason,
      String message,
      @Nullable Duration retryAfter,
      @Nullable Throwable cause) {
    super(message, cause, false);
    this.reason = reason;
    this.retryAfter = retryAfter;
  }

  public RejectionReason reason() {
    return reason;
  }

  /** The earliest that another call could pass, where that is known. */
  public Optional<Duration> retryAfter() {
    return Optional.ofNullable(retryAfter);
  }
}
