package dev.agentresilience.journal;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.RunHistory;
import dev.agentresilience.RunStep;
import dev.agentresilience.RunStep.Kind;
import dev.agentresilience.Runs;
import dev.agentresilience.journal.key.TaskRef;
import dev.agentresilience.store.BackwardScan;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Total;
import dev.agentresilience.store.Visibility;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads histories from the journals. */
public final class StoredRuns implements Runs {
  /**
   * A step, with what only an operator needs of it.
   *
   * @param requests for its approval, oldest first
   */
  public record Step(RunStep step, List<String> requests, @Nullable String cause) {}

  /** What a run has recorded, oldest first. */
  public record Recorded(List<Step> steps, BigDecimal cost) {}

  /** A run that is no task's. */
  public record Opened(String id, @Nullable String scope, Instant startedAt) {}

  private final Journals journals;
  private final Visibility visibility;

  StoredRuns(Journals journals, Visibility visibility) {
    this.journals = journals;
    this.visibility = visibility;
  }

  @Override
  public Optional<RunHistory> find(String id) {
    String tenant = visibility.scope();
    StoreReply<RunRecord> own = await(journals.runs.get(RunRecord.keyOf(tenant, id)));
    if (isKept(own, own.now())) {
      return Optional.of(historyOf(own.requireValue()));
    }
    if (tenant != null) {
      return Optional.empty();
    }
    List<Stored<RunRecord>> others =
        journals
            .runs
            .list(RunRecord.LIST)
            .inGroup(Digests.id(id))
            .scan(10)
            .filter(other -> isKept(other, own.now()))
            .limit(2)
            .toList();
    if (others.size() > 1) {
      throw new IllegalStateException(
          "Several tenants have a run with that id. Make this call as the tenant whose run you mean.");
    }
    return others.stream().findFirst().map(other -> historyOf(other.requireValue()));
  }

  /** A run is gone when its retention ends, however long its removal takes. */
  private boolean isKept(Stored<RunRecord> stored, long now) {
    if (!stored.exists() || stored.requireValue().state() == RunRecord.State.REMOVING) {
      return false;
    }
    TaskRef task = stored.requireValue().task();
    return task == null
        ? stored.dueAt() > now
        : await(journals.cleaner.tasks.statusOf(task)) != TaskLookup.Status.GONE;
  }

  /** For an operator: the run of exactly this tenant, or of none. */
  public Optional<Recorded> recorded(@Nullable String scope, String id) {
    StoreReply<RunRecord> run = await(journals.runs.get(RunRecord.keyOf(scope, id)));
    return isKept(run, run.now()) ? Optional.of(recordedOf(run.requireValue())) : Optional.empty();
  }

  /** For an operator: the run of exactly this tenant, or of none, if it is no task's. */
  public Optional<Opened> opened(@Nullable String scope, String id) {
    StoreReply<RunRecord> run = await(journals.runs.get(RunRecord.keyOf(scope, id)));
    return Optional.ofNullable(openedOf(run, run.now()));
  }

  /** For an operator: the runs of all tenants that have this id and are no task's. */
  public List<Opened> openedWithId(String id, int limit) {
    long now = await(journals.runs.now());
    return await(journals.runs.list(RunRecord.LIST).inGroup(Digests.id(id)).page(limit)).stream()
        .flatMap(run -> Stream.ofNullable(openedOf(run, now)))
        .toList();
  }

  /**
   * For an operator: the runs that are no task's. They are listed by the end of their retention,
   * which is taken off so that a position is when the run was last opened.
   */
  public Iterator<BackwardScan.Entry<Opened>> scanOpened(Cursor end, int pageSize) {
    long retention = journals.limits.retention().toMillis();
    long now = await(journals.runs.now());
    return new BackwardScan<>(
        journals.runs.list(RunRecord.LIST),
        new Cursor(Math.min(end.dueAt() + retention, BackwardScan.END.dueAt()), end.id()),
        pageSize,
        run ->
            new BackwardScan.Entry<>(
                new Cursor(run.dueAt() - retention, run.id()), openedOf(run, now)));
  }

  private @Nullable Opened openedOf(Stored<RunRecord> stored, long now) {
    RunRecord run = stored.requireKey().value();
    return run == null || run.task() != null || !isKept(stored, now)
        ? null
        : new Opened(run.id(), run.scope(), Instant.ofEpochMilli(stored.createdAt()));
  }

  private RunHistory historyOf(RunRecord run) {
    Recorded recorded = recordedOf(run);
    return new RunHistory(
        run.id(), run.scope(), recorded.steps().stream().map(Step::step).toList(), recorded.cost());
  }

  private Recorded recordedOf(RunRecord run) {
    Map<String, StepRecord> steps = new HashMap<>();
    await(
        journals.steps.forEach(
            run.group(),
            stored -> {
              StepRecord step = stored.requireValue();
              return completedFuture(steps.put(stored.id(), step.withoutContent(step.outcome)));
            }));
    // A model's call of a tool with an effect is recorded as both, and is one thing to a reader.
    for (StepRecord step : List.copyOf(steps.values())) {
      if (!step.path.isEmpty()) {
        steps.computeIfPresent(
            step.path.get(step.path.size() - 1).step(),
            (key, around) ->
                around.kind == Kind.TOOL && around.name.equals(step.name) ? null : around);
      }
    }
    return new Recorded(
        steps.values().stream()
            .filter(step -> !step.note)
            .sorted(Journal.OLDEST_FIRST)
            .map(step -> new Step(step.toRunStep(), step.requests, step.cause))
            .toList(),
        Total.plain(await(journals.totals.apply(run.totalId())).spent()));
  }
}
