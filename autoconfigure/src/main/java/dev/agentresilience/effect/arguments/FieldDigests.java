package dev.agentresilience.effect.arguments;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * A digest for each parameter and field of some arguments, so that they can be compared in the
 * fields that two versions of a class share. All the elements of a collection add to the same
 * digests, so its size follows the classes and not the data.
 *
 * <p>Two kinds of node alternate: a parameter or field has the {@link #classes} of the objects
 * found in it, and a class has its {@link #fields}. Transient members are known only of the call at
 * hand.
 */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
@JsonInclude(JsonInclude.Include.NON_EMPTY)
final class FieldDigests {
  /** The sort of the declared type, which stays when a class is renamed. */
  String type = "";

  /** 0 for a field that is null wherever it occurs. */
  long digest;

  Map<String, FieldDigests> classes = new TreeMap<>();
  Map<String, FieldDigests> fields = new TreeMap<>();

  /** Of a class that is not the declared one. */
  @JsonInclude(JsonInclude.Include.NON_DEFAULT)
  boolean subtype;

  /** Of a class whose name is in the hash, so that gaining an interface shows as a deploy. */
  @JsonInclude(JsonInclude.Include.NON_DEFAULT)
  boolean named;

  transient ResolvableType declared = ResolvableType.NONE;
  transient boolean selfSet;

  /** Of a class that is not the declared one, and so could have been another. */
  transient @Nullable Class<?> chosen;

  Similarity comparedWith(FieldDigests earlier) {
    Similarity similarity =
        digest == earlier.digest
            ? compareClasses(earlier).worse(compareFields(earlier))
            : Similarity.DIFFERENT;
    boolean retyped = !type.equals(earlier.type);
    return similarity == Similarity.DIFFERENT && (selfSet || retyped)
        ? Similarity.UNCLEAR
        : similarity;
  }

  private Similarity compareFields(FieldDigests earlier) {
    Similarity similarity = compareShared(fields, earlier.fields);
    List<FieldDigests> added =
        onlyIn(fields, earlier.fields).stream().map(Map.Entry::getValue).toList();
    List<FieldDigests> removed = new ArrayList<>();
    onlyIn(earlier.fields, fields).forEach(field -> removed.add(field.getValue()));
    List<FieldDigests> unexplained = new ArrayList<>();
    for (FieldDigests field : added) {
      if (!removeFirst(removed, renamed -> field.comparedWith(renamed) == Similarity.SAME)) {
        unexplained.add(field);
      }
    }
    for (FieldDigests field : unexplained) {
      for (FieldDigests gone : removed) {
        // It may be one field under a new name, with another value.
        similarity =
            similarity.worse(
                field.type.equals(gone.type) ? Similarity.UNCLEAR : Similarity.OVERLAPPING);
      }
    }
    return similarity;
  }

  private Similarity compareClasses(FieldDigests earlier) {
    Similarity similarity = compareShared(classes, earlier.classes);
    List<Map.Entry<String, FieldDigests>> gone = onlyIn(earlier.classes, classes);
    for (Map.Entry<String, FieldDigests> added : onlyIn(classes, earlier.classes)) {
      FieldDigests renamed = added.getValue();
      Similarity best = gone.isEmpty() ? Similarity.UNCLEAR : Similarity.DIFFERENT;
      for (Map.Entry<String, FieldDigests> old : gone) {
        Similarity asThat =
            renamed
                .asRenamed(old.getKey(), old.getValue())
                .worse(renamed.comparedWith(old.getValue()));
        best = asThat.compareTo(best) < 0 ? asThat : best;
      }
      similarity = similarity.worse(best);
    }
    return similarity;
  }

  /** Refund(5) is not Charge(5), unless Charge is what Refund was called. No class is loaded. */
  private Similarity asRenamed(String earlierName, FieldDigests earlier) {
    if (chosen == null) {
      return earlier.subtype ? Similarity.UNCLEAR : Similarity.SAME;
    }
    List<Class<?>> supertypes = new ArrayList<>(ClassUtils.getAllInterfacesForClassAsSet(chosen));
    supertypes.add(chosen.getSuperclass());
    Class<?> sealed = supertypes.stream().filter(Class::isSealed).findFirst().orElse(null);
    if (sealed != null && permits(sealed, earlierName)) {
      return Similarity.DIFFERENT;
    }
    boolean sameSimpleName = earlierName.endsWith("$" + chosen.getSimpleName());
    if (sealed != null && sameSimpleName) {
      return Similarity.SAME;
    }
    if (chosen.getResource(earlierName + ".class") == null) {
      return sealed == null ? Similarity.UNCLEAR : Similarity.SAME;
    }
    return DataClass.of(chosen).polymorphic() && !sameSimpleName
        ? Similarity.DIFFERENT
        : Similarity.UNCLEAR;
  }

  private static boolean permits(Class<?> type, String localName) {
    return DataClass.localName(type).equals(localName)
        || (type.isSealed()
            && Arrays.stream(type.getPermittedSubclasses())
                .anyMatch(subtype -> permits(subtype, localName)));
  }

  private static Similarity compareShared(
      Map<String, FieldDigests> own, Map<String, FieldDigests> earlier) {
    Similarity similarity = Similarity.SAME;
    for (Map.Entry<String, FieldDigests> part : own.entrySet()) {
      FieldDigests before = earlier.get(part.getKey());
      if (before != null) {
        similarity = similarity.worse(part.getValue().comparedWith(before));
      }
    }
    return similarity;
  }

  /** Without null fields, whose coming and going changes nothing. */
  private static List<Map.Entry<String, FieldDigests>> onlyIn(
      Map<String, FieldDigests> one, Map<String, FieldDigests> other) {
    return one.entrySet().stream()
        .filter(part -> !other.containsKey(part.getKey()) && part.getValue().digest != 0)
        .toList();
  }

  private static boolean removeFirst(List<FieldDigests> parts, Predicate<FieldDigests> test) {
    return parts.stream().filter(test).findFirst().map(parts::remove).orElse(false);
  }
}
