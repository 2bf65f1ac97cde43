package dev.agentresilience.approval;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.Content;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Versioned;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The keys, or else the runs, for which a person has denied a call. A request is found only by its
 * arguments, so without these a model could get round a denial by asking for a little less.
 */
final class Denials {
  private static final RecordKind<Denial> KIND = RecordKind.of("denial", Denial.class, 1);

  /** The time is in epoch milliseconds by the store's clock. */
  private record Denial(int v, long until) implements Versioned {}

  private final Records<Denial> records;

  Denials(RecordStore store) {
    records = new Records<>(store, KIND);
  }

  /** It is stored, so it must never change. Null for a call with neither key nor run. */
  static @Nullable String idOf(
      @Nullable String scope, String tool, @Nullable String key, @Nullable String run) {
    if (key != null) {
      return Digests.id(scope, tool, key);
    }
    return run == null ? null : Digests.id(scope, tool, null, run);
  }

  CompletableFuture<Boolean> holds(@Nullable String id) {
    return id == null
        ? completedFuture(false)
        : records.get(id).thenApply(seen -> seen.now() < endOf(seen));
  }

  /** Never shortens a denial. The future tells whether anything was written. */
  CompletableFuture<Boolean> hold(@Nullable String id, long until) {
    if (id == null) {
      return completedFuture(false);
    }
    return records
        .update(
            id,
            seen ->
                until <= Math.max(seen.now(), endOf(seen))
                    ? null
                    : Content.of(new Denial(1, until))
                        .expiringIn(Duration.ofMillis(until - seen.now())))
        .thenApply(StoreReply::written);
  }

  /** A record that cannot be read holds for as long as it is there. */
  private static long endOf(Stored<Denial> stored) {
    if (stored.isUnreadable()) {
      return Long.MAX_VALUE;
    }
    return stored.exists() ? stored.requireValue().until() : 0;
  }
}
