package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.store.RecordList;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.Stored;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** The due runs of one group, a page at a time. */
final class DueRunPages {
  private static final Log log = LogFactory.getLog(DueRunPages.class);

  /** After this many lost races a page is taken to be stale. */
  private static final int MAX_LOSSES = 4;

  private final RecordList<TaskRecord> list;
  private final Map<String, DueRunPages> taken;
  private final AtomicBoolean woken = new AtomicBoolean();
  private final AtomicBoolean rewound = new AtomicBoolean();
  private final AtomicInteger losses = new AtomicInteger();

  /** The next candidate is the last. */
  private final List<Stored<TaskRecord>> page = new ArrayList<>();

  /** What follows the last page, or null where that was the end of the list. */
  private @Nullable RecordList<TaskRecord> rest;

  private boolean shuffled;

  DueRunPages(RecordList<TaskRecord> list, Map<String, DueRunPages> taken) {
    this.list = list;
    this.taken = taken;
  }

  /** A task run may have joined the end of the list. */
  void wake() {
    woken.set(true);
  }

  /** Task runs may be anywhere in the list, also where it has already been. */
  void rewind() {
    rewound.set(true);
    wake();
  }

  /** A task run that it has added to those taken. One thread at a time may ask. */
  @Nullable Stored<TaskRecord> next(int pageSize) {
    reorderAfterLostRaces();
    while (!page.isEmpty() || refill(pageSize)) {
      Stored<TaskRecord> candidate = page.remove(page.size() - 1);
      if (taken.putIfAbsent(candidate.id(), this) == null) {
        return candidate;
      }
    }
    return null;
  }

  /** All processes read the same page, and would race for each task run if they kept its order. */
  private void reorderAfterLostRaces() {
    int lost = losses.get();
    if (lost >= MAX_LOSSES) {
      page.clear();
      wake();
      losses.set(0);
    } else if (lost > 0 && !shuffled) {
      Collections.shuffle(page);
      shuffled = true;
    }
  }

  private boolean refill(int pageSize) {
    if (rewound.getAndSet(false)) {
      rest = null;
    }
    while (page.isEmpty() && (rest != null || woken.getAndSet(false))) {
      try {
        List<Stored<TaskRecord>> due = await((rest == null ? list : rest).page(pageSize));
        rest = due.size() < pageSize ? null : list.after(due);
        due.stream().filter(run -> !taken.containsKey(run.id())).forEach(page::add);
      } catch (StoreUnavailableException outage) {
        log.debug("Due runs cannot be listed", outage);
        rest = null;
        return false;
      }
    }
    Collections.reverse(page);
    shuffled = false;
    losses.set(0);
    return !page.isEmpty();
  }

  void lostRace() {
    losses.incrementAndGet();
  }
}
