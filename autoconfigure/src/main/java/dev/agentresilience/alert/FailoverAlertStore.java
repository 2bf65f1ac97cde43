package dev.agentresilience.alert;

import dev.agentresilience.AlertCause;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.time.Timekeeper;
import java.util.List;
import java.util.stream.Stream;

/** Keeps alerts in the shared store, and in memory for as long as that is unreachable. */
final class FailoverAlertStore {
  final AlertStore shared;
  private final Timekeeper time;
  volatile AlertStore local;

  private boolean reachable = true;

  FailoverAlertStore(RecordStore store, Timekeeper time) {
    this.time = time;
    shared = new AlertStore(store, time);
    local = new AlertStore(new MemoryRecordStore(time), time);
  }

  /** Reads the store, and moves to it what memory has kept. Returns whether it answered. */
  boolean refresh() {
    local.refresh();
    try {
      shared.refresh();
      reachable = true;
      for (AlertRecord kept : local.records()) {
        AlertSubject subject = kept.alertSubject();
        if (kept.cause != AlertCause.STORE_UNREACHABLE) {
          local.moveTo(
              subject,
              latest -> shared.update(subject, (stored, now) -> stored.mergeFrom(latest, now)));
        }
      }
    } catch (StoreUnavailableException unreachable) {
      reachable = false;
    }
    return reachable;
  }

  void update(AlertSubject subject, AlertStore.Change change) {
    if (reachable
        && subject.cause() != AlertCause.STORE_UNREACHABLE
        && local.find(subject) == null) {
      try {
        shared.update(subject, change);
        return;
      } catch (StoreUnavailableException unreachable) {
        reachable = false;
      }
    }
    AlertRecord lastSeen = local.find(subject) == null ? shared.find(subject) : null;
    local.update(
        subject,
        (record, now) -> {
          if (lastSeen != null && lastSeen.open) {
            record.continueFrom(lastSeen);
          }
          change.apply(record, now);
        });
  }

  void forget() {
    shared.forget();
    local = new AlertStore(new MemoryRecordStore(time), time);
    reachable = true;
  }

  /** Lets time pass for every alert that can be written. */
  void age() {
    try {
      for (AlertStore each : usable()) {
        each.records().forEach(record -> each.update(record.alertSubject(), AlertRecord::age));
      }
    } catch (StoreUnavailableException unreachable) {
      reachable = false;
    }
  }

  /** Whether the trouble was going on when last seen. It never waits. */
  boolean isRaised(AlertSubject subject) {
    return records().anyMatch(record -> record.count > 0 && record.alertSubject().equals(subject));
  }

  /** The stores that can be written to now. */
  List<AlertStore> usable() {
    return reachable ? List.of(local, shared) : List.of(local);
  }

  /** Everything that is known, without waiting. */
  Stream<AlertRecord> records() {
    return Stream.concat(local.records().stream(), shared.records().stream());
  }
}
