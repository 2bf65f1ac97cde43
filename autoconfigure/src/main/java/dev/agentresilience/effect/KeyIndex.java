package dev.agentresilience.effect;

import dev.agentresilience.effect.arguments.Fingerprint;
import dev.agentresilience.store.Content;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Versioned;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Finds a key that holds an object after a deploy has removed some of its fields, whose values are
 * in the old hash and can no longer be known. A key is entered under each of its values, which
 * finds it while an id of its own is left, and under all of them but one, which needs no id.
 */
final class KeyIndex {
  private static final RecordKind<Entry> KIND = RecordKind.of("effect-key", Entry.class, 1);

  /** Each costs two requests to the store. */
  private static final int MOST_FIELDS = 32;

  private record Entry(int v, String key, Fingerprint fingerprint) implements Versioned {
    @Override
    public boolean hasRequiredFields() {
      return key != null && fingerprint != null;
    }
  }

  private final Records<Entry> entries;

  KeyIndex(EffectRecords records) {
    entries = records.ofKind(KIND);
  }

  /** Enters the key, and gives the earlier ones that it is a part of. */
  CompletableFuture<List<String>> enter(EffectIdentity name, Duration lifetime) {
    String salt = Digests.id(name.usual.scope(), name.usual.tool());
    Fingerprint own = name.parts.fingerprint(salt);
    Content<Entry> content = Content.of(new Entry(1, name.usual.key(), own)).expiringIn(lifetime);
    List<CompletableFuture<StoreReply<Entry>>> replies =
        placesOf(own.values()).stream()
            .map(place -> entries.putIfAbsent(Digests.id(salt, Long.toString(place)), content))
            .toList();
    return CompletableFuture.allOf(replies.toArray(CompletableFuture[]::new))
        .thenApply(
            all ->
                replies.stream()
                    .map(reply -> reply.join().value())
                    .filter(Objects::nonNull)
                    .filter(entry -> !entry.key.equals(name.usual.key()))
                    .filter(entry -> own.isPartOf(entry.fingerprint))
                    .map(Entry::key)
                    .distinct()
                    .toList());
  }

  private static Set<Long> placesOf(Map<String, Long> values) {
    List<Long> fields =
        values.entrySet().stream()
            .map(field -> field.getValue() * (2L * field.getKey().hashCode() + 1))
            .toList();
    long all = fields.stream().mapToLong(Long::longValue).sum();
    Set<Long> places = new LinkedHashSet<>(List.of(all));
    fields.stream().limit(MOST_FIELDS).forEach(field -> places.addAll(List.of(field, all - field)));
    return places;
  }
}
