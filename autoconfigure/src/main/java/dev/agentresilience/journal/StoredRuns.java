package dev.agentresilience.journal;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.RunHistory;
import dev.agentresilience.RunStep.Kind;
import dev.agentresilience.Runs;
import dev.agentresilience.journal.key.TaskRef;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Total;
import dev.agentresilience.store.Visibility;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads histories from the journals. */
final class StoredRuns implements Runs {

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

  private RunHistory historyOf(RunRecord run) {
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
    return new RunHistory(
        run.id(),
        run.scope(),
        steps.values().stream()
            .filter(step -> !step.note)
            .sorted(Journal.OLDEST_FIRST)
            .map(StepRecord::toRunStep)
            .toList(),
        Total.plain(await(journals.totals.apply(run.totalId())).spent()));
  }
}
