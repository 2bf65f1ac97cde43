package dev.agentresilience.effect.arguments;

import dev.agentresilience.effect.arguments.CanonicalJson.Detail;
import dev.agentresilience.store.Digests;
import dev.agentresilience.value.PlainData;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.JsonNode;

/**
 * Makes the {@link FieldDigests} of values that {@link CanonicalJson} has accepted. Each value adds
 * a hash of its text and its place to the digest of its field. The digests are stored, so <b>the
 * text written here must never change</b>.
 */
final class FieldDigestsWriter {
  private static final int MOST_NODES = 2_000;

  private final FieldDigests root = new FieldDigests();
  private final SortedSet<String> chosenClasses = new TreeSet<>();
  private final long start;
  private int nodes;

  /** The salt keeps equal values from having equal digests in unrelated records. */
  FieldDigestsWriter(String salt) {
    start = hash(0, salt);
  }

  /** Adds a value that has no declaration, so that every difference in it counts. */
  void add(Object value) {
    add(root, value, start);
  }

  void add(String parameter, ResolvableType declared, @Nullable Object value) {
    add(root.fields.computeIfAbsent(parameter, name -> slot(declared)), value, start);
  }

  /** Null where it is too large to store. */
  @Nullable FieldDigests digests() {
    return nodes > MOST_NODES ? null : root;
  }

  /** The names of the classes that are not the declared ones. */
  Set<String> chosenClasses() {
    return chosenClasses;
  }

  private void add(FieldDigests slot, @Nullable Object value, long place) {
    if (value == null || nodes > MOST_NODES) {
      return;
    }
    if (value instanceof Map<?, ?> map) {
      slot.digest += hash(place, "map " + map.size());
      map.forEach((key, element) -> addEntry(slot, key, element, place));
    } else if (value instanceof Collection<?> elements) {
      addAll(slot, elements, CanonicalJson.isOrdered(elements), place);
    } else if (value instanceof Object[] array) {
      addAll(slot, Arrays.asList(array), true, place);
    } else if (value instanceof Optional<?> optional) {
      addAll(slot, optional.stream().toList(), true, place);
    } else if (value instanceof Map.Entry<?, ?> entry && PlainData.isJdk(value.getClass())) {
      addEntry(slot, entry.getKey(), entry.getValue(), place);
    } else if (value instanceof Enum<?> constant) {
      slot.digest += hash(place, text(constant.name()));
      if (DataClass.of(constant.getDeclaringClass()).polymorphic()) {
        classIn(slot, constant.getDeclaringClass()).digest += hash(place, "object");
      }
    } else if (hasFields(value)) {
      addObject(slot, value, place);
    } else {
      slot.digest += hash(place, text(value));
    }
  }

  private static boolean hasFields(Object value) {
    return !PlainData.isJdk(value.getClass()) && !(value instanceof JsonNode);
  }

  private void addAll(FieldDigests slot, Collection<?> elements, boolean ordered, long place) {
    slot.digest += hash(place, "list " + elements.size());
    long first = hash(place, "element");
    long index = 0;
    for (Object element : elements) {
      add(slot, element, ordered ? first + index++ : first);
    }
  }

  /** A key that has fields can be reshaped itself, and so gives its value no place. */
  private void addEntry(
      FieldDigests slot, @Nullable Object key, @Nullable Object value, long place) {
    add(slot, key, hash(place, "key"));
    boolean plain = key == null || ClassUtils.isSimpleValueType(key.getClass());
    String name = key instanceof Enum<?> constant ? text(constant.name()) : plain ? text(key) : "";
    add(slot, value, hash(place, "value " + name));
  }

  private void addObject(FieldDigests slot, Object object, long place) {
    long present = hash(place, "object");
    slot.digest += present;
    FieldDigests type = classIn(slot, object.getClass());
    type.digest += present;
    for (Map.Entry<String, Field> member : DataClass.of(object.getClass()).fields().entrySet()) {
      Field field = member.getValue();
      if (!Modifier.isTransient(field.getModifiers())) {
        FieldDigests inner =
            type.fields.computeIfAbsent(member.getKey(), name -> slot(field, type));
        add(inner, ArgumentHash.withoutCache(field, object), place);
      }
    }
  }

  private FieldDigests classIn(FieldDigests slot, Class<?> type) {
    return slot.classes.computeIfAbsent(
        DataClass.localName(type),
        name -> {
          nodes++;
          FieldDigests node = new FieldDigests();
          ResolvableType declared = find(type, slot.declared, 0);
          node.declared = declared == null ? ResolvableType.forClass(type) : declared;
          node.named = DataClass.of(type).polymorphic();
          if (declared == null) {
            node.subtype = true;
            node.chosen = type;
            chosenClasses.add(name);
          }
          return node;
        });
  }

  /** A type such as {@code T extends Comparable<T>} would recurse without end. */
  private static @Nullable ResolvableType find(Class<?> type, ResolvableType declared, int depth) {
    if (declared.resolve() == type) {
      return declared;
    }
    for (ResolvableType part : partsOf(declared, depth)) {
      ResolvableType found = find(type, part, depth + 1);
      if (found != null) {
        return found;
      }
    }
    return null;
  }

  private static List<ResolvableType> partsOf(ResolvableType declared, int depth) {
    if (depth == 4) {
      return List.of();
    }
    return declared.isArray()
        ? List.of(declared.getComponentType())
        : List.of(declared.getGenerics());
  }

  private FieldDigests slot(Field field, FieldDigests owner) {
    FieldDigests slot = slot(ResolvableType.forField(field, owner.declared));
    slot.selfSet = CachedFields.isSelfSet(field);
    return slot;
  }

  private FieldDigests slot(ResolvableType declared) {
    nodes++;
    FieldDigests slot = new FieldDigests();
    slot.declared = declared;
    slot.type = sortOf(declared, 0);
    return slot;
  }

  private static String sortOf(ResolvableType declared, int depth) {
    Class<?> type = ClassUtils.resolvePrimitiveIfNecessary(declared.toClass());
    if (Number.class.isAssignableFrom(type)) {
      return "Number";
    }
    if (!type.isArray() && !PlainData.isJdk(type)) {
      return type.isEnum() ? "Enum" : "Object";
    }
    List<ResolvableType> parts = partsOf(declared, depth);
    String name = type.isArray() ? "Array" : type.getSimpleName();
    return parts.isEmpty()
        ? name
        : parts.stream()
            .map(part -> sortOf(part, depth + 1))
            .collect(Collectors.joining(",", name + "<", ">"));
  }

  private static String text(@Nullable Object value) {
    return new CanonicalJson(Detail.VALUE).write(value);
  }

  private static long hash(long place, String text) {
    return ByteBuffer.wrap(Digests.sha256(Long.toString(place), text)).getLong();
  }
}
