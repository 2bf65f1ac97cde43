package dev.agentresilience;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The effect may or may not have happened. It is not run again without evidence. */
public class OutcomeUnknownException extends AgentToolException {

  private static final long serialVersionUID = 1L;

  private final String outcomeId;
  private final @Nullable Duration retryAfter;

  public OutcomeUnknownException(String message, String outcomeId, @Nullable Throwable cause) {
    this(message, outcomeId, null, cause);
  }

  public OutcomeUnknownException(
      String message, String outcomeId, @Nullable Duration retryAfter, @Nullable Throwable cause) {
    super(message, cause);
    this.outcomeId = outcomeId;
    this.retryAfter = retryAfter;
  }

  /**
   * The earliest that the tool's reconcile could settle it, if the same call is made again. Empty
   * where it has none, or that cannot tell.
   */
  public Optional<Duration> retryAfter() {
    return Optional.ofNullable(retryAfter);
  }

  /** What {@link Outcomes} takes to settle it. */
  public String outcomeId() {
    return outcomeId;
  }
}
