package dev.agentresilience.failure;

import dev.agentresilience.time.HeaderTimes;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * The parts of an error's body that say what went wrong. Fields are found by name at any depth,
 * since every service nests them differently. Other fields often echo the request, and are ignored.
 */
final class ErrorBody {

  /** Characters of text, or bytes, that are looked at. */
  static final int MAX_LENGTH = 32 * 1024;

  private static final int MAX_DEPTH = 12;
  private static final Set<String> CODE_FIELDS =
      Set.of("code", "type", "errorcode", "errortype", "reason", "status", "error");
  private static final Set<String> MESSAGE_FIELDS =
      Set.of(
          "",
          "message",
          "msg",
          "errormessage",
          "errordescription",
          "description",
          "detail",
          "title",
          "error",
          "errors");
  private static final Pattern XML_CODE = Pattern.compile("<Code>([\\w.]{1,64}+)</Code>");

  private static final Pattern JSON_OBJECT = Pattern.compile("\\{\\s{0,64}+\"");

  /** What an exception keeps of a body: a code, and a message that may go on with JSON. */
  record Retold(String code, String message) {}

  private final Set<String> codes = new LinkedHashSet<>();
  private final List<String> quotaIds = new ArrayList<>();
  private final List<Duration> waits = new ArrayList<>();
  private final StringBuilder messages = new StringBuilder();
  private int budget = MAX_LENGTH;

  ErrorBody(@Nullable Object body) {
    if (body instanceof byte[] bytes) {
      readText(new String(bytes, 0, Math.min(bytes.length, MAX_LENGTH), StandardCharsets.UTF_8));
    } else if (body instanceof CharSequence text) {
      readText(text.subSequence(0, Math.min(text.length(), MAX_LENGTH)).toString());
    } else if (body instanceof Retold retold) {
      readRetold(retold);
    } else {
      readDecoded("", body, 0);
    }
  }

  /** Machine codes, in lower case and without underscores. */
  Set<String> codes() {
    return codes;
  }

  boolean hasCode(Set<String> wanted) {
    return !Collections.disjoint(codes, wanted);
  }

  /** The names of the violated Google quotas, in lower case. */
  List<String> quotaIds() {
    return quotaIds;
  }

  /** Waits that have a field of their own. */
  List<Duration> waits() {
    return waits;
  }

  /** All text for people, in lower case, a line for each field. */
  CharSequence messages() {
    return messages;
  }

  boolean says(Pattern phrase) {
    return phrase.matcher(messages).find();
  }

  /** Takes AWS's name of an error, which may stand between a namespace and a URL. */
  void addAwsCode(String name) {
    int colon = name.indexOf(':');
    String qualified = colon < 0 ? name : name.substring(0, colon);
    codes.add(normalised(qualified.substring(qualified.indexOf('#') + 1)));
  }

  private void readRetold(Retold retold) {
    addAwsCode(retold.code());
    String text = retold.message().substring(0, Math.min(retold.message().length(), MAX_LENGTH));
    Matcher json = JSON_OBJECT.matcher(text);
    boolean quotesJson = json.find() && readJson(text.substring(json.start()));
    readText(quotesJson ? text.substring(0, json.start()) : text);
  }

  private void readText(String text) {
    String stripped = text.strip();
    if ((stripped.startsWith("{") || stripped.startsWith("[")) && readJson(stripped)) {
      return;
    }
    Matcher xmlCode = XML_CODE.matcher(stripped);
    codes.add(normalised(xmlCode.find() ? xmlCode.group(1) : stripped));
    readField("", stripped);
  }

  /** Reads token by token, so that a body that was cut short still gives what came first. */
  private boolean readJson(String json) {
    boolean found = false;
    try (JsonParser parser = JsonMapper.shared().createParser(json)) {
      String name = "";
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (token == JsonToken.PROPERTY_NAME) {
          name = parser.getString();
        } else if (token == JsonToken.VALUE_STRING || token.isNumeric()) {
          readField(name, parser.getString());
          found |= !name.isEmpty();
        }
      }
      return true;
    } catch (JacksonException malformed) {
      return found;
    }
  }

  private void readDecoded(String name, @Nullable Object value, int depth) {
    if (--budget < 0 || depth > MAX_DEPTH) {
      return;
    }
    if (value instanceof CharSequence || value instanceof Number || value instanceof Enum) {
      readField(name, value.toString());
    } else if (value instanceof Map<?, ?> map) {
      readEntries(map.entrySet(), depth);
    } else if (value instanceof List<?> list) {
      readElements(name, list, depth);
    } else if (value instanceof JsonNode node) {
      if (node.isObject()) {
        readEntries(node.properties(), depth);
      } else if (node.isArray()) {
        readElements(name, node, depth);
      } else if (node.isString() || node.isNumber()) {
        readField(name, node.asString());
      }
    } else if (value instanceof Record) {
      for (RecordComponent component : value.getClass().getRecordComponents()) {
        Method accessor = component.getAccessor();
        if (accessor.trySetAccessible()) {
          readDecoded(
              component.getName(), ReflectionUtils.invokeMethod(accessor, value), depth + 1);
        }
      }
    }
  }

  private void readEntries(Set<? extends Map.Entry<?, ?>> entries, int depth) {
    for (var each = entries.iterator(); budget > 0 && each.hasNext(); ) {
      Map.Entry<?, ?> entry = each.next();
      readDecoded(String.valueOf(entry.getKey()), entry.getValue(), depth + 1);
    }
  }

  private void readElements(String name, Iterable<?> elements, int depth) {
    for (var each = elements.iterator(); budget > 0 && each.hasNext(); ) {
      readDecoded(name, each.next(), depth + 1);
    }
  }

  private void readField(String name, String wholeValue) {
    String value = wholeValue.substring(0, Math.min(wholeValue.length(), Math.max(budget, 0)));
    budget -= value.length();
    String field = normalised(name);
    if (name.equals("__type")) {
      addAwsCode(value);
    } else if (CODE_FIELDS.contains(field)) {
      codes.add(normalised(value));
    }
    if (MESSAGE_FIELDS.contains(field)) {
      messages.append(value.toLowerCase(Locale.ROOT)).append('\n');
    }
    switch (field) {
      case "quotaid" -> quotaIds.add(normalised(value));
      case "retrydelay" -> addWait(HeaderTimes.goDuration(value));
      case "retryafter" -> addWait(HeaderTimes.seconds(value));
      case "retryafterms" -> addWait(HeaderTimes.millis(value));
      default -> {}
    }
  }

  private void addWait(@Nullable Duration wait) {
    if (wait != null) {
      waits.add(wait);
    }
  }

  private static String normalised(String name) {
    return name.toLowerCase(Locale.ROOT).replace("_", "");
  }
}
