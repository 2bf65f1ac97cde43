package dev.agentresilience.effect;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.effect.arguments.Fingerprint;
import dev.agentresilience.effect.arguments.Similarity;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.Stored;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One tool's effects in one run, as one attempt of that run sees them. It finds the record of an
 * effect whose {@link EffectIdentity} has changed since an earlier attempt, by the fingerprint that
 * each attempt stores before it claims a record.
 */
public final class RunEffects {
  private static final int PAGE = 250;

  /** Each costs a request to the store, with every new effect. */
  private static final int MOST_PROBES = 8;

  private static final int MOST_CANDIDATES = 32;
  private static final int MOST_GUESSES = 256;

  /** What is known of the attempts before this one. */
  public enum EarlierAttempts {
    /** Each of them stored its uses. */
    LISTED,
    /** One did not, but the task holds its effects. */
    HELD,
    /**
     * The run is no task's, so an effect without a use is found only under its exact hash, or a
     * guessed one.
     */
    UNKNOWN
  }

  /**
   * Where an effect's record is.
   *
   * @param unclear whether it cannot be told from an earlier effect, which has another record
   */
  public record Found(EffectKey key, boolean unclear) {}

  private record Candidate(EffectKey key, boolean same) {}

  private final EffectRecords records;
  private final Timekeeper time;
  private final Duration retention;
  private final String group;
  private final @Nullable String holder;
  private final EarlierAttempts earlier;

  /** By the hash of their fingerprints, as are the next two. */
  private final Map<String, Stored<EffectUse>> stored = new HashMap<>();

  /** The uses of earlier attempts that no call of this one has matched. */
  private final Map<String, EffectUse> unmatched = new LinkedHashMap<>();

  private final Map<String, CompletableFuture<Found>> found = new HashMap<>();

  /** All uses, by the id of their effect. */
  private final Map<String, List<EffectUse>> uses = new HashMap<>();

  private boolean anyUnreadable;
  private @Nullable CompletableFuture<?> loaded;
  private @Nullable CompletableFuture<Set<String>> unlisted;

  RunEffects(
      EffectRecords records,
      Timekeeper time,
      EffectSpec tool,
      String group,
      @Nullable String holder,
      EarlierAttempts earlier) {
    this.records = records;
    this.time = time;
    this.group = group;
    this.holder = holder;
    this.earlier = earlier;
    retention = tool.settings().retention();
  }

  /** What the uses of one tool in one run are listed under. */
  public static String groupOf(@Nullable String scope, String tool, String run) {
    return Digests.id(scope, tool, run);
  }

  /** For a call outside any run. */
  static CompletableFuture<Found> findOutsideRun(EffectRecords records, EffectIdentity name) {
    List<EffectKey> keys = new ArrayList<>(name.earlier(MOST_PROBES));
    if (keys.isEmpty()) {
      return completedFuture(new Found(name.usual, false));
    }
    keys.add(0, name.usual);
    return records
        .recordedAmong(keys)
        .thenApply(
            recorded ->
                new Found(
                    keys.stream().filter(recorded::contains).findFirst().orElse(name.usual),
                    false));
  }

  /** It fails where the store is unreachable. */
  public CompletableFuture<Found> find(EffectIdentity name) {
    Fingerprint fingerprint = name.parts.fingerprint(group);
    List<EffectKey> guesses = guessesFor(name);
    CompletableFuture<Boolean> start = new CompletableFuture<>();
    CompletableFuture<Found> result;
    synchronized (this) {
      result = found.get(fingerprint.hash());
      if (result == null || result.isCompletedExceptionally()) {
        result =
            start
                .thenCompose(started -> load())
                .thenCompose(ready -> locate(name, fingerprint, guesses));
        found.put(fingerprint.hash(), result);
      }
    }
    start.complete(true);
    return result;
  }

  /** A key's record may come from any run, of which nothing is known. */
  private List<EffectKey> guessesFor(EffectIdentity name) {
    if (earlier == EarlierAttempts.HELD) {
      return name.earlier(MOST_GUESSES);
    }
    return earlier == EarlierAttempts.LISTED && name.isKeyless()
        ? List.of()
        : name.earlier(MOST_PROBES);
  }

  private synchronized CompletableFuture<?> load() {
    if (loaded == null || loaded.isCompletedExceptionally()) {
      loaded = records.uses.list(EffectUse.LISTED).inGroup(group).forEach(PAGE, this::note);
    }
    return loaded;
  }

  private synchronized void note(Stored<EffectUse> record) {
    EffectUse use = record.requireKey().value();
    if (use == null || use.fingerprint == null) {
      anyUnreadable = true;
    } else if (stored.put(use.fingerprint.hash(), record) == null) {
      unmatched.put(use.fingerprint.hash(), use);
      usesOf(use.effect).add(use);
    }
  }

  private synchronized CompletableFuture<Set<String>> unlisted(EffectIdentity name) {
    if (earlier != EarlierAttempts.HELD || holder == null || !name.parts.hasObjects()) {
      return completedFuture(Set.of());
    }
    if (unlisted == null || unlisted.isCompletedExceptionally()) {
      unlisted = records.findUnlisted(name.usual, holder);
    }
    return unlisted;
  }

