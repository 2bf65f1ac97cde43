package dev.agentresilience.failure;

import dev.agentresilience.Failure;
import dev.agentresilience.Failure.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Makes the verdicts that no response has a say in. */
public final class Verdicts {
  private static final List<Kind> BY_SEVERITY =
      List.of(Kind.TRANSIENT, Kind.THROTTLED, Kind.EXHAUSTED, Kind.PERMANENT);

  private Verdicts() {}

  public static boolean isRetried(Kind kind) {
    return kind == Kind.TRANSIENT || kind == Kind.THROTTLED;
  }

  /**
   * The verdict on failures that came together. Another attempt would repeat them all, so the one
   * that is least worth it decides, and the longest wait holds.
   *
   * @param members null for each member that no rule recognises
   */
  public static @Nullable Verdict together(List<@Nullable Verdict> members) {
    List<Verdict> known = new ArrayList<>();
    members.forEach(member -> Optional.ofNullable(member).ifPresent(known::add));
    Verdict worst =
        known.stream()
            .max(Comparator.comparingInt(member -> BY_SEVERITY.indexOf(member.kind())))
            .orElse(null);
    if (worst == null || (known.size() < members.size() && worst.kind() != Kind.PERMANENT)) {
      return null;
    }
    boolean retryable =
        known.size() == members.size() && known.stream().allMatch(Verdict::retryable);
    Duration wait =
        known.stream()
            .flatMap(member -> Stream.ofNullable(member.serverWait()))
            .max(Comparator.naturalOrder())
            .orElse(null);
    return new Verdict(worst.kind(), retryable ? wait : null, retryable, false, worst.cause());
  }

  public static Verdict of(Failure failure, Object source) {
    return new Verdict(
        failure.kind(),
        failure.retryAfter().orElse(null),
        isRetried(failure.kind()),
        failure.isNotApplied(),
        ClassUtils.getShortName(source.getClass()));
  }
}
