package dev.agentresilience.approval;

import dev.agentresilience.Approval.State;
import dev.agentresilience.store.Content;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordList;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreReply;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Where requests are in the store: which list each is in, and for how long it is kept. */
final class ApprovalRecords extends Records<ApprovalRecord> {

  /** Due when it expires. */
  private static final String PENDING = "pending";

  /** No longer pending, with runs that have not been told. */
  private static final String AWAITING_NOTIFICATION = "untold";

  /** Every run that may wait for one request can join it at the same moment. */
  static final int MOST_LOST_RACES = 2 * ApprovalRecord.MOST_WAITING;

  private static final int MOST_OF_A_KEY = 16;
  private static final int MOST_OF_A_TASK = 1_000;

  static final Duration KEPT = Duration.ofDays(30);
  private static final Duration NOTIFIED_AGAIN_IN = Duration.ofSeconds(1);

  /** Changes a record that can be read, and says whether it did. It may be asked more than once. */
  @FunctionalInterface
  interface Edit {
    boolean apply(ApprovalRecord record, long now);
  }

  final Denials denials;

  /** Under {@link ApprovalRequest#subject}. */
  final RecentRequests byKey;

  private final RecentRequests byTask;

  ApprovalRecords(RecordStore store) {
    super(store, ApprovalRecord.KIND, MOST_LOST_RACES);
    denials = new Denials(store);
    byKey = new RecentRequests(store, MOST_OF_A_KEY);
    byTask = new RecentRequests(store, MOST_OF_A_TASK);
  }

  /** Comes before a task run's request, so that no crash keeps that from being withdrawn. */
  CompletableFuture<?> noteAsked(@Nullable String task, String binding, Duration validFor) {
    return task == null
        ? CompletableFuture.completedFuture(true)
        : byTask.add(idOfTask(task), new RecentRequests.Entry(binding, null), validFor);
  }

  /** The bindings under which a task run has asked. */
  CompletableFuture<List<String>> askedBy(String task) {
    return byTask
        .get(idOfTask(task))
        .thenApply(
            seen ->
                seen.isUnreadable()
                    ? List.of()
                    : RecentRequests.entriesOf(seen).stream()
                        .map(RecentRequests.Entry::binding)
                        .toList());
  }

  /** It is stored, so it must never change. */
  private static String idOfTask(String task) {
    return Digests.id("task", task);
  }

  /** Makes every write fail that rests on what was seen so far. False if one has come first. */
  CompletableFuture<Boolean> touch(StoreReply<ApprovalRecord> seen) {
    return store(seen, seen.exists() ? seen.requireValue() : ApprovalRecord.placeholder(seen.id()))
        .thenApply(StoreReply::written);
  }

  /** Replaces what a reply has shown, or its absence. */
  CompletableFuture<StoreReply<ApprovalRecord>> store(
      StoreReply<ApprovalRecord> seen, ApprovalRecord record) {
    return replace(seen, contentOf(record, seen.now()));
  }

  /** Keeps a request that is about to be replaced, with whom it has to wake, under its own id. */
  CompletableFuture<?> keepUnderOwnId(ApprovalRecord record, long now) {
    return putIfAbsent(record.id, contentOf(record, now));
  }

  /** The reply is written only if the edit was made. */
  CompletableFuture<StoreReply<ApprovalRecord>> edit(String key, Edit edit) {
    return update(
        key,
        seen -> {
          ApprovalRecord record = seen.value();
          return record != null && edit.apply(record, seen.now())
              ? contentOf(record, seen.now())
              : null;
        });
  }

  /** In order of expiry, so what has expired and is not swept yet lies before now. */
  RecordList<ApprovalRecord> pending() {
    return list(PENDING);
  }

  RecordList<ApprovalRecord> awaitingNotification() {
    return list(AWAITING_NOTIFICATION).due();
  }

  private static Content<ApprovalRecord> contentOf(ApprovalRecord record, long now) {
    Duration left = Duration.ofMillis(Math.max(0, record.expiresAt - now));
    Content<ApprovalRecord> content = Content.of(record).expiringIn(left.plus(KEPT));
    if (record.state == State.PENDING) {
      return content.listed(PENDING, Pages.groupOf(record.scope), left);
    }
    return record.waiting.isEmpty()
        ? content
        : content.listed(AWAITING_NOTIFICATION, null, NOTIFIED_AGAIN_IN);
  }
}
