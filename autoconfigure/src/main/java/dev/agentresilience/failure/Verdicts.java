package dev.agentresilience.failure;

import dev.agentresilience.Failure;
import dev.agentresilience.Failure.Kind;
import org.springframework.util.ClassUtils;

/** Makes the verdicts that no response has a say in. */
final class Verdicts {

  private Verdicts() {}

  static boolean isRetried(Kind kind) {
    return kind == Kind.TRANSIENT || kind == Kind.THROTTLED;
  }

  static Verdict of(Failure failure, Throwable link) {
    return new Verdict(
        failure.kind(),
        failure.retryAfter().orElse(null),
        isRetried(failure.kind()),
        failure.isNotApplied(),
        ClassUtils.getShortName(link.getClass()));
  }
}
