package dev.agentresilience.effect;

import org.jspecify.annotations.Nullable;

/**
 * What a run keeps of an effect's record for an undo, which may come after that has expired.
 *
 * @param key as an operator sees it
 * @param generation how often the effect had been undone before
 * @param result as the record has it
 */
public record EffectSummary(
    @Nullable String scope,
    String key,
    String argumentHash,
    int generation,
    @Nullable String result) {

  @Override
  public String toString() {
    return "an effect";
  }
}
