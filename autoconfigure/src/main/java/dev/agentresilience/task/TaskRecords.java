package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.TaskState;
import dev.agentresilience.store.Content;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordList;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import dev.agentresilience.task.definition.TaskDefinition;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;

/** Where the store keeps task runs, and in which of its lists. */
final class TaskRecords extends Records<TaskRecord> {

  static final int PAGE = 100;

  private static final String QUEUE = "queue";
  private static final String PARKED = "parked";
  private static final String STOPPING = "stopping";
  private static final String DEAD = "dead";
  private static final String ARCHIVE = "archive";

  private final TenantQueues tenants;
  private final boolean inTransaction;

  TaskRecords(RecordStore store) {
    this(store, false);
  }

  /** In a caller's transaction no tenant is marked, since its other submits would wait for that. */
  TaskRecords(RecordStore store, boolean inTransaction) {
    super(store, TaskRecord.KIND);
    this.inTransaction = inTransaction;
    tenants = new TenantQueues(list(QUEUE));
  }

  TenantQueues tenants() {
    return tenants;
  }

  static String idOf(String address) {
    return Digests.id(address);
  }

  CompletableFuture<StoreReply<TaskRecord>> at(String address) {
    return get(idOf(address));
  }

  CompletableFuture<StoreReply<TaskRecord>> create(TaskRecord record, Duration span) {
    return putIfAbsent(idOf(record.address()), contentOf(record, span))
        .thenCompose(reply -> markTenant(reply, span));
  }

  /** What is left until a waiting run's {@code notBefore}, by the store's clock. It blocks. */
  Duration untilAllowedToStart(TaskRecord run) {
    if (run.notBefore == null || run.state != TaskState.WAITING) {
      return Duration.ZERO;
    }
    Instant now = Instant.ofEpochMilli(await(now()));
    // The store counts in milliseconds, and would round down.
    return run.notBefore.isAfter(now)
        ? Duration.between(now, run.notBefore).plusNanos(999_999)
        : Duration.ZERO;
  }

  /** Stores the edits that have been made to a record's value. */
  CompletableFuture<StoreReply<TaskRecord>> save(Stored<TaskRecord> edited, Duration span) {
    return replace(edited, contentOf(edited.requireValue(), span))
        .thenCompose(reply -> markTenant(reply, span));
  }

  private CompletableFuture<StoreReply<TaskRecord>> markTenant(
      StoreReply<TaskRecord> reply, Duration span) {
    return reply.written() && !inTransaction
        ? tenants.stored(reply.requireValue(), span).thenApply(marked -> reply)
        : CompletableFuture.completedFuture(reply);
  }

  /**
   * Waiting and running, grouped by task and tenant. A running one falls due when its lease runs
   * out.
   */
  RecordList<TaskRecord> due() {
    return list(QUEUE).due();
  }

  /** Those that are not due yet as well. */
  RecordList<TaskRecord> queue() {
    return list(QUEUE);
  }

  /** Those that wait for an approval. */
  RecordList<TaskRecord> parked() {
    return list(PARKED);
  }

  /** Those that are done, cancelled or undone, by when they ended, and grouped by tenant. */
  RecordList<TaskRecord> ended(TaskState state) {
    return list(listOfEnded(state));
  }

  /** It is stored. */
  private static String listOfEnded(TaskState state) {
    return state.name().toLowerCase(Locale.ROOT);
  }

  /** Those that are cancelled and have yet to end, by lease. Each is a group of its own. */
  RecordList<TaskRecord> stopping() {
    return list(STOPPING);
  }

  /** Those that still wait for an approval a little after its request has expired. */
  RecordList<TaskRecord> parkedTooLong() {
    return list(PARKED).due();
  }

  /**
   * By time of death. Grouped by task, so that the many of one task cannot hide another's from the
   * alerts.
   */
  RecordList<TaskRecord> deadLetters() {
    return list(DEAD);
  }

  /** By when they were archived, and grouped by tenant. */
  RecordList<TaskRecord> archive() {
    return list(ARCHIVE);
  }

  /**
   * Puts a record in the list for its state.
   *
   * @param span until it is due; for one that has ended, until it is forgotten
   */
  static Content<TaskRecord> contentOf(TaskRecord record, Duration span) {
    Content<TaskRecord> content = Content.of(record);
    return switch (record.state) {
      case WAITING, RUNNING -> content.listed(QUEUE, TenantQueues.groupOf(record), span);
      case NEEDS_APPROVAL -> content.listed(PARKED, null, span);
      case DEAD ->
          record.archived
              ? content.listed(ARCHIVE, Pages.groupOf(record.scope), span)
              : content.listed(DEAD, TaskDefinition.keyOf(record.task), span);
      case CANCELLED ->
          record.stoppingUnder == null
              ? asEnded(content, record, span)
              : content.listed(STOPPING, idOf(record.address()), span);
      case DONE, UNDONE -> asEnded(content, record, span);
    };
  }

  private static Content<TaskRecord> asEnded(
      Content<TaskRecord> content, TaskRecord record, Duration retention) {
    return content
        .listed(listOfEnded(record.state), Pages.groupOf(record.scope), Duration.ZERO)
        .expiringIn(retention);
  }
}
