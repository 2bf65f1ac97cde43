package dev.agentresilience.call.spec;

import java.time.Instant;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** What a domain's attempts have come to in this process, so that a failure shows at once. */
public final class DomainActivity {
  /**
   * The latest attempt that failed.
   *
   * @param cause a few words with no text of a user, such as {@code HTTP 503}
   */
  public record LastFailure(String tool, String cause, Instant at) {}

  private final LongAdder attempts = new LongAdder();
  private final LongAdder failures = new LongAdder();
  private volatile @Nullable LastFailure lastFailure;
  private volatile boolean failing;

  public void answered() {
    attempts.increment();
    // Read first, so that the threads of a healthy domain write to nothing that they share.
    if (failing) {
      failing = false;
    }
  }

  public void failed(LastFailure failure) {
    attempts.increment();
    failures.increment();
    lastFailure = failure;
    failing = true;
  }

  public long attempts() {
    return attempts.sum();
  }

  public long failures() {
    return failures.sum();
  }

  public @Nullable LastFailure lastFailure() {
    return lastFailure;
  }

  /** Whether the latest attempt has failed. */
  public boolean isFailing() {
    return failing;
  }
}
