package dev.agentresilience.quota;

import org.jspecify.annotations.Nullable;

/** Guesses how many tokens a text holds, without a tokenizer. */
public final class TokenEstimate {

  private TokenEstimate() {}

  /** ASCII characters / 4 + other characters / 2, rounded up. A surrogate pair is one character. */
  public static long of(@Nullable CharSequence text) {
    if (text == null) {
      return 0;
    }
    long quarters = text.codePoints().mapToLong(character -> character < 128 ? 1 : 2).sum();
    return (quarters + 3) / 4;
  }
}
