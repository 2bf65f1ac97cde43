package dev.agentresilience.model;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What OpenAI's protocol needs to know of a model's name. */
public final class OpenAiModels {

  private static final Pattern REASONING = Pattern.compile("(ft:)?(gpt-[5-9]|o\\d).*");

  private OpenAiModels() {}

  /** OpenAI's reasoning models refuse {@code max_tokens}, and some providers its successor. */
  public static boolean refusesMaxTokens(@Nullable String model) {
    return model != null && REASONING.matcher(model).matches();
  }
}
