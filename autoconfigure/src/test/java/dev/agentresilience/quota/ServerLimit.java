package dev.agentresilience.quota;

import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;

/** The three ways in which a server counts a limit of so much a second. A refusal takes nothing. */
public abstract class ServerLimit {

  private static final long SECOND = 1_000_000_000;

  public enum Kind {
    TOKEN_BUCKET,
    SLIDING_WINDOW,
    FIXED_WINDOW;

    public ServerLimit of(long perSecond) {
      return switch (this) {
        case TOKEN_BUCKET -> new TokenBucket(perSecond);
        case SLIDING_WINDOW -> new SlidingWindow(perSecond);
        case FIXED_WINDOW -> new FixedWindow(perSecond);
      };
    }
  }

  final long limit;

  private ServerLimit(long limit) {
    this.limit = limit;
  }

  /** Returns 0 if the cost was taken, else the nanoseconds until it would be. */
  public abstract long take(long nanos, long cost);

  /** What the last request was told of the limit. */
  Map<String, String> headers() {
    return Map.of();
  }

  private static final class TokenBucket extends ServerLimit {
    private double spent;
    private long last;

    TokenBucket(long limit) {
      super(limit);
    }

    @Override
    public long take(long nanos, long cost) {
      spent = Math.max(0, spent - (double) (nanos - last) * limit / SECOND);
      last = nanos;
      if (spent + cost > limit) {
        return (long) Math.ceil((spent + cost - limit) * SECOND / limit);
      }
      spent += cost;
      return 0;
    }

    @Override
    Map<String, String> headers() {
      return Map.of(
          "x-ratelimit-limit-requests",
          Long.toString(limit),
          "x-ratelimit-remaining-requests",
          Long.toString((long) (limit - spent)),
          "x-ratelimit-reset-requests",
          (long) Math.ceil(1_000 * spent / limit) + "ms");
    }
  }

  private static final class SlidingWindow extends ServerLimit {
    private record Use(long at, long cost) {}

    private final Deque<Use> uses = new ArrayDeque<>();
    private long used;

    SlidingWindow(long limit) {
      super(limit);
    }

    @Override
    public long take(long nanos, long cost) {
      while (!uses.isEmpty() && uses.getFirst().at() + SECOND <= nanos) {
        used -= uses.removeFirst().cost();
      }
      long excess = used + cost - limit;
      if (excess <= 0) {
        uses.addLast(new Use(nanos, cost));
        used += cost;
        return 0;
      }
      for (Use use : uses) {
        excess -= use.cost();
        if (excess <= 0) {
          return use.at() + SECOND - nanos;
        }
      }
      return SECOND;
    }
  }

  private static final class FixedWindow extends ServerLimit {
    private long last;
    private long window;
    private long used;

    FixedWindow(long limit) {
      super(limit);
    }

    @Override
    public long take(long nanos, long cost) {
      last = nanos;
      if (nanos / SECOND != window) {
        window = nanos / SECOND;
        used = 0;
      }
      if (used + cost > limit) {
        return SECOND - nanos % SECOND;
      }
      used += cost;
      return 0;
    }

    @Override
    Map<String, String> headers() {
      return Map.of(
          "ratelimit",
          "\"s\";r="
              + (limit - used)
              + ";t="
              + BigDecimal.valueOf(SECOND - last % SECOND, 9).toPlainString());
    }
  }
}
