package dev.agentresilience;

import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The answer of a {@link FailureClassifier} or a {@link ResultClassifier}. */
public final class Failure {

  /** The kinds of failure that a tool can have. */
  public enum Kind {
    /** Retried with backoff, counts for the breaker, falls back. */
    TRANSIENT,
    /** Retried after the server's wait, does not count for the breaker, falls back. */
    THROTTLED,
    /** Not retried, counts for the breaker, falls back. */
    EXHAUSTED,
    /** Not retried, does not count for the breaker, does not fall back. */
    PERMANENT
  }

  private final Kind kind;
  private final @Nullable Duration wait;
  private final boolean notApplied;

  private Failure(Kind kind, @Nullable Duration wait, boolean notApplied) {
    this.kind = kind;
    this.wait = wait == null || wait.isNegative() ? null : wait;
    this.notApplied = notApplied;
  }

  /** A fault that may pass by itself. */
  public static Failure temporary() {
    return new Failure(Kind.TRANSIENT, null, false);
  }

  /** A fault that may pass, with the wait that the server named. */
  public static Failure temporary(Duration wait) {
    return new Failure(Kind.TRANSIENT, wait, false);
  }

  /** A rate limit, with the wait that the server named, if it named one. */
  public static Failure throttled(@Nullable Duration wait) {
    return new Failure(Kind.THROTTLED, wait, false);
  }

  /** No credit, or a quota that does not refill soon. */
  public static Failure exhausted() {
    return new Failure(Kind.EXHAUSTED, null, false);
  }

  /** The same request would fail again. */
  public static Failure permanent() {
    return new Failure(Kind.PERMANENT, null, false);
  }

  /** A copy that also says that nothing happened, so that an effect may be run again. */
  public Failure notApplied() {
    return new Failure(kind, wait, true);
  }

  public Kind kind() {
    return kind;
  }

  /** The wait that the server named. A negative one counts as none. */
  public Optional<Duration> retryAfter() {
    return Optional.ofNullable(wait);
  }

  public boolean isNotApplied() {
    return notApplied;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Failure that
        && kind == that.kind
        && Objects.equals(wait, that.wait)
        && notApplied == that.notApplied;
  }

  @Override
  public int hashCode() {
    return Objects.hash(kind, wait, notApplied);
  }

  @Override
  public String toString() {
    return kind + (wait == null ? "" : ", wait " + wait) + (notApplied ? ", not applied" : "");
  }
}
