package dev.agentresilience.journal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.RunStep.Kind;
import dev.agentresilience.RunStep.Outcome;
import dev.agentresilience.journal.key.Ids;
import dev.agentresilience.journal.key.Link;
import dev.agentresilience.store.Content;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.Stored;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One attempt's copy of a run's steps. It is read once, so that a replay touches no store. */
final class StoredSteps {

  /** A write is safe to deliver twice, and what it holds may have been paid for. */
  private static final int MOST_DELIVERIES = 3;

  final String group;

  private final StepRecords records;
  private final JournalLimits limits;
  private final Map<String, Stored<StepRecord>> byId = new HashMap<>();

  /** For each conversation, the ids of the effects and approved calls in it. */
  private final Map<String, Set<String>> callsIn = new HashMap<>(0);

  /** For each setting of a question, the occurrences that were answered under it. */
  private final Map<String, BitSet> answeredUnder = new HashMap<>(0);

  private long bytes;
  private long lastOrder;
  private int runAttempt;

  StoredSteps(StepRecords records, JournalLimits limits, String group) {
    this.records = records;
    this.limits = limits;
    this.group = group;
  }

  /** Fails for a step that is damaged or of a newer version, which would otherwise be a gap. */
  CompletableFuture<StoredSteps> read() {
    return records
        .forEach(group, stored -> completedFuture(keepEarlier(stored)))
        .thenApply(done -> this);
  }

  private synchronized StepRecord keepEarlier(Stored<StepRecord> stored) {
    StepRecord step = keep(stored);
    runAttempt = Math.max(runAttempt, step.runAttempt + 1);
    return step;
  }

  private synchronized StepRecord keep(Stored<StepRecord> stored) {
    StepRecord step = stored.requireValue();
    step.id = stored.id();
    Stored<StepRecord> before = byId.put(stored.id(), stored);
    bytes += StepRecords.sizeOf(stored) - (before == null ? 0 : StepRecords.sizeOf(before));
    lastOrder = Math.max(lastOrder, step.order);
    if (step.setting != null) {
      answeredUnder
          .computeIfAbsent(step.setting, first -> new BitSet(1))
          .set(step.occurrence, step.content != null);
    }
    for (Link link : step.path) {
      if (link.conversation() != null) {
        callsIn.computeIfAbsent(link.conversation(), first -> new HashSet<>()).add(step.id);
      }
    }
    return step;
  }

  synchronized @Nullable StepRecord get(String id) {
    Stored<StepRecord> stored = byId.get(id);
    return stored == null ? null : stored.value();
  }

  synchronized BitSet occurrencesWith(String setting) {
    return (BitSet) answeredUnder.getOrDefault(setting, new BitSet(0)).clone();
  }

  /** Whether an effect or an approval rests on it. */
  synchronized boolean isBound(String conversation) {
    return callsIn.getOrDefault(conversation, Set.of()).stream()
        .anyMatch(id -> requireNonNull(get(id)).isBinding());
  }

  /** It changes whenever the step is written. */
  synchronized String revisionOf(String id) {
    return requireNonNull(byId.get(id)).revision();
  }

  synchronized List<StepRecord> all() {
    return byId.values().stream().map(Stored::requireValue).sorted(Journal.OLDEST_FIRST).toList();
  }

  /** Puts a new step after all others, and adds what the one that it replaces has cost. */
  synchronized StepRecord succeeding(@Nullable StepRecord before, StepRecord step) {
    StepRecord next = step.with(step.outcome);
    next.order = ++lastOrder;
    next.runAttempt = before != null && step.kind == Kind.ANSWER ? before.runAttempt : runAttempt;
    if (before != null) {
      next.attempts += before.attempts;
      next.in += before.in;
      next.out += before.out;
      next.requests = before.requests;
      next.approval |= before.approval && before.isBinding();
    }
    return next;
  }

  /** Records a step unless it has content already. Either way it gives the one that is stored. */
  CompletableFuture<StepRecord> putFirst(String id, StepRecord step) {
    return update(
        id, before -> before != null && before.content != null ? null : succeeding(before, step));
  }

  /**
   * Changes a step, with one write unless another process has come between.
   *
   * @param change gives null to leave the step as it is
   */
  CompletableFuture<StepRecord> update(
      String id, Function<@Nullable StepRecord, @Nullable StepRecord> change) {
    return records
        .untilWritten(
            known(id).asOf(0),
            seen -> {
              StepRecord next = change.apply(seen.value());
              if (next == null) {
                return completedFuture(seen);
              }
              Content<StepRecord> content = StepRecords.contentOf(group, next);
              checkRoom(seen, next, content);
              return deliver(seen, content, Ids.newRevision(), MOST_DELIVERIES);
            })
        .thenApply(this::keep);
  }

  private synchronized Stored<StepRecord> known(String id) {
    Stored<StepRecord> stored = byId.get(id);
    return stored == null ? records.absent(id) : stored;
  }

  /** The outcome of a step that is there always has room. */
  private synchronized void checkRoom(
      Stored<StepRecord> seen, StepRecord next, Content<StepRecord> content) {
    StepRecord before = seen.value();
    if (before == null || (next.content != null && !next.content.equals(before.content))) {
      long size = content.json().length();
      limits.check(
          next,
          size,
          byId.size() + (before == null ? 1 : 0),
          bytes + size - StepRecords.sizeOf(seen));
    }
  }

  private CompletableFuture<StoreReply<StepRecord>> deliver(
      Stored<StepRecord> seen, Content<StepRecord> content, String revision, int most) {
    return records
        .replace(seen, content, revision)
        .exceptionallyCompose(
            failure ->
                most > 1
                        && StoreFailures.unwrap(failure) instanceof StoreUnavailableException outage
                        && outage.sent()
                    ? deliver(seen, content, revision, most - 1)
                    : failedFuture(failure));
  }

  /** Answers go first and oldest first, so that none is left whose history a crash has changed. */
  CompletableFuture<?> discard(List<StepRecord> oldestFirst) {
    return StepRecords.inTurn(
        oldestFirst.stream()
            .sorted(Comparator.comparing(step -> step.kind != Kind.ANSWER))
            .toList(),
        step ->
            update(
                step.id,
                // Another process may have recorded a new one in its place.
                now ->
                    now != null && now.order != step.order
                        ? null
                        : step.withoutContent(Outcome.DISCARDED)));
  }

  long tokens() {
    return all().stream().mapToLong(step -> step.in + step.out).sum();
  }
}
