package dev.agentresilience.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * The beginning and the end of a model's response with the status 200. They hold what the AI
 * libraries drop: an error object, a finish reason that they do not know, and a stream's last line.
 */
public final class ResponseEnds {
  private static final int KEPT_BYTES = 8 * 1024;

  // Inside a JSON string each quote has a backslash, so no answer's text can match these.
  private static final Pattern FINISH_REASON = field("finish_reason", "\"([\\w-]{1,64})\"");
  private static final Pattern STOP_REASON =
      field("(?:stop_reason|finishReason|blockReason)", "\"(\\w{1,64})\"");
  private static final Pattern OUTPUT_TOKENS = field("(?:completion|output)_tokens", "(\\d{1,9})");
  private static final Pattern DONE =
      Pattern.compile("(?m)(?d)^(data: ?\\[DONE]|event: ?message_stop)");

  private final ByteArrayOutputStream beginning = new ByteArrayOutputStream();
  private byte[] end = new byte[0];
  private int endLength;

  /** Takes the next bytes of the body. */
  public synchronized void add(byte[] bytes) {
    int first = Math.min(bytes.length, KEPT_BYTES - beginning.size());
    beginning.write(bytes, 0, first);
    int added = Math.min(bytes.length - first, KEPT_BYTES);
    if (added == 0) {
      return;
    }
    if (endLength + added > end.length) {
      int kept = Math.min(endLength, KEPT_BYTES);
      end = Arrays.copyOfRange(end, endLength - kept, endLength - kept + 2 * KEPT_BYTES);
      endLength = kept;
    }
    System.arraycopy(bytes, bytes.length - added, end, endLength, added);
    endLength += added;
  }

  /** Whether a stream of OpenAI's or Anthropic's protocol has had its last event. */
  public boolean isDone() {
    return last(DONE) != null;
  }

  /** The reason as the provider wrote it, or null if it gave none. */
  public @Nullable String finishReason() {
    String reason = last(FINISH_REASON);
    return reason != null ? reason : last(STOP_REASON);
  }

  long outputTokens() {
    String count = last(OUTPUT_TOKENS);
    return count == null ? 0 : Long.parseLong(count);
  }

  /** The error object that is the whole body or one of its events, or null. */
  @Nullable JsonNode error() {
    String text = text();
    if (!text.contains("\"error\"")) {
      return null;
    }
    for (String event : text.split("(?m)(?d)^data:", -1)) {
      JsonNode error = errorIn(event);
      if (error != null) {
        return error;
      }
    }
    return null;
  }

  private static @Nullable JsonNode errorIn(String json) {
    try (var parser = JsonMapper.shared().createParser(json)) {
      JsonNode body = parser.readValueAsTree();
      return body == null
          ? null
          : Stream.of("/error", "/0/error", "/choices/0/error")
              .map(body::at)
              .filter(error -> error.isString() ? !error.asString().isBlank() : !error.isEmpty())
              .findFirst()
              .orElse(null);
    } catch (JacksonException notJson) {
      return null;
    }
  }

  private @Nullable String last(Pattern pattern) {
    String found = null;
    for (Matcher each = pattern.matcher(text()); each.find(); ) {
      found = each.group(1);
    }
    return found;
  }

  private synchronized String text() {
    return beginning.toString(UTF_8) + new String(end, 0, endLength, UTF_8);
  }

  private static Pattern field(String name, String value) {
    return Pattern.compile("\"" + name + "\"\\s{0,8}:\\s{0,8}" + value);
  }
}
