package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.alert.Backlog;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Summaries;
import dev.agentresilience.task.definition.TaskCatalog;
import dev.agentresilience.task.definition.TaskDefinition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The dead letters as the alerts see them. Each task's are counted from its own list, and only the
 * newest is read, since an alert quotes no other.
 */
final class DeadLetterBacklog implements Backlog {
  private final TaskRecords records;
  private final TaskCatalog catalog;
  private final Summaries<TaskRecord, Item> summaries;

  DeadLetterBacklog(TaskRecords records, TaskCatalog catalog) {
    this.records = records;
    this.catalog = catalog;
    summaries = new Summaries<TaskRecord, Item>(records, this::summarise);
  }

  @Override
  public Snapshot read() {
    Set<Cursor> ofOtherTasks = new LinkedHashSet<>(oldest(null));
    boolean complete = ofOtherTasks.size() < Pages.MOST;
    List<Item> items = new ArrayList<>();
    List<Cursor> toRead = new ArrayList<>();
    for (TaskDefinition task : catalog.tasks()) {
      List<Cursor> dead = complete && ofOtherTasks.isEmpty() ? List.of() : oldest(task.key());
      dead.forEach(ofOtherTasks::remove);
      if (!dead.isEmpty()) {
        for (Cursor older : dead.subList(0, dead.size() - 1)) {
          items.add(new Item(task.name(), older.id(), "", Instant.ofEpochMilli(older.dueAt())));
        }
        toRead.add(dead.get(dead.size() - 1));
      }
    }
    // Only its record says which task it is, where this process lacks that task.
    toRead.addAll(ofOtherTasks);
    items.addAll(summaries.at(toRead));
    return new Snapshot(items, complete);
  }

  private List<Cursor> oldest(@Nullable String taskKey) {
    return await(records.deadLetters().inGroup(taskKey).positions(Pages.MOST));
  }

  private @Nullable Item summarise(Stored<TaskRecord> stored) {
    TaskRecord run = stored.value();
    return run == null
        ? null
        : new Item(
            nameOf(run.task),
            TaskRecord.labelOf(run.id, run.scope),
            String.valueOf(run.lastError()),
            Instant.ofEpochMilli(stored.dueAt()));
  }

  /** A process that lacks the task stores its name as the caller spelt it. */
  private String nameOf(String stored) {
    TaskDefinition task = catalog.find(stored);
    return task == null ? stored : task.name();
  }
}
