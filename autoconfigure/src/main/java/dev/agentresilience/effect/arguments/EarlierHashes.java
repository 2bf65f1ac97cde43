package dev.agentresilience.effect.arguments;

import dev.agentresilience.store.Digests;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * The other hashes that the same arguments may be stored under, for a record that has nothing but a
 * hash: with their caches filled, and without the primitive fields that a deploy may have added.
 * Any other field that is missing from a hash may have been null, and so another argument.
 */
public final class EarlierHashes {
  /** Which primitive fields may be new. */
  public enum Added {
    /** Those that are 0 or false, and so say nothing that an earlier call did not. */
    UNSET,
    ANY
  }

  /** Each guess writes all the arguments again. */
  private static final int MOST_CHARACTERS = 8 * 1024 * 1024;

  private final Map<String, @Nullable Object> arguments;
  private final Set<Field> caches = new LinkedHashSet<>();
  private final Set<Field> primitives = new LinkedHashSet<>();
  private final Set<Field> set = new LinkedHashSet<>();
  private final Set<Object> withCaches = Collections.newSetFromMap(new IdentityHashMap<>());

  private EarlierHashes(Map<String, @Nullable Object> arguments) {
    this.arguments = arguments;
  }

  /** The likeliest first, and never {@link ArgumentHash#of}. */
  public static List<String> of(Map<String, @Nullable Object> arguments, Added added, int most) {
    return new EarlierHashes(arguments).guess(added, most);
  }

  private List<String> guess(Added added, int most) {
    String usual = ArgumentHash.canonical(arguments, this::note);
    int affordable = Math.min(most, 2 + MOST_CHARACTERS / usual.length());
    Set<String> hashes = new LinkedHashSet<>();
    if (!caches.isEmpty()) {
      add(hashes, caches);
      withCaches.forEach(EarlierHashes::fillUsualCaches);
    }
    List<Field> unset = primitives.stream().filter(field -> !set.contains(field)).toList();
    List<Field> open =
        Stream.of(caches, unset, added == Added.ANY ? set : Set.<Field>of())
            .flatMap(fields -> fields.stream().sorted(Comparator.comparing(Field::toString)))
            .toList();
    if (unset.size() > 1) {
      add(hashes, Set.copyOf(unset));
    }
    for (List<Field> changed : subsets(open, affordable)) {
      add(hashes, Set.copyOf(changed));
    }
    hashes.remove(Digests.ofJson(usual));
    return hashes.stream().limit(most).toList();
  }

  private @Nullable Object note(Field field, Object owner) {
    Object value = ArgumentHash.withEmptyCache(field, owner);
    if (CachedFields.isCache(field)) {
      // No stored hash covers a lazy property of Kotlin.
      if (!field.getName().endsWith("$delegate")) {
        caches.add(field);
        withCaches.add(owner);
      }
    } else if (field.getType().isPrimitive()) {
      primitives.add(field);
      if (!Objects.equals(value, ArgumentHash.unset(field))) {
        set.add(field);
      }
    }
    return value;
  }

  @SuppressWarnings("ReturnValueIgnored")
  private static void fillUsualCaches(Object owner) {
    try {
      owner.hashCode();
      owner.toString();
    } catch (RuntimeException cannotHaveBeenFilled) {
      // The other guesses stand.
    }
  }

  /** Of the changed fields, a cache counts as it is and a primitive is left out. */
  private void add(Set<String> hashes, Set<Field> changed) {
    try {
      hashes.add(
          ArgumentHash.of(
              arguments,
              (field, owner) -> {
                if (!changed.contains(field)) {
                  return ArgumentHash.withEmptyCache(field, owner);
                }
                return caches.contains(field) ? ReflectionUtils.getField(field, owner) : null;
              }));
    } catch (IllegalArgumentException cacheIsNoData) {
      // Then nothing was stored under such a hash.
    }
  }

  /** The smallest first, without the empty one. */
  private static List<List<Field>> subsets(List<Field> fields, int most) {
    List<List<Field>> subsets = new ArrayList<>(List.of(List.of()));
    for (int at = 0; at < subsets.size(); at++) {
      List<Field> smaller = subsets.get(at);
      int from = smaller.isEmpty() ? 0 : fields.indexOf(smaller.get(smaller.size() - 1)) + 1;
      for (int next = from; next < fields.size() && subsets.size() <= most; next++) {
        subsets.add(Stream.concat(smaller.stream(), Stream.of(fields.get(next))).toList());
      }
    }
    return subsets.subList(1, subsets.size());
  }
}
