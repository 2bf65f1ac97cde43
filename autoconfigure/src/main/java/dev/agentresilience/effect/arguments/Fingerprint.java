package dev.agentresilience.effect.arguments;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.agentresilience.store.StoredJson;
import org.jspecify.annotations.Nullable;

/**
 * What is stored of some arguments to know them again after a deploy.
 *
 * @param hash equal for the same arguments of the same classes, whatever they have cached
 * @param digests null where it would be too large
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Fingerprint(String hash, @Nullable FieldDigests digests) {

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
