package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.TaskState;
import dev.agentresilience.store.Content;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import dev.agentresilience.task.definition.TaskDefinition;
import dev.agentresilience.task.transaction.CommitCallbacks;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * Stores new task runs, so that each shares the fate of the caller's transaction. Its methods
 * block.
 *
 * <p>A store that cannot join the transaction gets an announcement of the run before the commit,
 * and the run itself after it. An announcement that is left behind becomes a dead letter.
 */
final class Submissions {

  private static final Log log = LogFactory.getLog(Submissions.class);

  private static final boolean HAS_TRANSACTIONS =
      ClassUtils.isPresent(
          "org.springframework.transaction.support.TransactionSynchronizationManager",
          Submissions.class.getClassLoader());

  private static final String LIST = "committing";

  private final Scheduler.Parts parts;
  private final TaskRecords records;
  private final Records<TaskRecord> announcements;
  private final TaskReporter reporter;
  private final Consumer<String> wake;
  private final Set<String> tasksBeingShown = ConcurrentHashMap.newKeySet();

  Submissions(
      Scheduler.Parts parts, TaskRecords records, TaskReporter reporter, Consumer<String> wake) {
    this.parts = parts;
    this.records = records;
    this.reporter = reporter;
    this.wake = wake;
    announcements = records.ofKind(TaskRecord.ANNOUNCEMENT);
  }

  void submit(TaskRecord run, @Nullable ResolvableType payloadType) {
    if (!HAS_TRANSACTIONS || !CommitCallbacks.isInTransaction()) {
      storeAndWake(run, payloadType);
      return;
    }
    RecordStore joined = parts.storeInCallersTransaction().get();
    if (joined == null) {
      Announcement announcement = new Announcement(run, payloadType);
      CommitCallbacks.register(announcement::make, announcement::confirm, announcement::withdraw);
      return;
    }
    long began = parts.time().nanos();
    if (store(new TaskRecords(joined, true), run, payloadType)) {
      CommitCallbacks.register(() -> {}, () -> markAndWake(run, began), () -> {});
    }
  }

  /** It does not wait, since the caller still holds the connection that the store may need. */
  private void markAndWake(TaskRecord run, long began) {
    records.tenants().stored(run, Duration.ZERO);
    boolean isBehindPolls =
        parts.time().nanos() - began > DuePoll.OVERLAP.toNanos() / 2
            && (run.notBefore == null || run.notBefore.isBefore(parts.time().now()));
    if (isBehindPolls && tasksBeingShown.add(run.task)) {
      showToPolls(run)
          .whenComplete(
              (shown, outage) -> {
                tasksBeingShown.remove(run.task);
                wake.accept(run.task);
              });
    } else {
      wake.accept(run.task);
    }
  }

  /** Makes it due as of now. A poll that finds one run has its workers look at all. */
  private CompletableFuture<?> showToPolls(TaskRecord run) {
    return records.update(
        TaskRecords.idOf(run.address()),
        seen ->
            seen.exists()
                    && seen.requireValue().state == TaskState.WAITING
                    && seen.dueAt() < seen.now()
                ? TaskRecords.contentOf(seen.requireValue(), Duration.ZERO)
                : null);
  }

  private void storeAndWake(TaskRecord run, @Nullable ResolvableType payloadType) {
    if (store(records, run, payloadType)) {
      wake.accept(run.task);
    }
  }

  /** False where the task run is known already. */
  private boolean store(TaskRecords target, TaskRecord run, @Nullable ResolvableType payloadType) {
    StoreReply<TaskRecord> reply = new TaskRunIndex(target, parts.hasTenants()).create(run);
    if (reply.written()) {
      return true;
    }
    TaskRecord known = reply.requireValue();
    if (!TaskDefinition.keyOf(known.task).equals(TaskDefinition.keyOf(run.task))
        || !Objects.equals(known.scope, run.scope)
        || !parts
            .catalog()
            .payloads()
            .areSame(known.storedPayload(), run.storedPayload(), payloadType)) {
      throw new IdempotencyConflictException(
          "The id given to task %s is already known with another task, payload or tenant"
              .formatted(run.task));
    }
    if (known.commitUnknown == null || !known.isDeadLetter()) {
      return false;
    }
    // The commit was only slow, or the application has tried again. Either way it wants the run.
    known.replay();
    if (!await(target.save(reply, target.untilAllowedToStart(known))).written()) {
      return store(target, run, payloadType);
    }
    reporter.leftDeadLetters(known, "submitted after all");
    return true;
  }

  /** Makes dead letters of the announcements that have outlasted a lease. */
  void sweep(int most) {
    announcements.list(LIST).due().scan(TaskRecords.PAGE).limit(most).forEach(this::giveUp);
  }

  private void giveUp(Stored<TaskRecord> announcement) {
    TaskRecord run = announcement.value();
    if (run != null) {
      run.dieOfUnknownCommit(parts.time().now());
      if (new TaskRunIndex(records, parts.hasTenants()).create(run).written()) {
        reporter.commitUnknown(parts.catalog().find(run.task), run);
      }
      await(announcements.delete(announcement));
    }
  }

  /** Each submit has its own, since another transaction may submit the same run and roll back. */
  private final class Announcement {
    private final String id = UUID.randomUUID().toString();
    private final TaskRecord run;
    private final @Nullable ResolvableType payloadType;
    private @Nullable CompletableFuture<StoreReply<TaskRecord>> made;

    Announcement(TaskRecord run, @Nullable ResolvableType payloadType) {
      this.run = run;
      this.payloadType = payloadType;
    }

    void make() {
      made =
          announcements.putIfAbsent(
              id, Content.of(run).listed(LIST, null, parts.settings().lease()));
      await(made);
    }

    void confirm() {
      storeAndWake(run, payloadType);
      withdraw();
    }

    void withdraw() {
      if (made != null) {
        await(
            made.exceptionallyCompose(mayHaveArrived -> announcements.get(id))
                .thenCompose(
                    seen -> seen.exists() ? announcements.delete(seen) : completedFuture(seen))
                .thenApply(StoreReply::written)
                .exceptionally(
                    outage -> {
                      log.debug("The announcement of a run cannot be removed", outage);
                      return false;
                    }));
      }
    }
  }
}
