package dev.agentresilience.effect;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import dev.agentresilience.effect.arguments.CanonicalJson;
import dev.agentresilience.effect.arguments.CanonicalJson.Detail;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.StoredJson;
import dev.agentresilience.value.StoredValue;
import dev.agentresilience.value.UnfitValueException;
import dev.agentresilience.value.ValueCodec;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * The text in which an effect's record holds its result.
 *
 * <p>Version 1 is {@code {"version":1,"check":"...","value":...}}, and version 2 has the value's
 * {@code tags} in place of the check. Version 1 is written wherever it can hold the result, so that
 * in a rolling deploy a process that knows no other can replay it.
 */
public final class ResultCodec {

  /**
   * All but the value, which follows it as text.
   *
   * @param check {@code void}, {@code null}, or a hash of the fields for readers of version 1
   */
  @JsonPropertyOrder({"version", "check", "tags"})
  @JsonInclude(JsonInclude.Include.NON_NULL)
  private record Head(
      int version, @Nullable String check, @Nullable Map<String, List<Integer>> tags) {}

  private static final String VALUE = ",\"value\":";
  private static final String VOID_CHECK = "void";
  private static final String NULL_CHECK = "null";

  private final ValueCodec values;

  public ResultCodec(ValueCodec values) {
    this.values = values;
  }

  ValueCodec values() {
    return values;
  }

  /** Whether a call would get this result. */
  boolean canRead(@Nullable String text, ResolvableType declared) {
    if (text == null) {
      return false;
    }
    try {
      read(text, declared);
      return true;
    } catch (UnfitResultException lost) {
      return false;
    }
  }

  /**
   * The text to store. It has been read back and compared, and no stream has been touched.
   *
   * @param declared the tool's return type, without its future or {@code Mono}
   * @throws UnfitResultException if the result is too large, or would not come back as it is
   */
  public String write(@Nullable Object result, ResolvableType declared, long maxBytes) {
    try {
      return textOf(values.write(result, declared, maxBytes), result, declared, maxBytes);
    } catch (UnfitValueException unfit) {
      throw unfit("The result cannot be stored as", declared, unfit, maxBytes);
    }
  }

  /**
   * The text to store for an operator's result: a value of the declared type, or its JSON form as
   * maps, lists and scalars, which must name every field. Null is an empty {@code Optional}.
   *
   * @throws UnfitResultException if the value does not fit the type
   */
  String writeFromOperator(@Nullable Object given, ResolvableType declared, long maxBytes) {
    if (isVoid(declared)) {
      return write(given, declared, maxBytes);
    }
    try {
      StoredValue stored = values.writeFromOperator(given, declared, maxBytes);
      return textOf(stored, values.read(stored, declared), declared, maxBytes);
    } catch (UnfitValueException unfit) {
      throw unfit("The given result does not fit", declared, unfit, maxBytes);
    }
  }

  private String textOf(
      StoredValue stored, @Nullable Object result, ResolvableType declared, long maxBytes) {
    String check = checkOf(stored, result, declared);
    String head =
        StoredJson.write(
            check == null ? new Head(2, null, stored.tags()) : new Head(1, check, null));
    String text = head.substring(0, head.length() - 1) + VALUE + stored.json() + "}";
    if (text.getBytes(StandardCharsets.UTF_8).length > maxBytes) {
      throw tooLarge(maxBytes);
    }
    return text;
  }

  /** Null where version 1 cannot hold the result. */
  private @Nullable String checkOf(
      StoredValue stored, @Nullable Object result, ResolvableType declared) {
    if (result == null) {
      return isVoid(declared) ? VOID_CHECK : NULL_CHECK;
    }
    try {
      return stored.tags().isEmpty()
          ? Digests.ofJson(new CanonicalJson(Detail.STATE).write(values.adapted(result)))
          : null;
    } catch (RuntimeException noCanonicalForm) {
      return null;
    }
  }

  /**
   * The result that was written, also after a deploy that has added or removed a field.
   *
   * @throws UnfitResultException if the type is another one, or the text is of a newer version
   */
  public @Nullable Object read(String text, ResolvableType declared) {
    try {
      return isVoid(declared) ? null : decode(text, declared);
    } catch (UnfitValueException unfit) {
      throw unfit("The stored result cannot be read as", declared, unfit, 0);
    }
  }

  private @Nullable Object decode(String text, ResolvableType declared) {
    int split = text.indexOf(VALUE);
    Head head = split < 0 ? null : StoredJson.read(text.substring(0, split) + "}", Head.class);
    if (head == null || head.version() < 1 || head.version() > 2 || !text.endsWith("}")) {
      throw new UnfitValueException("is damaged, or of a newer version");
    }
    if (VOID_CHECK.equals(head.check())) {
      throw new UnfitValueException("is that of a method that returned nothing");
    }
    if (NULL_CHECK.equals(head.check()) && !declared.toClass().isPrimitive()) {
      return null;
    }
    StoredValue stored =
        new StoredValue(
            text.substring(split + VALUE.length(), text.length() - 1),
            requireNonNullElse(head.tags(), Map.of()));
    return values.readRelated(stored, declared);
  }

  private static boolean isVoid(ResolvableType type) {
    return ClassUtils.isVoidType(type.toClass());
  }

  private static UnfitResultException unfit(
      String what, ResolvableType declared, UnfitValueException why, long maxBytes) {
    return why instanceof UnfitValueException.TooLarge
        ? tooLarge(maxBytes)
        : new UnfitResultException(what + " " + declared + ": it " + why.getMessage());
  }

  private static UnfitResultException tooLarge(long maxBytes) {
    return new UnfitResultException(
        "The result is larger than idempotency.max-result-size, " + maxBytes + " bytes");
  }
}
