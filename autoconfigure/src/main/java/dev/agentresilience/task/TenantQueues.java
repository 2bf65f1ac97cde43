package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.TaskState;
import dev.agentresilience.store.Content;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.RecordKind.Marker;
import dev.agentresilience.store.RecordList;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import dev.agentresilience.task.definition.TaskDefinition;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Tells workers which tenants have due runs, so that a poll costs nothing for the others.
 *
 * <p>A tenant's runs of one task are a group in the list of runs. The group has a marker, which is
 * due no later than its first run and is removed when it is empty. A run is written before its
 * marker, and {@link #sweep} makes up for a crash between the two.
 */
final class TenantQueues {
  private static final Log log = LogFactory.getLog(TenantQueues.class);
  private static final String LIST = "tenants";
  private static final char SEPARATOR = '_';
  private static final int PAGES_A_SWEEP = 10;

  private final RecordList<TaskRecord> runs;
  private final Records<Marker> markers;
  private volatile Consumer<String> onDue = group -> {};
  private volatile @Nullable Cursor sweptTo;

  TenantQueues(RecordList<TaskRecord> runs) {
    this.runs = runs;
    markers = runs.records().ofKind(RecordKind.ofMarkers("task-tenant"));
  }

  /** Runs with no tenant have the key of their task, as do all that an earlier release stored. */
  static String groupOf(TaskRecord run) {
    String task = TaskDefinition.keyOf(run.task);
    return run.scope == null ? task : task + SEPARATOR + Digests.id(run.scope);
  }

  /** Both halves of a tenant's group are digests of one length. */
  static String taskKeyOf(String tenantsGroup) {
    return tenantsGroup.substring(0, tenantsGroup.length() / 2);
  }

  /** Tells of each tenant's group in which this process has stored a run that is due at once. */
  void onDue(Consumer<String> listener) {
    onDue = listener;
  }

  /** The groups of one task that may have a due run. */
  CompletableFuture<List<Cursor>> due(String taskKey) {
    return markers.list(LIST).inGroup(taskKey).due().allPositions();
  }

  /** To be called after a run has been stored. The future never fails. */
  CompletableFuture<?> stored(TaskRecord run, Duration dueIn) {
    if (run.scope == null || run.state != TaskState.WAITING) {
      return completedFuture(true);
    }
    String group = groupOf(run);
    if (dueIn.compareTo(Duration.ZERO) <= 0) {
      onDue.accept(group);
    }
    return leftToSweep(mark(group, dueIn));
  }

  /** It always leaves a new revision, which defeats a {@link #review} that has missed the run. */
  private CompletableFuture<?> mark(String group, Duration dueIn) {
    return markers
        .putIfAbsent(group, marker(group, dueIn))
        .thenCompose(
            first ->
                first.written()
                    ? completedFuture(first)
                    : markers.untilWritten(first, seen -> renew(first, seen, dueIn)));
  }

  private CompletableFuture<StoreReply<Marker>> renew(
      StoreReply<Marker> first, StoreReply<Marker> seen, Duration dueIn) {
    Duration marked = Duration.ofMillis(seen.exists() ? seen.dueAt() - seen.now() : Long.MAX_VALUE);
    if (marked.compareTo(dueIn) > 0) {
      return markers.replace(seen, marker(seen.id(), dueIn));
    }
    return first.exists() && first.revision().equals(seen.revision())
        ? markers.replace(seen, marker(seen.id(), marked))
        : completedFuture(seen);
  }

  /** Moves a group's marker to its first run, or removes it. The future never fails. */
  CompletableFuture<?> review(String group) {
    return leftToSweep(
        markers
            .get(group)
            .thenCompose(seen -> seen.exists() ? review(seen) : completedFuture(seen)));
  }

  private CompletableFuture<StoreReply<Marker>> review(StoreReply<Marker> seen) {
    return runs.inGroup(seen.id())
        .positions(1)
        .thenCompose(
            first -> {
              if (first.isEmpty()) {
                return markers.delete(seen);
              }
              long dueIn = first.get(0).dueAt() - seen.now();
              return dueIn > 0
                  ? markers.replace(seen, marker(seen.id(), Duration.ofMillis(dueIn)))
                  : completedFuture(seen);
            });
  }

  /** Removes the markers of idle tenants, and makes those that are missing. It blocks. */
  void sweep(int most, boolean anyRunIsDue) {
    Set<String> marked = new HashSet<>();
    markers
        .list(LIST)
        .due()
        .scan(TaskRecords.PAGE)
        .limit(most)
        .forEach(
            marker -> {
              marked.add(marker.id());
              await(review(marker.id()));
            });
    for (int pages = 0; anyRunIsDue && pages < PAGES_A_SWEEP; pages++) {
      List<Stored<TaskRecord>> page = await(runs.due().after(sweptTo).page(TaskRecords.PAGE));
      for (Stored<TaskRecord> stored : page) {
        TaskRecord run = stored.value();
        if (run != null && run.scope != null && marked.add(groupOf(run))) {
          await(mark(groupOf(run), Duration.ZERO));
        }
      }
      if (page.size() < TaskRecords.PAGE) {
        sweptTo = null;
        return;
      }
      sweptTo = runs.after(page).start();
    }
  }

  private static Content<Marker> marker(String group, Duration dueIn) {
    return Content.of(Marker.V1).listed(LIST, taskKeyOf(group), dueIn);
  }

  private static CompletableFuture<?> leftToSweep(CompletableFuture<?> change) {
    return change.exceptionally(
        outage -> {
          log.debug("The marker of a tenant's runs cannot be changed", outage);
          return null;
        });
  }
}
