package dev.agentresilience.effect.arguments;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.agentresilience.store.StoredJson;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What is stored of some arguments to know them again after a deploy.
 *
 * @param hash equal for the same arguments of the same classes, whatever they have cached
 * @param digests null where it would be too large
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Fingerprint(String hash, @Nullable FieldDigests digests) {

  /** The digests of the fields that hold a value and no further fields, by their paths. */
  public Map<String, Long> values() {
    Map<String, Long> values = new TreeMap<>();
    if (digests != null) {
      collect(digests, "", values);
    }
    return values;
  }

  private static void collect(FieldDigests owner, String path, Map<String, Long> values) {
    owner.fields.forEach(
        (name, field) -> {
          if (field.classes.isEmpty() && field.digest != 0) {
            values.merge(path + name, field.digest, Long::sum);
          }
          field.classes.values().forEach(type -> collect(type, path + name + ".", values));
        });
  }

  /** Whether it is the same but for lost fields. A value in a new field may make a new key. */
  public boolean isPartOf(Fingerprint earlier) {
    return comparedWith(earlier) == Similarity.SAME
        && earlier.values().values().containsAll(values().values());
  }

  public Similarity comparedWith(Fingerprint earlier) {
    if (hash.equals(earlier.hash)) {
      return Similarity.SAME;
    }
    if (digests == null || earlier.digests == null) {
      return Similarity.UNCLEAR;
    }
    Similarity similarity = digests.comparedWith(earlier.digests);
    // The digests do not show which values belong to one element of a set, but the hash does.
    return similarity == Similarity.SAME
            && StoredJson.write(digests).equals(StoredJson.write(earlier.digests))
        ? Similarity.DIFFERENT
        : similarity;
  }
}
