package dev.agentresilience.spend;

import static java.util.Objects.requireNonNullElse;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * The keys under {@code prices.<model>}, each for a million tokens.
 *
 * @param input Price of input that no cache has served or stored.
 * @param output Price of output, reasoning included. Only a model for embeddings has none.
 * @param cacheRead Price of input that a cache has served. If unset, that of input.
 * @param cacheWrite Price of input that a cache has stored. If unset, that of input.
 */
public record Price(
    BigDecimal input,
    @Nullable BigDecimal output,
    @Nullable BigDecimal cacheRead,
    @Nullable BigDecimal cacheWrite) {

  BigDecimal of(BilledTokens tokens) {
    return times(input, tokens.input())
        .add(times(requireNonNullElse(cacheRead, input), tokens.cacheReads()))
        .add(times(requireNonNullElse(cacheWrite, input), tokens.cacheWrites()))
        .add(times(output, tokens.output()));
  }

  /** The most that a request can cost, since a cache may store all its input. */
  BigDecimal mostOf(long inputTokens, long outputTokens) {
    return times(input.max(requireNonNullElse(cacheWrite, input)), inputTokens)
        .add(times(output, outputTokens));
  }

  private static BigDecimal times(@Nullable BigDecimal perMillion, long tokens) {
    return perMillion == null
        ? BigDecimal.ZERO
        : perMillion.multiply(BigDecimal.valueOf(tokens, 6));
  }
}
