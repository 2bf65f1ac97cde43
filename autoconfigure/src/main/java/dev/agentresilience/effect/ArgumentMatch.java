package dev.agentresilience.effect;

import dev.agentresilience.effect.arguments.Arguments;
import dev.agentresilience.effect.arguments.Fingerprint;
import dev.agentresilience.effect.arguments.Similarity;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells whether the record under a call's key was made for that call's arguments. */
final class ArgumentMatch {
  private static final int MOST_GUESSES = 256;

  final String hash;
  final @Nullable Fingerprint fingerprint;
  volatile @Nullable String wording;
  private final @Nullable Arguments arguments;
  private @Nullable List<String> earlierHashes;

  /** For an effect without a key, whose record is found by its arguments in the first place. */
  ArgumentMatch(String hash) {
    this.hash = hash;
    fingerprint = null;
    arguments = null;
  }

  ArgumentMatch(Arguments arguments, EffectKey key) {
    this.arguments = arguments;
    hash = arguments.hash();
    fingerprint = arguments.fingerprint(key.id());
  }

  /** Equal keys mean one effect, so the arguments match unless a value is known to differ. */
  synchronized boolean fits(EffectRecord record) {
    if (hash.equals(record.arguments)) {
      return true;
    }
    if (arguments == null || fingerprint == null) {
      return false;
    }
    if (record.fingerprint != null) {
      return fingerprint.comparedWith(record.fingerprint).compareTo(Similarity.OVERLAPPING) <= 0;
    }
    if (earlierHashes == null) {
      earlierHashes = arguments.earlierHashes(MOST_GUESSES);
    }
    return earlierHashes.contains(record.arguments);
  }
}
