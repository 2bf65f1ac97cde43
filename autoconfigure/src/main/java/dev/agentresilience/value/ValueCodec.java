package dev.agentresilience.value;

import dev.agentresilience.value.adapter.ValueAdapter;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;
import tools.jackson.core.JacksonException;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.type.TypeFactory;

/**
 * Turns an application's value into what is stored, and back. A value comes back equal, or is
 * refused when it is written. It is read by its declared type, and never by a stored class name.
 *
 * <p>Every method throws {@link UnfitValueException}, and none touches a stream.
 */
public final class ValueCodec {
  /** Ends the advice for a type that {@link #check} refuses. */
  public static final String STORABLE_TYPES =
      "plain data, such as a record with only what is needed. Make an interface sealed, or give it @JsonTypeInfo(use = NAME).";

  /** Tags the whole value, where its {@code @JsonInclude} and {@code @JsonFormat} were not used. */
  private static final String UNABRIDGED = "unabridged";

  private static final StoredValue NULL =
      new StoredValue("null", Map.of(NullTags.NULL, List.of(0)));

  // Made at their first use, because loading Jackson is a large part of a small application's
  // start.
  private final Supplier<LibraryTypes> libraries;
  private final Supplier<JsonMapper> mapper;
  private final Supplier<JsonMapper> unabridged;

  private record Read(@Nullable Object value, StoredValue needed) {}

  public ValueCodec(List<ValueAdapter> adapters) {
    libraries = SingletonSupplier.of(() -> new LibraryTypes(adapters));
    mapper = SingletonSupplier.of(() -> ValueMapper.create(libraries.get()));
    unabridged = SingletonSupplier.of(() -> ValueMapper.unabridged(mapper.get()));
  }

  /** Refuses, for start-up, a type that has a part from which no value could come back. */
  public void check(ResolvableType declared) {
    explained(
        () -> {
          new DeclaredTypes(libraries.get()).check(declared, "");
          return declared;
        });
  }

  /** The form to store. It has been read back and compared. Writing stops at the limit. */
  public StoredValue write(@Nullable Object value, ResolvableType declared, long maxBytes) {
    if (!isInstance(value, declared)) {
      throw new UnfitValueException(
          value == null ? "is null" : "is a " + value.getClass().getName());
    }
    try {
      return verified(value, declared, encode(mapper.get(), value, declared, maxBytes));
    } catch (UnfitValueException.TooLarge tooLarge) {
      throw tooLarge;
    } catch (UnfitValueException unfit) {
      StoredValue whole = encode(unabridged.get(), value, declared, maxBytes);
      return verified(value, declared, asUnabridged(whole));
    }
  }

  private StoredValue verified(
      @Nullable Object value, ResolvableType declared, StoredValue written) {
    Read back = decode(written, declared);
    compare(value, back.value());
    return back.needed();
  }

  /**
   * The form to store of a value that is meant to be read as another type, such as a map for a
   * record. It has been read as that type.
   */
  public StoredValue writeAs(@Nullable Object value, ResolvableType target, long maxBytes) {
    // The compiler has checked a class's fields, but no map's keys.
    boolean strict = value != null && evidentTypeOf(value) == null;
    Read read = decode(writeUnchecked(value, maxBytes), target, strict);
    requireRelated(read.needed(), read.value(), target);
    return read.needed();
  }

  /** The form to store, with every tag, for a reader whose declared type is not known here. */
  public StoredValue writeUnchecked(@Nullable Object value, long maxBytes) {
    return encode(mapper.get(), value, ResolvableType.forClass(Object.class), maxBytes);
  }

