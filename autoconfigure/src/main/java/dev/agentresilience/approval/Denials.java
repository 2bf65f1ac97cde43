package dev.agentresilience.approval;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.StoredJson;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The keys for which a person has denied a call. A request is found only by its arguments, so
 * without these a model could get round a denial by asking for a little less.
 */
final class Denials {
  private static final String KIND = "denial";
  private static final int VERSION = 1;

  /** The time is in epoch milliseconds by the store's clock. */
  private record Stored(int v, long until) {}

  private final RecordStore store;

  Denials(RecordStore store) {
    this.store = store;
  }

  /** It is stored, so it must never change. Null for a call without a key. */
  static @Nullable String idOf(@Nullable String scope, String tool, @Nullable String key) {
    return key == null ? null : Digests.id(scope, tool, key);
  }

  CompletableFuture<Boolean> holds(@Nullable String id) {
    return id == null
        ? completedFuture(false)
        : store.get(new RecordKey(KIND, id)).thenApply(seen -> seen.now() < endOf(seen));
  }

  /** Never shortens a denial. The future tells whether anything was written. */
  CompletableFuture<Boolean> hold(@Nullable String id, long until) {
    if (id == null) {
      return completedFuture(false);
    }
    RecordKey key = new RecordKey(KIND, id);
    return store.get(key).thenCompose(seen -> extend(key, seen, until));
  }

  private CompletableFuture<Boolean> extend(RecordKey key, Reply seen, long until) {
    if (until <= Math.max(seen.now(), endOf(seen))) {
      return completedFuture(false);
    }
    Write write =
        new Write(
            UUID.randomUUID().toString(),
            StoredJson.write(new Stored(VERSION, until)),
            null,
            Duration.ofMillis(until - seen.now()));
    return store
        .putOver(key, seen.current(), write)
        .thenCompose(reply -> reply.written() ? completedFuture(true) : extend(key, reply, until));
  }

  /** A record that cannot be read holds for as long as it is there. */
  private static long endOf(Reply reply) {
    StoredRecord record = reply.current();
    if (record == null) {
      return 0;
    }
    Stored stored = StoredJson.read(record.json(), Stored.class);
    return stored == null || stored.v() != VERSION ? Long.MAX_VALUE : stored.until();
  }
}
