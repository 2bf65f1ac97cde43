package dev.agentresilience.value;

import dev.agentresilience.value.adapter.ValueAdapter;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Checks that a value has come back as it was. It goes by fields, because many classes have no
 * {@code equals}, and an entity's looks only at its id.
 */
final class RoundTripCheck {
  private final LibraryTypes libraries;
  private final Function<Object, String> toJson;
  private final IdentityHashMap<Object, Object> compared = new IdentityHashMap<>();
  private String place = "";

  RoundTripCheck(LibraryTypes libraries, Function<Object, String> toJson) {
    this.libraries = libraries;
    this.toJson = toJson;
  }

  /** Throws {@link UnfitValueException} at the first difference. */
  @SuppressWarnings("ReferenceEquality") // The same pair again is a cycle, or a shared part.
  void requireSame(@Nullable Object value, @Nullable Object back) {
    if (value == null || back == null) {
      require(value == back);
    } else if (value instanceof Map<?, ?> map && back instanceof Map<?, ?> other) {
      compareMaps(map, other);
    } else if (value instanceof Collection<?> items && back instanceof Collection<?> other) {
      compareCollections(items, other);
    } else if (value instanceof Map.Entry<?, ?> entry && back instanceof Map.Entry<?, ?> other) {
      requireSame(entry.getKey(), other.getKey());
      requireSame(entry.getValue(), other.getValue());
    } else if (value.getClass() != back.getClass()) {
      throw new UnfitValueException(
          "holds a %s%s, which would come back as a %s. Declare its class, or a sealed type"
              .formatted(value.getClass().getName(), place, back.getClass().getName()));
    } else if (value instanceof Object[] array) {
      compareInOrder(Arrays.asList(array), Arrays.asList((Object[]) back));
    } else if (value instanceof Optional<?> optional) {
      requireSame(optional.orElse(null), ((Optional<?>) back).orElse(null));
    } else if (value instanceof Enum || PlainData.isJdk(value.getClass())) {
      require(areSameJdkValues(value, back));
    } else if (compared.put(value, back) != back) {
      compareObjects(value, back);
    }
  }

  private static boolean areSameJdkValues(Object value, Object back) {
    if (value instanceof Calendar calendar && back instanceof Calendar other) {
      return calendar.compareTo(other) == 0 && calendar.getTimeZone().equals(other.getTimeZone());
    }
    // A URL's equals asks the DNS, and builders and atomic numbers have none.
    return (value instanceof URL || value instanceof CharSequence || value instanceof Number)
        ? value.toString().equals(back.toString())
        : Objects.deepEquals(value, back);
  }

  private void compareObjects(Object value, Object back) {
    ValueAdapter adapter = libraries.adapterOf(value.getClass());
    JsonTrees<?> trees = libraries.treesOf(value.getClass());
    if (trees != null) {
      require(value.equals(back));
    } else if (adapter != null) {
      requireSame(adapter.toStored(value), adapter.toStored(back));
    } else {
      compareFields(value, back);
    }
  }

  private void compareFields(Object value, Object back) {
    String outer = place;
    for (Field field : PlainData.fieldsOf(value.getClass())) {
      // A transient field is a cache or a lock, if the class itself says that nothing is missing.
      if (!Modifier.isTransient(field.getModifiers()) || !value.equals(back)) {
        place = " in " + field.getDeclaringClass().getName() + "." + field.getName();
        requireSame(ReflectionUtils.getField(field, value), ReflectionUtils.getField(field, back));
      }
    }
    place = outer;
  }

  private void compareMaps(Map<?, ?> map, Map<?, ?> back) {
    require(map.size() == back.size());
    if (back instanceof SortedMap<?, ?> sorted && map instanceof SortedMap<?, ?> original) {
      require(Objects.equals(original.comparator(), sorted.comparator()));
    }
    map.forEach(
        (key, value) -> {
          require(back.containsKey(key));
          requireSame(value, back.get(key));
        });
    compareOwnFields(map, back);
  }

  private void compareCollections(Collection<?> items, Collection<?> back) {
    require((items instanceof Set) == (back instanceof Set) && items.size() == back.size());
    if (back instanceof SortedSet<?> sorted && items instanceof SortedSet<?> original) {
      require(Objects.equals(original.comparator(), sorted.comparator()));
    }
    if (items instanceof Set) {
      compareInAnyOrder(items, back);
    } else {
      compareInOrder(items, back);
    }
    compareOwnFields(items, back);
  }

  /** Pairs the elements that are equal, and the others by their JSON. */
  private void compareInAnyOrder(Collection<?> items, Collection<?> back) {
    Map<Object, Object> unpaired = new HashMap<>();
    back.forEach(item -> unpaired.put(item, item));
    List<Object> rest = new ArrayList<>();
    for (Object item : items) {
      if (unpaired.containsKey(item)) {
        requireSame(item, unpaired.remove(item));
      } else {
        rest.add(item);
      }
    }
    compareInOrder(inJsonOrder(rest), inJsonOrder(unpaired.values()));
  }

  private List<Object> inJsonOrder(Collection<Object> items) {
    IdentityHashMap<Object, String> json = new IdentityHashMap<>();
    return items.stream()
        .sorted(Comparator.comparing(item -> json.computeIfAbsent(item, toJson)))
        .toList();
  }

  private void compareInOrder(Collection<?> items, Collection<?> back) {
    require(items.size() == back.size());
    Iterator<?> others = back.iterator();
    items.forEach(item -> requireSame(item, others.next()));
  }

  private void compareOwnFields(Object container, Object back) {
    Class<?> type = container.getClass();
    if (PlainData.extendsJdkContainer(type) && !PlainData.fieldsOf(type).isEmpty()) {
      require(type == back.getClass());
      compareFields(container, back);
    }
  }

  private void require(boolean same) {
    if (!same) {
      throw new UnfitValueException("would come back from JSON with another value" + place);
    }
  }
}
