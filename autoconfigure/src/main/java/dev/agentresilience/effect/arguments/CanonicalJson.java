package dev.agentresilience.effect.arguments;

import dev.agentresilience.value.PlainData;
import dev.agentresilience.value.UnfitValueException;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.POJONode;

/**
 * Writes a value as JSON that is the same in every JVM and differs for different values. It reads
 * fields and consumes nothing. Hashes of this text are stored, so <b>the text written here must
 * never change</b>.
 *
 * <p>What JSON has no type for is written as {@code {"$tag":...}}; a key of the value's own that
 * starts with {@code $} gets a second one.
 */
public final class CanonicalJson {

  /** How much of a value counts. */
  public enum Detail {
    /** Numbers by value. Null and transient fields, and the kind of a collection, do not count. */
    VALUE,
    /** Every field, each number's type and scale, and whether a collection is a set. */
    STATE
  }

  /** Gives the value by which a field counts. */
  @FunctionalInterface
  interface FieldReader {
    @Nullable Object read(Field field, Object owner);
  }

  private static final int MAX_DEPTH = 100;
  private static final int MAX_SIZE = 32 * 1024 * 1024;

  private final boolean exact;
  private final FieldReader reader;
  private int depth;
  private long size;

  public CanonicalJson(Detail detail) {
    this(detail, ReflectionUtils::getField);
  }

  CanonicalJson(Detail detail, FieldReader reader) {
    this.reader = reader;
    this.exact = detail != Detail.VALUE;
  }

  /**
   * Throws {@link UnfitValueException} for a stream, a lambda, a cycle or a value past the limits.
   */
  public String write(@Nullable Object value) {
    if (++depth > MAX_DEPTH) {
      throw new UnfitValueException(
          "holds a cycle, or is nested over " + MAX_DEPTH + " levels deep");
    }
    // Shared references can make a small graph expand without end.
    countSize(exact && value instanceof byte[] bytes ? bytes.length + 4L : 4);
    String json = value == null ? "null" : writePresent(value);
    depth--;
    return json;
  }

  private String writePresent(Object value) {
    boolean jdk = PlainData.isJdk(value.getClass());
    if (value instanceof String text) {
      return quoted(text);
    }
    if (value instanceof Boolean) {
      return value.toString();
    }
    if (jdk && (value instanceof CharSequence || value instanceof Character)) {
      return taggedIfExact(value.getClass().getSimpleName(), quoted(value.toString()));
    }
    if (jdk && value instanceof Number number) {
      return writeNumber(number);
    }
    if (value instanceof Enum<?> constant) {
      return named(constant.getDeclaringClass(), tagged("enum", quoted(constant.name())));
    }
    if (value instanceof Map<?, ?> map) {
      return withOwnState(map, writeMap(map));
    }
    if (value instanceof Collection<?> collection) {
      return withOwnState(collection, writeCollection(collection));
    }
    if (value instanceof JsonNode node) {
      return taggedIfExact("JsonNode", write(contentOf(node)));
    }
    JdkValues.TaggedText spelled = JdkValues.format(value);
    if (spelled != null) {
      return tagged(spelled.tag(), quoted(spelled.text()));
    }
    if (value.getClass().isArray()) {
      return taggedIfExact(
          "array",
          array(
              IntStream.range(0, Array.getLength(value))
                  .mapToObj(i -> Array.get(value, i))
                  .iterator(),
              false));
    }
    if (jdk && value instanceof Map.Entry<?, ?> entry) {
      return tagged("entry", pair(entry));
    }
    Stream<?> optional = contentOfOptional(value);
    if (optional != null) {
      return tagged("optional", array(optional.iterator(), false));
    }
    return named(value.getClass(), writeFields(value));
  }

  private String writeNumber(Number number) {
    if (exact || !JdkValues.isFinite(number)) {
      return tagged(
          exact ? number.getClass().getSimpleName() : "number", quoted(JdkValues.digitsOf(number)));
    }
    String digits = JdkValues.byValue(number);
    countSize(digits.length());
    return digits;
  }

  private String writeMap(Map<?, ?> map) {
    List<String> members = new ArrayList<>();
    boolean textKeys = map.keySet().stream().allMatch(String.class::isInstance);
    for (Map.Entry<?, ?> entry : map.entrySet()) {
      members.add(
          textKeys ? member((String) entry.getKey(), write(entry.getValue())) : pair(entry));
    }
    Collections.sort(members);
    return textKeys ? joined("{", members, "}") : tagged("map", joined("[", members, "]"));
  }

  private String writeCollection(Collection<?> collection) {
    if (collection instanceof Set) {
      return taggedIfExact("set", array(collection.iterator(), true));
    }
    return array(collection.iterator(), !exact && !isOrdered(collection));
  }

