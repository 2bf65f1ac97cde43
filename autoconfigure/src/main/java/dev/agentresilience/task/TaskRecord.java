package dev.agentresilience.task;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.agentresilience.TaskRun.Diagnosis;
import dev.agentresilience.TaskRun.FailedAttempt;
import dev.agentresilience.TaskState;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.Versioned;
import dev.agentresilience.task.definition.TaskBody;
import dev.agentresilience.value.StoredValue;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** A task run as it is stored. Its due time, which is also its lease, is the listing's. */
@JsonAutoDetect(
    fieldVisibility = JsonAutoDetect.Visibility.ANY,
    isGetterVisibility = JsonAutoDetect.Visibility.NONE)
@JsonInclude(JsonInclude.Include.NON_NULL)
final class TaskRecord implements Versioned {
  private static final int VERSION = 1;

  /**
   * Of a task run that a process which knows only version 1 would get wrong, and so must leave
   * alone.
   */
  private static final int SECOND_VERSION = 2;

  static final RecordKind<TaskRecord> KIND =
      RecordKind.of("task", TaskRecord.class, SECOND_VERSION);

  /** A run whose transaction is about to commit; see {@link Submissions}. */
  static final RecordKind<TaskRecord> ANNOUNCEMENT =
      RecordKind.of("task-submit", TaskRecord.class, SECOND_VERSION);

  private static final int MAX_ID = 1_024;
  private static final int MAX_FAILURES = 100;
  private static final int MAX_ERROR = 1_000;

  int v;
  String id = "";
  String task = "";
  @Nullable String scope;

  /** What it is stored under, where that is not its id; see {@link TaskRunIndex}. */
  private @Nullable String address;

  /** Plain JSON, for commands and people. */
  @Nullable String payload;

  /**
   * What a method needs beside that JSON to get the payload as it was; null where it needs nothing.
   */
  private @Nullable Map<String, List<Integer>> payloadTags;

  TaskState state = TaskState.WAITING;
  boolean archived;
  int attempts;

  /** Of the latest attempt. */
  @Nullable Instant startedAt;

  List<FailedAttempt> failures = new ArrayList<>();
  @Nullable String output;

  /** The paused domains that its last attempt met, by their canonical names. */
  @Nullable List<String> pausedDomains;

  /** The request that it waits for. */
  @Nullable String approval;

  /** The requests that it waits for besides, which were made with that one. */
  @Nullable List<String> moreApprovals;

  /** Whether that request has expired, which a process that has the task has yet to count. */
  @Nullable Boolean approvalExpired;

  @Nullable Diagnosis modelsGuess;

  /** Set where its latest attempt has given up with a refusal, after a person's denial. */
  @Nullable Boolean refusedAfterDenial;

  /**
   * Whether every attempt has stored its uses of effects. A process that stores none does not know
   * this field either, and so drops it.
   */
  @Nullable Boolean effectsListed;

  /** How often it has been replayed as a dead letter. */
  @Nullable Integer replays;

  @Nullable Instant notBefore;

  /** Set on a dead letter that has never started, as its transaction may have rolled back. */
  @Nullable Boolean commitUnknown;

  @Nullable String cancelledBy;

  /** From the request for an undo on. While it is set, an attempt undoes and invokes no body. */
  @Nullable String undoneBy;

  /** How it had ended before that request. */
  private @Nullable TaskState undoneFrom;

  /**
   * Set until a cancelled run has ended: the revision that the cancellation replaced, by which a
   * worker knows that the lease is still its own. Empty where it had no worker.
   */
  @Nullable String stoppingUnder;

  /** What the method returned, as plain JSON, with tags as for the payload. */
  private @Nullable String result;

  private @Nullable Map<String, List<Integer>> resultTags;

  /** Why there is no result although the method returned one. */
  @Nullable String resultLost;

  /**
   * Whether the attempt under way is not the first, counting those that parked or were deferred.
   */
  @JsonIgnore boolean startedBefore;

  private TaskRecord() {}

  static TaskRecord of(
      String task, String id, @Nullable String scope, @Nullable StoredValue payload) {
    TaskRecord record = new TaskRecord();
    record.v = VERSION;
    record.task = task;
    record.id = id;
    record.scope = scope;
    record.payload = payload == null ? null : payload.json();
    if (payload != null && !payload.tags().isEmpty()) {
      record.payloadTags = payload.tags();
      record.v = SECOND_VERSION;
    }
    return record;
  }

  @Nullable StoredValue storedPayload() {
    return payload == null
        ? null
        : new StoredValue(payload, Objects.requireNonNullElse(payloadTags, Map.of()));
  }

  @Nullable StoredValue storedResult() {
    return result == null
        ? null
        : new StoredValue(result, Objects.requireNonNullElse(resultTags, Map.of()));
  }

  void keepResult(StoredValue stored) {
    result = stored.json();
    resultTags = stored.tags().isEmpty() ? null : stored.tags();
  }

  void loseResult(String why) {
    result = null;
    resultTags = null;
    resultLost = why.substring(0, Math.min(why.length(), MAX_ERROR));
  }

