package dev.agentresilience.failure;

import dev.agentresilience.Failure;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a failed attempt means.
 *
 * @param serverWait the wait that the server named; never set for a failure that is not retryable
 * @param retryable whether another attempt may help: by the kind, unless the server's own "should
 *     retry" header says otherwise
 * @param notApplied whether the failure proves that nothing happened
 * @param cause a few words that are safe to log, such as {@code HTTP 503} or an exception's class
 */
public record Verdict(
    Failure.Kind kind,
    @Nullable Duration serverWait,
    boolean retryable,
    boolean notApplied,
    String cause) {

  /** The cause of an error that a server reports in a response that it began as a success. */
  public static final String ERROR_IN_STREAM = "error in a stream";

  /** One that no attempt can mend, and that proves nothing about an effect. */
  public static Verdict permanent(String cause) {
    return new Verdict(Failure.Kind.PERMANENT, null, false, false, cause);
  }

  public Verdict withNotApplied(boolean proven) {
    return new Verdict(kind, serverWait, retryable, proven, cause);
  }
}
