package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.Objects.requireNonNull;

import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.Stored;
import dev.agentresilience.task.definition.TaskDefinition;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * The due runs of one task, whose tenants take turns. Each task has its own, so a backlog of one
 * that is waiting for its domain, or that only another process has, delays no other.
 */
final class DueRunQueue {
  private static final Log log = LogFactory.getLog(DueRunQueue.class);

  final TaskDefinition task;

  private final TaskRecords records;
  private final int pageSize;

  /** By stored id, with where each was found. */
  private final Map<String, DueRunPages> taken = new ConcurrentHashMap<>();

  private final Set<String> wokenGroups = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean rewound = new AtomicBoolean();
  private final DueRunPages ofNoTenant;

  /** By group, in the order of their turns. A tenant is here only while it may have due runs. */
  private final Map<String, DueRunPages> rotation = new LinkedHashMap<>();

  DueRunQueue(TaskDefinition task, TaskRecords records, int pageSize) {
    this.task = task;
    this.records = records;
    this.pageSize = pageSize;
    ofNoTenant = pagesOf(task.key());
  }

  private DueRunPages pagesOf(String group) {
    return rotation.computeIfAbsent(
        group, absent -> new DueRunPages(records.due().inGroup(group), taken));
  }

  /** A task run may have joined the end of this group. */
  void wake(String group) {
    wokenGroups.add(group);
  }

  /** Task runs may be anywhere, in any group. */
  void rewind() {
    rewound.set(true);
  }

  /** A task run to try for, which must be released afterwards. One thread at a time may ask. */
  @Nullable Stored<TaskRecord> next() {
    if (task.mustWait() || (runsOneAtATime() && !taken.isEmpty())) {
      return null;
    }
    findGroups();
    // The groups share one page's worth of memory.
    int share = Math.max(1, pageSize / rotation.size());
    for (int left = rotation.size(); left > 0; left--) {
      String group = rotation.keySet().iterator().next();
      DueRunPages pages = requireNonNull(rotation.remove(group));
      rotation.put(group, pages);
      Stored<TaskRecord> run = pages.next(share);
      if (run != null) {
        return run;
      }
      if (pages != ofNoTenant) {
        rotation.remove(group);
        records.tenants().review(group);
      }
    }
    return null;
  }

  private void findGroups() {
    for (Iterator<String> woken = wokenGroups.iterator(); woken.hasNext(); ) {
      String group = woken.next();
      woken.remove();
      pagesOf(group).wake();
    }
    if (rewound.getAndSet(false)) {
      ofNoTenant.rewind();
      try {
        await(records.tenants().due(task.key())).forEach(marker -> pagesOf(marker.id()).rewind());
      } catch (StoreUnavailableException outage) {
        log.debug("The tenants with due runs cannot be listed", outage);
      }
    }
  }

  /** Whether only one of its task runs may be under way. */
  boolean runsOneAtATime() {
    return task.settings().schedule() != null || task.domainIsInTrouble();
  }

  void lostRace(TaskRecord run) {
    taken.getOrDefault(TaskRecords.idOf(run.address()), ofNoTenant).lostRace();
  }

  void release(Stored<TaskRecord> run) {
    taken.remove(run.id());
  }
}