  /** The body may leave its output in this record. */
  TaskBody.Input asInput() {
    return new TaskBody.Input(
        task,
        id,
        scope,
        attempts,
        storedPayload(),
        Boolean.TRUE.equals(effectsListed),
        tail -> output = tail);
  }

  static boolean isId(String text) {
    return StringUtils.hasText(text)
        && text.length() <= MAX_ID
        && text.chars().noneMatch(Character::isISOControl);
  }

  @Override
  public int v() {
    return v;
  }

  @Override
  public boolean hasRequiredFields() {
    return Stream.of(id, task, state, failures).allMatch(Objects::nonNull);
  }

  /** Unique among all task runs, as an id is only among those of one tenant. */
  String address() {
    return address == null ? id : address;
  }

  void moveTo(String next) {
    address = next.equals(id) ? null : next;
    if (address != null) {
      v = SECOND_VERSION;
    }
  }

  /** What tells it from other runs in a log or an alert. */
  String label() {
    return labelOf(id, scope);
  }

  static String labelOf(String id, @Nullable String scope) {
    return scope == null ? id : id + " (tenant " + scope.replaceAll("\\p{Cntrl}", " ") + ")";
  }

  void start(Instant now) {
    state = TaskState.RUNNING;
    attempts++;
    startedBefore = startedAt != null;
    if (!startedBefore) {
      effectsListed = true;
    }
    startedAt = now;
    refusedAfterDenial = null;
    approvalExpired = null;
  }

  void park(List<String> approvalIds) {
    withdraw(TaskState.NEEDS_APPROVAL);
    awaitApprovals(approvalIds);
  }

  void awaitApprovals(List<String> ids) {
    approval = ids.get(0);
    moreApprovals = ids.size() == 1 ? null : List.copyOf(ids.subList(1, ids.size()));
  }

  List<String> awaitedApprovals() {
    return Stream.concat(
            Stream.ofNullable(approval), Stream.ofNullable(moreApprovals).flatMap(List::stream))
        .toList();
  }

  void unpark(boolean expired) {
    state = TaskState.WAITING;
    approval = null;
    moreApprovals = null;
    approvalExpired = expired ? Boolean.TRUE : null;
  }

  /** Ends an attempt that does not count. */
  void withdraw(TaskState next) {
    state = next;
    attempts--;
  }

  void fail(String error, Instant now, TaskState next) {
    if (failures.size() >= MAX_FAILURES) {
      // The first one stays: it often has the cause, and the time to recovery counts from it.
      failures.remove(1);
    }
    failures.add(
        new FailedAttempt(
            attempts,
            startedAt == null ? now : startedAt,
            now,
            error.substring(0, Math.min(error.length(), MAX_ERROR))));
    state = next;
  }

  /** Of a dead letter whose undo has stopped, it is the undo that starts again. */
  void replay() {
    if (state == TaskState.UNDONE) {
      forgetUndo();
    }
    state = TaskState.WAITING;
    attempts = 0;
    replays = replays == null ? 1 : replays + 1;
    commitUnknown = null;
    modelsGuess = null;
  }

  void cancel(String by, String replacedRevision) {
    v = SECOND_VERSION;
    state = TaskState.CANCELLED;
    archived = false;
    cancelledBy = by;
    forgetUndo();
    stoppingUnder = replacedRevision;
  }

  /** A cancelled run that has yet to end keeps its state until then. */
  void requestUndo(String by) {
    v = SECOND_VERSION;
    undoneBy = by;
    undoneFrom = Objects.requireNonNullElse(undoneFrom, state);
    if (stoppingUnder == null) {
      queueUndo();
    }
  }

  void queueUndo() {
    state = TaskState.WAITING;
    attempts = 0;
    notBefore = null;
    approval = null;
    approvalExpired = null;
    pausedDomains = null;
    commitUnknown = null;
    modelsGuess = null;
    result = null;
    resultTags = null;
    resultLost = null;
  }

  private void forgetUndo() {
    undoneBy = null;
    undoneFrom = null;
  }

  /** Only a dead letter has kept all that a replay needs to repeat no effect. */
  boolean isUndoneDeadLetter() {
    return state == TaskState.UNDONE && undoneFrom == TaskState.DEAD;
  }

  void dieOfUnknownCommit(Instant now) {
    commitUnknown = true;
    fail(
        "It was submitted in a transaction, and its process crashed or lost the store around the commit. Replay it if that transaction committed, and discard it otherwise.",
        now,
        TaskState.DEAD);
  }

  /** Whether a worker may be in its body, as long as the lease lasts. */
  boolean mayHaveWorker() {
    return state == TaskState.RUNNING || stoppingUnder != null;
  }

  @Nullable String lastError() {
    return failures.isEmpty() ? null : failures.get(failures.size() - 1).error();
  }

  boolean isFinished() {
    return state == TaskState.DONE
        || state == TaskState.DEAD
        || state == TaskState.UNDONE
        || (state == TaskState.CANCELLED && stoppingUnder == null);
  }

  boolean isDeadLetter() {
    return state == TaskState.DEAD && !archived;
  }
}
