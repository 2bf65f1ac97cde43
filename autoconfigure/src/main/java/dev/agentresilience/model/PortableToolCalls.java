package dev.agentresilience.model;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.json.JsonMapper;

/**
 * Gives the tool calls and results of one request, taken in order, a form that every provider
 * accepts. It depends on nothing but the history so far, so a resumed request equals the first, and
 * a longer one begins as the provider has cached it.
 */
public final class PortableToolCalls {

  /** In place of an earlier answer with nothing in it, which Anthropic and others refuse. */
  public static final String NO_ANSWER = "(no answer)";

  private static final Pattern NOT_IN_A_NAME = Pattern.compile("[^a-zA-Z0-9_-]");
  private static final int MAX_NAME_LENGTH = 64;

  /** A tool call as it is sent. */
  public record Call(String id, String name, String arguments) {}

  private record Unanswered(String writtenId, String writtenName, Call sent) {}

  private final Set<String> offered;
  private final Set<String> ids = new HashSet<>();
  private final List<Unanswered> unanswered = new ArrayList<>();
  private boolean afterResult;

  /**
   * @param offered the names of the request's tools, which stay as the application wrote them
   */
  public PortableToolCalls(Set<String> offered) {
    this.offered = offered;
  }

  /**
   * The next call of the history.
   *
   * @param keepId whether the receiver wrote the id, which then stays unless it is empty or in use
   */
  public Call call(
      @Nullable String id, @Nullable String name, @Nullable String arguments, boolean keepId) {
    if (afterResult) {
      unanswered.clear();
      afterResult = false;
    }
    String writtenId = Objects.toString(id, "");
    String writtenName = Objects.toString(name, "");
    Call sent =
        new Call(
            keepId && !writtenId.isBlank() && ids.add(writtenId) ? writtenId : newId(),
            offered.contains(writtenName) ? writtenName : wellFormed(writtenName),
            // The call's result has told the model what was wrong with them.
            arguments != null && firstTokenOf(arguments) == JsonToken.START_OBJECT
                ? arguments
                : "{}");
    unanswered.add(new Unanswered(writtenId, writtenName, sent));
    return sent;
  }

  /** The call that the next result answers, or null if the history lacks it. */
  public @Nullable Call resultOf(@Nullable String id, @Nullable String name) {
    afterResult = true;
    List<Unanswered> sameId =
        unanswered.stream()
            .filter(call -> call.writtenId.equals(Objects.toString(id, "")))
            .toList();
    if (sameId.isEmpty()) {
      return null;
    }
    Unanswered call =
        sameId.stream()
            .filter(each -> each.writtenName.equals(name))
            .findFirst()
            .orElse(sameId.get(0));
    unanswered.remove(call);
    return call.sent;
  }

  /** A result as text, which Bedrock refuses if it is blank. */
  public static String resultText(@Nullable String result) {
    return result != null && StringUtils.hasText(result) ? result : resultJson(result);
  }

  /** A result as JSON, for a receiver that parses it. */
  public static String resultJson(@Nullable String result) {
    String text = Objects.toString(result, "");
    return firstTokenOf(text) != null ? text : JsonMapper.shared().writeValueAsString(text);
  }

  /** Nine letters or digits are all that Mistral takes, and the others take them too. */
  private String newId() {
    for (int number = ids.size() + 1; ; number++) {
      String id = String.format(Locale.ROOT, "c%08d", number);
      if (ids.add(id)) {
        return id;
      }
    }
  }

  private static String wellFormed(String name) {
    String start = name.substring(0, Math.min(name.length(), MAX_NAME_LENGTH));
    return start.isEmpty() ? "unnamed" : NOT_IN_A_NAME.matcher(start).replaceAll("_");
  }

  /** Null unless the text is exactly one JSON value. */
  private static @Nullable JsonToken firstTokenOf(String text) {
    try (JsonParser parser = JsonMapper.shared().createParser(text)) {
      JsonToken first = parser.nextToken();
      parser.skipChildren();
      return parser.nextToken() == null ? first : null;
    } catch (JacksonException notJson) {
      return null;
    }
  }
}
