package dev.agentresilience.alert;

import dev.agentresilience.AlertCause;
import dev.agentresilience.store.MemoryRecordStore;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.time.Timekeeper;
import java.util.List;
import java.util.stream.Stream;

/** Keeps alerts in the fleet's store, and in memory for as long as that is unreachable. */
final class Books {
  final AlertBook shared;
  final AlertBook local;

  private boolean reachable = true;

  Books(RecordStore store, Timekeeper time) {
    shared = new AlertBook(store, time);
    local = new AlertBook(new MemoryRecordStore(time), time);
  }

  /** Reads the store, and moves to it what memory has kept. Returns whether it answered. */
  boolean refresh() {
    local.refresh();
    try {
      shared.refresh();
      reachable = true;
      for (AlertRecord kept : local.records()) {
        Topic topic = kept.topic();
        if (kept.cause != AlertCause.STORE_UNREACHABLE) {
          local.handOver(
              topic, latest -> shared.update(topic, (stored, now) -> stored.absorb(latest, now)));
        }
      }
    } catch (StoreUnavailableException unreachable) {
      reachable = false;
    }
    return reachable;
  }

  void update(Topic topic, AlertBook.Change change) {
    if (reachable && topic.cause() != AlertCause.STORE_UNREACHABLE && local.find(topic) == null) {
      try {
        shared.update(topic, change);
        return;
      } catch (StoreUnavailableException unreachable) {
        reachable = false;
      }
    }
    AlertRecord lastSeen = local.find(topic) == null ? shared.find(topic) : null;
    local.update(
        topic,
        (record, now) -> {
          if (lastSeen != null && lastSeen.open) {
            record.continueFrom(lastSeen);
          }
          change.apply(record, now);
        });
  }

  /** Lets time pass for every alert that can be written. */
  void age() {
    try {
      for (AlertBook book : usable()) {
        book.records().forEach(record -> book.update(record.topic(), AlertRecord::age));
      }
    } catch (StoreUnavailableException unreachable) {
      reachable = false;
    }
  }

  /** Whether the trouble was going on when last seen. It never waits. */
  boolean isRaised(Topic topic) {
    return records().anyMatch(record -> record.count > 0 && record.topic().equals(topic));
  }

  /** The books that can be written to now. */
  List<AlertBook> usable() {
    return reachable ? List.of(local, shared) : List.of(local);
  }

  /** Everything that is known, without waiting. */
  Stream<AlertRecord> records() {
    return Stream.concat(local.records().stream(), shared.records().stream());
  }
}
