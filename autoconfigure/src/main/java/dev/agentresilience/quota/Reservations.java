package dev.agentresilience.quota;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides how many tokens an attempt reserves. */
final class Reservations {

  private final List<Limit> limits;
  private final long outputReserve;
  private final Overrun input = new Overrun();
  private final Overrun output = new Overrun();

  Reservations(List<Limit> limits, long outputReserve) {
    this.limits = limits;
    this.outputReserve = outputReserve;
  }

  /** The output is only a guess, so it shrinks to fit rather than bar every request. */
  Cost estimate(long inputTokens, long outputTokens) {
    long inputs = Cost.ofAttempt(inputTokens, 0).input();
    long outputs = outputTokens < 0 ? outputReserve : outputTokens;
    for (Limit limit : limits) {
      if (limit.dimension() == Dimension.OUTPUT_TOKENS) {
        outputs = Math.min(outputs, limit.amount());
      } else if (limit.dimension() == Dimension.TOKENS) {
        outputs = Math.min(outputs, limit.amount() - inputs);
      }
    }
    return Cost.ofAttempt(inputs, outputs);
  }

  /** A limit that the cost can never fit. */
  @Nullable Limit exceededBy(Cost cost) {
    for (Limit limit : limits) {
      if (limit.dimension().of(cost) > limit.amount()) {
        return limit;
      }
    }
    return null;
  }

  Cost padded(Cost estimate) {
    Cost padded = Cost.ofAttempt(input.padded(estimate.input()), output.padded(estimate.output()));
    return exceededBy(padded) == null ? padded : estimate;
  }

  void learn(Cost estimate, Cost used) {
    input.record(estimate.input(), used.input());
    output.record(estimate.output(), used.output());
  }

  /** Whether any limit counts a part of the cost. */
  boolean matters(Cost cost) {
    for (Limit limit : limits) {
      if (limit.dimension().of(cost) != 0) {
        return true;
      }
    }
    return false;
  }
}
