package dev.agentresilience.model;

import dev.agentresilience.failure.Causes;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * Recognises the refusals that are about a model and not about the request. Most have no status of
 * their own, but the clients put the provider's words in their exception's message.
 */
final class ModelFaults {
  private static final int MAX_CHARACTERS = 4_096;

  private static final Pattern TOO_LONG =
      words(
          "^(?:http )?413\\b|(?:prompt|input) is too long|request[ _]too[ _]large"
              + "|context[ _](?:length|window|limit|size)|maximum number of tokens"
              + "|input tokens exceed|reduce the length of the messages|maximum prompt length");
  private static final Pattern CONTENT =
      words("flagged|moderation|content[ _](?:filter|policy|management)|guardrail");
  private static final Pattern KEY =
      words(
          "\"code\":\"?40[13]\\b|(?:authentication|permission)_error"
              + "|(?:invalid|incorrect|expired)[ _-](?:x-)?api[ _-]?key"
              + "|api[ _]key[ _](?:not valid|invalid|expired)"
              + "|(?:organization|account) has been (?:disabled|deactivated|suspended)");
  private static final Pattern NAME =
      words(
          "\"code\":\"?404\\b|model_not_found|(?:invalid|unknown|not a valid) model"
              + "|\\bmodel\\b.{0,120}(?:not found|not exist|decommissioned|retired|end of its life"
              + "|has been deprecated|no longer (?:available|supported)|identifier is invalid)");
  private static final Pattern OPTION =
      words(
          "unsupported[ _](?:parameter|value)|(?:unknown|unrecognized) (?:parameter|request arg)"
              + "|(?:not supported|deprecated) (?:with|for|on|by) this model"
              + "|(?:does not|doesn't) support|cannot both be specified"
              + "|max_\\w{0,20}tokens.{0,40}(?:too large|maximum allowed|less than or equal)");

  /** What is wrong with a model, in words that are safe for an alert. */
  enum Fault {
    KEY("Its key or account is refused"),
    NAME("Its provider does not know its name"),
    OPTION("It refuses an option");

    final String words;

    Fault(String words) {
      this.words = words;
    }
  }

  private ModelFaults() {}

  /** Nothing is wrong with such a model, but another may be larger. */
  static boolean findsPromptTooLong(Throwable refusal) {
    return says(refusal, TOO_LONG);
  }

  /** No other model is asked for what one has filtered. */
  static boolean hasFiltered(Throwable refusal) {
    return says(refusal, CONTENT);
  }

  /** Null where the request is at fault. */
  static @Nullable Fault in(Throwable refusal, int status) {
    if (hasFiltered(refusal) || findsPromptTooLong(refusal)) {
      return null;
    }
    if (status == 401 || status == 403 || says(refusal, KEY)) {
      return Fault.KEY;
    }
    if (status == 404 || status == 410 || says(refusal, NAME)) {
      return Fault.NAME;
    }
    return says(refusal, OPTION) ? Fault.OPTION : null;
  }

  private static boolean says(Throwable failure, Pattern words) {
    return Causes.of(failure)
        .map(Throwable::getMessage)
        .filter(Objects::nonNull)
        .anyMatch(message -> words.matcher(StringUtils.truncate(message, MAX_CHARACTERS)).find());
  }

  private static Pattern words(String regex) {
    return Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
  }
}
