package dev.agentresilience.effect.arguments;

import dev.agentresilience.store.Digests;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

/**
 * The arguments of one call with an effect, with the hashes and the fingerprint that a record
 * stores of them.
 */
public final class Arguments {
  /** A method's parameter. */
  public record Parameter(String name, ResolvableType type) {}

  private final Map<String, @Nullable Object> values;
  private final Map<String, Parameter> parameters;
  private final String hash;
  private final String hashByName;
  private boolean hasObjects;
  private boolean hasCaches;

  /**
   * Reads the arguments.
   *
   * @param parameters under the keys of the values; empty where no method declares them
   * @throws IllegalArgumentException if an argument is not plain data; it names the parameter
   */
  public Arguments(Map<String, @Nullable Object> values, Map<String, Parameter> parameters) {
    this.values = values;
    this.parameters = parameters;
    SortedMap<String, String> written = ArgumentHash.each(values, this::note, this::nameOf);
    String usual = Digests.ofJson(ArgumentHash.joined(written));
    hash = hasCaches ? hashOfAllFields(usual) : usual;
    SortedMap<String, String> byName = new TreeMap<>();
    written.forEach((key, json) -> byName.put(nameOf(key), json));
    hashByName = Digests.ofJson(ArgumentHash.joined(byName));
  }

  private @Nullable Object note(Field field, Object owner) {
    hasObjects = true;
    hasCaches |= CachedFields.isCache(field);
    return ArgumentHash.withEmptyCache(field, owner);
  }

  private String nameOf(String key) {
    Parameter parameter = parameters.get(key);
    return parameter == null ? key : parameter.name();
  }

  private String hashOfAllFields(String otherwise) {
    try {
      return ArgumentHash.of(values, ReflectionUtils::getField);
    } catch (IllegalArgumentException cacheIsNoData) {
      return otherwise;
    }
  }

  /**
   * What a record holds as its {@code arguments}. It covers the caches as they are, because that is
   * all by which a process that knows no {@link Fingerprint} recognises the call.
   */
  public String hash() {
    return hash;
  }

  /** Whether there is anything in them that has fields, and so can cache or be reshaped. */
  public boolean hasObjects() {
    return hasObjects;
  }

  /** The hashes other than {@link #hash} that a record without a fingerprint may hold. */
  public List<String> earlierHashes(int most) {
    if (!hasObjects) {
      return List.of();
    }
    List<String> guesses = EarlierHashes.of(values, EarlierHashes.Added.ANY, most);
    return Stream.concat(Stream.of(ArgumentHash.of(values)), guesses.stream())
        .filter(other -> !other.equals(hash))
        .toList();
  }

  public Fingerprint fingerprint(String salt) {
    FieldDigestsWriter writer = new FieldDigestsWriter(salt);
    if (parameters.isEmpty()) {
      writer.add(hashByName);
    }
    parameters.forEach(
        (key, parameter) -> writer.add(parameter.name(), parameter.type(), values.get(key)));
    String classes = String.join(",", writer.chosenClasses());
    return new Fingerprint(Digests.id(salt, hashByName, classes), writer.digests());
  }
}