  /** The order of a view such as HashMap.values(), or of a heap, is an accident. */
  static boolean isOrdered(Collection<?> collection) {
    return collection instanceof List
        || (collection instanceof Queue
            && !(collection instanceof PriorityQueue
                || collection instanceof PriorityBlockingQueue));
  }

  /** Adds what a collection holds beside its elements: a comparator, or a subclass's fields. */
  private String withOwnState(Object container, String elements) {
    boolean ownOrder =
        (container instanceof SortedSet<?> set && set.comparator() != null)
            || (container instanceof SortedMap<?, ?> map && map.comparator() != null);
    String json = ownOrder ? taggedIfExact("comparator", elements) : elements;
    Class<?> type = container.getClass();
    return PlainData.extendsJdkContainer(type) && !DataClass.of(type).fields().isEmpty()
        ? tagged("extended", joined("[", List.of(json, writeFields(container)), "]"))
        : json;
  }

  private String writeFields(Object bean) {
    Map<String, Field> fields = DataClass.of(bean.getClass()).fields();
    List<String> members = new ArrayList<>();
    int skipped = 0;
    for (Map.Entry<String, Field> field : fields.entrySet()) {
      if (!exact && Modifier.isTransient(field.getValue().getModifiers())) {
        skipped++;
        continue;
      }
      Object value = reader.read(field.getValue(), bean);
      // Without its null fields, an argument keeps its hash when a deploy adds one.
      if (exact || value != null) {
        members.add(member(field.getKey(), write(value)));
      }
    }
    if (skipped > 0 && skipped == fields.size()) {
      throw new UnfitValueException(
          "holds a " + bean.getClass().getName() + ", whose fields are all transient");
    }
    Collections.sort(members);
    return joined("{", members, "}");
  }

  /**
   * Refund(5) and Charge(5) under one interface are different values. A class that stands alone is
   * not named, so that renaming it cannot turn a repeated call into a new one.
   */
  private String named(Class<?> type, String json) {
    return !exact && DataClass.of(type).polymorphic()
        ? tagged("class " + DataClass.localName(type), json)
        : json;
  }

  /** One level of a tree as a map, a list or a scalar. */
  private static @Nullable Object contentOf(JsonNode node) {
    return switch (node.getNodeType()) {
      case OBJECT ->
          node.propertyStream().collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
      case ARRAY -> node.valueStream().toList();
      case STRING -> node.stringValue();
      case NUMBER -> node.numberValue();
      case BOOLEAN -> node.booleanValue();
      case BINARY -> node.binaryValue();
      case NULL, MISSING -> null;
      case POJO -> ((POJONode) node).getPojo();
    };
  }

  private static @Nullable Stream<?> contentOfOptional(Object value) {
    if (value instanceof Optional<?> optional) {
      return optional.stream();
    }
    if (value instanceof OptionalInt optional) {
      return optional.stream().boxed();
    }
    if (value instanceof OptionalLong optional) {
      return optional.stream().boxed();
    }
    return value instanceof OptionalDouble optional ? optional.stream().boxed() : null;
  }

  private String array(Iterator<?> elements, boolean sorted) {
    List<String> items = new ArrayList<>();
    elements.forEachRemaining(element -> items.add(write(element)));
    if (sorted) {
      Collections.sort(items);
    }
    return joined("[", items, "]");
  }

  private String pair(Map.Entry<?, ?> entry) {
    return "[" + write(entry.getKey()) + "," + write(entry.getValue()) + "]";
  }

  private String member(String name, String json) {
    return quoted(name.startsWith("$") ? "$" + name : name) + ":" + json;
  }

  private String taggedIfExact(String tag, String json) {
    return exact ? tagged(tag, json) : json;
  }

  private String tagged(String tag, String json) {
    return "{" + quoted("$" + tag) + ":" + json + "}";
  }

  private static String joined(String open, List<String> parts, String close) {
    return open + String.join(",", parts) + close;
  }

  private String quoted(String text) {
    countSize(text.length());
    StringBuilder json = new StringBuilder(text.length() + 2).append('"');
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '"' || c == '\\') {
        json.append('\\').append(c);
      } else if (c < ' ' || Character.isSurrogate(c)) {
        // UTF-8 would turn every unpaired surrogate into the same '?'.
        countSize(5);
        json.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        json.append(c);
      }
    }
    return json.append('"').toString();
  }

  private void countSize(long characters) {
    size += characters;
    if (size > MAX_SIZE) {
      throw new UnfitValueException("is larger than " + (MAX_SIZE >> 20) + " MiB as JSON");
    }
  }
}