  /**
   * The form to store of what an operator gave: a value of the declared type, or its JSON as maps,
   * lists and scalars, which must name every field.
   */
  public StoredValue writeFromOperator(
      @Nullable Object given, ResolvableType declared, long maxBytes) {
    Object value = given;
    ValueAdapter adapter = libraries.get().adapterOf(declared.toClass());
    if (adapter != null && !declared.toClass().isInstance(given)) {
      value = adapter.interpret(given, declared);
    }
    if (value == null || !isInstance(value, declared)) {
      String json = writeUnchecked(value, maxBytes).json();
      value = read(StoredValue.untagged(json), declared);
      // Annotations can make Jackson lenient, so what it made of the JSON is checked instead.
      JsonShapes.requireFit(json, encode(mapper.get(), value, declared, maxBytes).json());
    }
    return write(value, declared, maxBytes);
  }

  /** JSON of the shape that {@link #writeFromOperator} takes, with an example for each value. */
  public String exampleOf(ResolvableType declared) {
    JsonMapper with = mapper.get();
    try {
      return ExampleJson.of(with, ValueMapper.javaType(declared, with.getTypeFactory()));
    } catch (JacksonException | UnfitValueException hasNoShape) {
      return "<" + declared.toClass().getSimpleName() + ">";
    }
  }

  /**
   * A field that the type has gained is null, zero or false, and one that it has lost is left out.
   */
  public @Nullable Object read(StoredValue stored, ResolvableType declared) {
    return decode(stored, declared).value();
  }

  /** As {@link #read}, but the type must have a field in common with what was stored. */
  public @Nullable Object readRelated(StoredValue stored, ResolvableType declared) {
    Object value = read(stored, declared);
    requireRelated(stored, value, declared);
    return value;
  }

  /** The plain form in which an adapter stores the value, or else the value itself. */
  public Object adapted(Object value) {
    ValueAdapter adapter = libraries.get().adapterOf(value.getClass());
    return adapter == null ? value : adapter.toStored(value);
  }

  /** Refuses what has no field in common with the stored value, and so is another thing. */
  private void requireRelated(StoredValue stored, @Nullable Object read, ResolvableType declared) {
    String again = encode(unabridged.get(), read, declared, Integer.MAX_VALUE).json();
    if (JsonShapes.shareNoField(stored.json(), again)) {
      throw new UnfitValueException("has no field in common with that type");
    }
  }

  /**
   * Whether two stored forms stand for one value. Numbers count by value, and sets in any order.
   */
  public boolean areSame(StoredValue one, StoredValue other, ResolvableType declared) {
    Map<String, Integer> variants = variantsOf(one);
    Map<String, Integer> others = variantsOf(other);
    if (variants.isEmpty() || others.isEmpty()) {
      if (JsonShapes.areEqual(one.json(), other.json())) {
        return true;
      }
    } else if (declared.toClass() == Object.class && !variants.equals(others)) {
      return false; // Reading as Object would not tell them apart.
    }
    try {
      Object value = read(other, declared);
      // An earlier version stored only what the annotations let through.
      if (other.tags().containsKey(UNABRIDGED)
          && one.tags().isEmpty()
          && JsonShapes.areEqual(one.json(), writeUnchecked(value, Integer.MAX_VALUE).json())) {
        return true;
      }
      compare(read(one, declared), value);
      return true;
    } catch (UnfitValueException different) {
      return false;
    }
  }

  private static Map<String, Integer> variantsOf(StoredValue stored) {
    Map<String, Integer> counts = new TreeMap<>();
    stored.tags().forEach((tag, positions) -> counts.put(tag, positions.size()));
    counts.keySet().removeIf(tag -> !tag.startsWith(SealedTypeReader.TAG));
    return counts;
  }

  /** Whether the value is of that type, down to the elements of its collections. */
  public static boolean isInstance(@Nullable Object value, ResolvableType type) {
    return isInstance(value, type, 0);
  }

  private static boolean isInstance(@Nullable Object value, ResolvableType type, int depth) {
    Class<?> raw = type.toClass();
    if (value == null) {
      return !raw.isPrimitive() || raw == void.class;
    }
    if (!ClassUtils.isAssignableValue(raw, value)) {
      return false;
    }
    // A type such as a List of itself has no end.
    if (depth < 10 && Collection.class.isAssignableFrom(raw)) {
      return areInstances((Collection<?>) value, type.asCollection().getGeneric(0), depth);
    }
    if (depth < 10 && Map.class.isAssignableFrom(raw)) {
      Map<?, ?> map = (Map<?, ?>) value;
      return areInstances(map.keySet(), type.asMap().getGeneric(0), depth)
          && areInstances(map.values(), type.asMap().getGeneric(1), depth);
    }
    return true;
  }

