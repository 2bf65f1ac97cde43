package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.store.Digests;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.StoredJson;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where the store keeps runs, and in which of its lists. */
final class TaskRecords {
  /** Waiting and running, grouped by task. A running one falls due when its lease runs out. */
  static final String QUEUE = "queue";

  /** Due a little after the request expires. */
  static final String PARKED = "parked";

  /**
   * By time of death. Grouped by task, so that a flood from one cannot hide another's from the
   * alerts.
   */
  static final String DEAD = "dead";

  /** By when it was moved, and grouped by tenant. */
  static final String ARCHIVE = "archive";

  static final int PAGE = 100;

  static final String KIND = "task";

  final RecordStore store;

  TaskRecords(RecordStore store) {
    this.store = store;
  }

  static RecordKey keyOf(String address) {
    return keyOfStored(Digests.id(address));
  }

  static RecordKey keyOfStored(String storedId) {
    return new RecordKey(KIND, storedId);
  }

  /** Null where there is none, or it cannot be read. */
  static @Nullable TaskRecord recordIn(Reply reply) {
    StoredRecord stored = reply.current();
    return stored == null ? null : TaskRecord.read(stored.json());
  }

  CompletableFuture<Reply> get(String address) {
    return store.get(keyOf(address));
  }

  CompletableFuture<Reply> create(TaskRecord record) {
    return store.putIfAbsent(keyOf(record.address()), write(newRevision(), record, Duration.ZERO));
  }

  CompletableFuture<Reply> replace(StoredRecord old, TaskRecord record, Duration span) {
    return store.compareAndSet(
        keyOfStored(old.id()), old.revision(), write(newRevision(), record, span));
  }

  CompletableFuture<Reply> delete(StoredRecord old) {
    return store.compareAndDelete(keyOfStored(old.id()), old.revision());
  }

  CompletableFuture<List<StoredRecord>> list(
      String list, @Nullable String group, @Nullable Cursor after, int limit) {
    return store.list(query(list, group, after, limit));
  }

  /** The start of a list, with no record's content. */
  CompletableFuture<List<Cursor>> positions(String list, @Nullable String group, int limit) {
    return store.positions(query(list, group, null, limit));
  }

  private static Query query(
      String list, @Nullable String group, @Nullable Cursor after, int limit) {
    boolean dueOnly = list.equals(QUEUE) || list.equals(PARKED);
    return new Query(KIND, list, group, dueOnly, after, limit);
  }

  /** Reads a list a page at a time, as far as the stream is consumed. It blocks. */
  Stream<StoredRecord> scan(
      String list, @Nullable String group, @Nullable Cursor after, int pageSize) {
    return Pages.scan(store, query(list, group, after, pageSize));
  }

  /** The store's time, in epoch milliseconds. It blocks. */
  long now() {
    return await(store.get(keyOfStored("clock"))).now();
  }

  static Cursor after(List<StoredRecord> page) {
    return Cursor.after(page.get(page.size() - 1));
  }

  /**
   * The write that puts a record where its state belongs.
   *
   * @param span until it is due; for one that is done, until it is forgotten
   */
  static Write write(String revision, TaskRecord record, Duration span) {
    Listing listing =
        switch (record.state) {
          case WAITING, RUNNING -> new Listing(QUEUE, TaskDefinition.keyOf(record.task), span);
          case NEEDS_APPROVAL -> new Listing(PARKED, null, span);
          case DEAD ->
              record.archived
                  ? new Listing(ARCHIVE, Pages.groupOf(record.scope), span)
                  : new Listing(DEAD, TaskDefinition.keyOf(record.task), span);
          case DONE -> null;
        };
    return new Write(revision, StoredJson.write(record), listing, listing == null ? span : null);
  }

  static String newRevision() {
    return UUID.randomUUID().toString();
  }
}
