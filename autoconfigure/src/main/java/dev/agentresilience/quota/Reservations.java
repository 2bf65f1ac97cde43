package dev.agentresilience.quota;

import dev.agentresilience.quota.ledger.Dimension;
import dev.agentresilience.quota.ledger.Limit;
import dev.agentresilience.quota.ledger.QuotaUsage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides how many tokens an attempt reserves. */
final class Reservations {

  private final List<Limit> limits;
  private final long outputReserve;
  private final EstimateError input = new EstimateError();
  private final EstimateError output = new EstimateError();

  Reservations(List<Limit> limits, long outputReserve) {
    this.limits = limits;
    this.outputReserve = outputReserve;
  }

  /** The output is only a guess, so it shrinks to fit rather than bar every request. */
  QuotaUsage estimate(long inputTokens, long outputTokens) {
    long inputs = QuotaUsage.ofAttempt(inputTokens, 0).input();
    long outputs = outputTokens < 0 ? outputReserve : outputTokens;
    for (Limit limit : limits) {
      if (limit.dimension() == Dimension.OUTPUT_TOKENS) {
        outputs = Math.min(outputs, limit.amount());
      } else if (limit.dimension() == Dimension.TOKENS) {
        outputs = Math.min(outputs, limit.amount() - inputs);
      }
    }
    return QuotaUsage.ofAttempt(inputs, outputs);
  }

  /** A limit that the cost can never fit. */
  @Nullable Limit exceededBy(QuotaUsage cost) {
    for (Limit limit : limits) {
      if (limit.dimension().of(cost) > limit.amount()) {
        return limit;
      }
    }
    return null;
  }

  QuotaUsage padded(QuotaUsage estimate) {
    QuotaUsage padded =
        QuotaUsage.ofAttempt(input.padded(estimate.input()), output.padded(estimate.output()));
    return exceededBy(padded) == null ? padded : estimate;
  }

  void learn(QuotaUsage estimate, QuotaUsage used) {
    input.record(estimate.input(), used.input());
    output.record(estimate.output(), used.output());
  }

  /** Whether any limit counts a part of the cost. */
  boolean matters(QuotaUsage cost) {
    for (Limit limit : limits) {
      if (limit.dimension().of(cost) != 0) {
        return true;
      }
    }
    return false;
  }
}