  private static boolean areInstances(Collection<?> values, ResolvableType type, int depth) {
    // Only the first ones, so that a collection past the limit is refused without being walked.
    return values.stream()
        .limit(depth < 2 ? 100 : 2)
        .allMatch(each -> isInstance(each, type, depth + 1));
  }

  /**
   * The type by which any reader can get this value back: its sealed type, or its own class. Null
   * where that takes type arguments, which a value does not show.
   */
  public static @Nullable ResolvableType evidentTypeOf(Object value) {
    Class<?> type =
        value instanceof Enum<?> constant ? constant.getDeclaringClass() : value.getClass();
    return PlainData.isJdk(type)
            || type.getTypeParameters().length > 0
            || value instanceof Map
            || value instanceof Iterable
        ? null
        : ResolvableType.forClass(
            Objects.requireNonNullElse(SealedTypeReader.sealedTypeOf(type), type));
  }

  private static StoredValue asUnabridged(StoredValue stored) {
    Map<String, List<Integer>> tags = new TreeMap<>(stored.tags());
    tags.put(UNABRIDGED, List.of(0));
    return new StoredValue(stored.json(), tags);
  }

  private void compare(@Nullable Object value, @Nullable Object back) {
    explained(
        () -> {
          new RoundTripCheck(
                  libraries.get(), item -> writeUnchecked(item, Integer.MAX_VALUE).json())
              .requireSame(value, back);
          return true;
        });
  }

  private static StoredValue encode(
      JsonMapper with, @Nullable Object value, ResolvableType declared, long maxBytes) {
    if (value == null) {
      return NULL;
    }
    return explained(
        () -> {
          TypeFactory types = with.getTypeFactory();
          JavaType type = ValueMapper.javaType(declared, types);
          return TaggingGenerator.write(
              with,
              value,
              type.hasGenericTypes() || type.isContainerType()
                  ? types.constructSpecializedType(type, value.getClass(), true)
                  : types.constructType(value.getClass()),
              maxBytes);
        });
  }

  private Read decode(StoredValue stored, ResolvableType declared) {
    return decode(stored, declared, false);
  }

  private Read decode(StoredValue stored, ResolvableType declared, boolean strict) {
    return explained(
        () -> {
          Map<String, List<Integer>> tags = new TreeMap<>(stored.tags());
          boolean whole = tags.remove(UNABRIDGED) != null;
          JsonMapper with = whole ? unabridged.get() : mapper.get();
          if (declared.toClass().isPrimitive()
              && declared.toClass() != void.class
              && stored.json().equals("null")) {
            throw new UnfitValueException("is null");
          }
          ObjectReader reader =
              with.readerFor(ValueMapper.javaType(declared, with.getTypeFactory()));
          try (TagParser parser = new TagParser(with, new StoredValue(stored.json(), tags))) {
            Object value =
                (strict ? reader.with(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES) : reader)
                    .readValue(parser);
            if (value != null && !ClassUtils.isAssignableValue(declared.toClass(), value)) {
              throw new UnfitValueException("is a " + value.getClass().getName());
            }
            StoredValue needed = new StoredValue(stored.json(), parser.neededTags());
            return new Read(value, whole ? asUnabridged(needed) : needed);
          }
        });
  }

  private static <T> T explained(Supplier<T> work) {
    try {
      return work.get();
    } catch (StreamConstraintsException | StackOverflowError endless) {
      throw new UnfitValueException("holds a cycle, or is nested too deeply");
    } catch (RuntimeException | LinkageError failure) {
      throw UnfitValueException.from(failure);
    }
  }
}