  private CompletableFuture<Found> locate(
      EffectIdentity name, Fingerprint fingerprint, List<EffectKey> guesses) {
    Stored<EffectUse> own;
    synchronized (this) {
      unmatched.remove(fingerprint.hash());
      own = stored.get(fingerprint.hash());
    }
    if (own != null) {
      return keep(name, own);
    }
    return unlisted(name)
        .thenCompose(
            others -> {
              List<Candidate> candidates = candidates(name, fingerprint, guesses, others);
              List<EffectKey> keys = new ArrayList<>();
              candidates.stream().limit(MOST_CANDIDATES).forEach(each -> keys.add(each.key));
              if (!keys.isEmpty() || !others.isEmpty()) {
                keys.add(name.usual);
              }
              return records
                  .recordedAmong(keys)
                  .thenCompose(
                      recorded ->
                          create(name, choose(name, fingerprint, candidates, recorded, others)));
            });
  }

  /** The effects that this call's may be, the likeliest first. */
  private synchronized List<Candidate> candidates(
      EffectIdentity name, Fingerprint fingerprint, List<EffectKey> guesses, Set<String> others) {
    List<Candidate> candidates = new ArrayList<>();
    for (EffectUse use : unmatched.values()) {
      Similarity similarity = fingerprint.comparedWith(requireNonNull(use.fingerprint));
      if (similarity != Similarity.DIFFERENT) {
        boolean same = similarity == Similarity.SAME || use.key.equals(name.usual.key());
        candidates.add(new Candidate(name.at(use.key), same));
      }
    }
    for (int at = 0; at < guesses.size(); at++) {
      String id = guesses.get(at).id();
      boolean worthAsking =
          others.contains(id)
              || (at < MOST_PROBES && (earlier != EarlierAttempts.HELD || !name.isKeyless()));
      // Where there is a fingerprint of the effect itself, that has decided.
      if (worthAsking && uses.getOrDefault(id, List.of()).stream().allMatch(use -> use.adopted)) {
        candidates.add(new Candidate(guesses.get(at), true));
      }
    }
    candidates.sort(Comparator.comparing(candidate -> !candidate.same));
    return candidates;
  }

  private synchronized EffectUse choose(
      EffectIdentity name,
      Fingerprint fingerprint,
      List<Candidate> candidates,
      Set<EffectKey> recorded,
      Set<String> others) {
    // Objects of two classes can have the same fields, and so the same hash.
    boolean usualIsTaken =
        name.isKeyless()
            && uses.getOrDefault(name.usual.id(), List.of()).stream()
                .anyMatch(use -> isMatchedByAnother(use, fingerprint));
    EffectKey fresh = usualIsTaken ? name.at(fingerprint.hash()) : name.usual;
    EffectUse use = EffectUse.inRun(group, fresh, fingerprint);
    if (!recorded.contains(fresh)) {
      List<Candidate> done =
          candidates.stream().filter(each -> recorded.contains(each.key)).toList();
      Candidate same =
          done.stream()
              .filter(each -> each.same && !isTaken(each.key, fingerprint))
              .findFirst()
              .orElse(null);
      if (same != null) {
        use = EffectUse.inRun(group, same.key, fingerprint);
        use.adopted = true;
      } else {
        use.unclear =
            !done.isEmpty()
                || candidates.size() > MOST_CANDIDATES
                || anyUnreadable
                || !uses.keySet().containsAll(others);
      }
    }
    use.held = holder != null;
    usesOf(use.effect).add(use);
    return use;
  }

  /** Whether a call with other arguments has been matched to that effect. */
  private boolean isTaken(EffectKey key, Fingerprint fingerprint) {
    return uses.getOrDefault(key.id(), List.of()).stream()
        .anyMatch(
            use ->
                isMatchedByAnother(use, fingerprint)
                    || fingerprint.comparedWith(requireNonNull(use.fingerprint))
                        == Similarity.DIFFERENT);
  }

  private boolean isMatchedByAnother(EffectUse use, Fingerprint fingerprint) {
    String other = requireNonNull(use.fingerprint).hash();
    return !other.equals(fingerprint.hash()) && !unmatched.containsKey(other);
  }

  private List<EffectUse> usesOf(String effect) {
    return uses.computeIfAbsent(effect, id -> new ArrayList<>());
  }

  /** Of two processes that do so at once, both go on with what the first has stored. */
  private CompletableFuture<Found> create(EffectIdentity name, EffectUse use) {
    return records
        .uses
        .putIfAbsent(use.id(), use.content(lifetime()))
        .thenApply(reply -> foundBy(name, reply.requireValue()));
  }

  /** The effect may only now be applied, and its use must last as long as its record then does. */
  private CompletableFuture<Found> keep(EffectIdentity name, Stored<EffectUse> record) {
    // A copy, so that a failed write does not pass for a stored one when it is tried again.
    EffectUse use = record.copyOfValue();
    long left = record.dueAt() - time.now().toEpochMilli();
    if (left > retention.toMillis() * 3 / 2 && (use.held || holder == null)) {
      return completedFuture(foundBy(name, use));
    }
    use.held |= holder != null;
    return records
        .uses
        .replace(record, use.content(lifetime()))
        .thenCompose(
            reply -> reply.exists() ? completedFuture(foundBy(name, use)) : create(name, use));
  }

  private Duration lifetime() {
    return retention.multipliedBy(2);
  }

  private static Found foundBy(EffectIdentity name, EffectUse use) {
    return new Found(name.at(use.key), use.unclear);
  }
}
