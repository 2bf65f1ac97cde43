package dev.agentresilience.model;

import dev.agentresilience.failure.Causes;
import java.util.Objects;
import java.util.regex.Pattern;
import org.springframework.util.StringUtils;

/** Recognises a provider's "too long", which has no status of its own. */
final class LongPrompts {

  private static final int MAX_CHARACTERS = 4_096;

  private static final Pattern REFUSAL =
      Pattern.compile(
          "^(?:http )?413\\b|(?:prompt|input) is too long|request[ _]too[ _]large"
              + "|context[ _](?:length|window|limit|size)|maximum number of tokens"
              + "|input tokens exceed",
          Pattern.CASE_INSENSITIVE);

  private LongPrompts() {}

  /** The clients put the provider's words in their exception's message. */
  static boolean isRefusal(Throwable failure) {
    return Causes.of(failure)
        .map(Throwable::getMessage)
        .filter(Objects::nonNull)
        .anyMatch(message -> REFUSAL.matcher(StringUtils.truncate(message, MAX_CHARACTERS)).find());
  }
}
