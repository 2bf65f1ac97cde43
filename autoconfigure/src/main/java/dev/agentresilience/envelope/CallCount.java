package dev.agentresilience.envelope;

import com.fasterxml.jackson.annotation.JsonValue;

/**
 * A number of calls, which may be unknown. In JSON it is the number or {@code "UNKNOWN"}.
 *
 * @param atLeast the number, taking whatever is unknown as 1. It stops at {@link Long#MAX_VALUE}.
 */
public record CallCount(long atLeast, boolean known) {

  static final CallCount ZERO = of(0);
  static final CallCount ONE = of(1);
  static final CallCount UNKNOWN = new CallCount(1, false);

  static CallCount of(long number) {
    return new CallCount(number, true);
  }

  CallCount plus(CallCount other) {
    long sum = atLeast + other.atLeast;
    return new CallCount(sum < 0 ? Long.MAX_VALUE : sum, known && other.known);
  }

  CallCount times(CallCount other) {
    boolean overflows = atLeast != 0 && other.atLeast > Long.MAX_VALUE / atLeast;
    return new CallCount(
        overflows ? Long.MAX_VALUE : atLeast * other.atLeast, known && other.known);
  }

  CallCount max(CallCount other) {
    return new CallCount(Math.max(atLeast, other.atLeast), known && other.known);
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
