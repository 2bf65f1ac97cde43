package dev.agentresilience.spend;

import org.jspecify.annotations.Nullable;

/**
 * What one request to a model has used. No token is in two of the counts.
 *
 * @param model the name in the response, if it has one
 */
public record BilledTokens(
    @Nullable String model, long input, long cacheReads, long cacheWrites, long output) {

  public BilledTokens withOutputOfAtLeast(long tokens) {
    return new BilledTokens(model, input, cacheReads, cacheWrites, Math.max(output, tokens));
  }
}
