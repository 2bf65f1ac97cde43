package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.store.BackwardScan;
import dev.agentresilience.store.BackwardScan.Entry;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordList;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.Stored;
import dev.agentresilience.task.definition.TaskDefinition;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the task runs of all tenants, for an operator. Its methods block. */
public final class TaskSearch {
  /** The error of a run that a denial has ended directly, in every release. */
  private static final Pattern DENIAL =
      Pattern.compile(
          "dev\\.agentresilience\\.[\\w.]*(CallRejected|DeniedWithNote)Exception: .*a person (has )?denied it");

  /**
   * A task run, with what only an operator needs of it.
   *
   * @param denied whether it is dead because a person has denied a call
   * @param approvals the requests that it waits for
   * @param pausedDomains those that its last attempt met
   */
  public record Found(
      TaskRun run, boolean denied, List<String> approvals, List<String> pausedDomains) {
    static Found of(Stored<TaskRecord> stored) {
      TaskRecord record = stored.requireValue();
      return new Found(
          StoredTaskRun.of(stored),
          record.state == TaskState.DEAD && isDenied(record),
          record.state == TaskState.NEEDS_APPROVAL ? record.awaitedApprovals() : List.of(),
          requireNonNullElse(record.pausedDomains, List.of()));
    }
  }

  private final TaskRecords records;
  private final TaskRunIndex index;

  TaskSearch(TaskRecords records, TaskRunIndex index) {
    this.records = records;
    this.index = index;
  }

  private static boolean isDenied(TaskRecord run) {
    String error = run.lastError();
    return run.refusedAfterDenial != null || (error != null && DENIAL.matcher(error).find());
  }

  /** The run of exactly this tenant, or of none. */
  public Optional<Found> find(@Nullable String scope, String id) {
    return Optional.ofNullable(index.find(scope, id)).map(Found::of);
  }

  /** The runs of all tenants that have this id. */
  public List<Found> withId(String id, int limit) {
    return index
        .findAll(id)
        .filter(run -> !run.isUnreadable())
        .limit(limit)
        .map(Found::of)
        .toList();
  }

  /** The run that an effect's record names as its holder. */
  public Optional<Found> holder(String storedId) {
    Stored<TaskRecord> stored = await(records.get(storedId));
    return stored.value() == null ? Optional.empty() : Optional.of(Found.of(stored));
  }

  /**
   * A scan of each list that can hold such runs. The caller filters them, since a list has only one
   * group.
   *
   * @param task null for all, as is the tenant
   */
  public List<Iterator<Entry<Found>>> scans(
      Set<TaskState> states,
      @Nullable String task,
      @Nullable String scope,
      Cursor end,
      int pageSize) {
    return states.stream()
        .flatMap(state -> listsOf(state, task, Pages.groupOf(scope)))
        .distinct()
        .<Iterator<Entry<Found>>>map(
            list -> new BackwardScan<>(list, end, pageSize, TaskSearch::entryOf))
        .toList();
  }

  private Stream<RecordList<TaskRecord>> listsOf(
      TaskState state, @Nullable String task, @Nullable String tenantGroup) {
    return switch (state) {
      case WAITING, RUNNING -> Stream.of(records.queue());
      case NEEDS_APPROVAL -> Stream.of(records.parked());
      case DEAD ->
          Stream.of(
              records.deadLetters().inGroup(task == null ? null : TaskDefinition.keyOf(task)),
              records.archive().inGroup(tenantGroup));
      case CANCELLED -> Stream.of(records.stopping(), records.ended(state).inGroup(tenantGroup));
      case DONE, UNDONE -> Stream.of(records.ended(state).inGroup(tenantGroup));
    };
  }

  private static Entry<Found> entryOf(Stored<TaskRecord> stored) {
    return new Entry<>(
        stored.position(), stored.requireKey().isUnreadable() ? null : Found.of(stored));
  }
}
