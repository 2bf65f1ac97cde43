package dev.agentresilience.task;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.alert.Backlog;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The dead letters as the alerts see them. */
final class DeadLetterBacklog implements Backlog {
  private static final int MOST = 1_000;
  private static final int MOST_OF_A_HIDDEN_TASK = 10;

  private final TaskRecords records;
  private final TaskCatalog catalog;

  DeadLetterBacklog(TaskRecords records, TaskCatalog catalog) {
    this.records = records;
    this.catalog = catalog;
  }

  @Override
  public Snapshot read() {
    List<Item> items = new ArrayList<>(oldest(null, MOST));
    if (items.size() < MOST) {
      return new Snapshot(items, true);
    }
    Set<String> seen = items.stream().map(Item::subject).collect(Collectors.toSet());
    for (Task task : catalog.tasks()) {
      if (!seen.contains(task.name)) {
        items.addAll(oldest(task.key, MOST_OF_A_HIDDEN_TASK));
      }
    }
    return new Snapshot(items, false);
  }

  private List<Item> oldest(@Nullable String taskKey, int most) {
    return records
        .scan(TaskRecords.DEAD, taskKey, null, Math.min(most, TaskRecords.PAGE))
        .flatMap(StoredRun::ifReadable)
        .limit(most)
        .map(
            run ->
                new Item(
                    nameOf(run.task()),
                    TaskRecord.labelOf(run.id(), run.scope()),
                    String.valueOf(run.lastError()),
                    requireNonNull(run.since())))
        .toList();
  }

  /** A process that lacks the task stores its name as the caller spelt it. */
  private String nameOf(String stored) {
    Task task = catalog.find(stored);
    return task == null ? stored : task.name;
  }
}
