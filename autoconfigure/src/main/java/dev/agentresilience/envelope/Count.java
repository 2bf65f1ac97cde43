package dev.agentresilience.envelope;

import com.fasterxml.jackson.annotation.JsonValue;

/**
 * A number of calls, which may be unknown. In JSON it is the number or {@code "UNKNOWN"}.
 *
 * @param atLeast the number, taking whatever is unknown as 1. It stops at {@link Long#MAX_VALUE}.
 */
public record Count(long atLeast, boolean known) {

  static final Count ZERO = of(0);
  static final Count ONE = of(1);
  static final Count UNKNOWN = new Count(1, false);

  static Count of(long number) {
    return new Count(number, true);
  }

  Count plus(Count other) {
    long sum = atLeast + other.atLeast;
    return new Count(sum < 0 ? Long.MAX_VALUE : sum, known && other.known);
  }

  Count times(Count other) {
    boolean overflows = atLeast != 0 && other.atLeast > Long.MAX_VALUE / atLeast;
    return new Count(overflows ? Long.MAX_VALUE : atLeast * other.atLeast, known && other.known);
  }

  Count max(Count other) {
    return new Count(Math.max(atLeast, other.atLeast), known && other.known);
  }

  @JsonValue
  public Object json() {
    return known ? atLeast : toString();
  }

  @Override
  public String toString() {
    if (!known) {
      return "UNKNOWN";
    }
    return atLeast == Long.MAX_VALUE ? ">=" + atLeast : Long.toString(atLeast);
  }
}
