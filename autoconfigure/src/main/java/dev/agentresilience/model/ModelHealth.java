package dev.agentresilience.model;

import dev.agentresilience.AlertCause;
import dev.agentresilience.alert.Alerts;

/** Holds an alert for a model of a chain from a fault of its own until it answers again. */
final class ModelHealth {
  private final Alerts alerts;
  private final String subject;
  private volatile int faultsInARow;

  ModelHealth(Alerts alerts, ChatSettings.Entry entry) {
    this.alerts = alerts;
    subject = entry.name();
  }

  synchronized void refused(ModelFaults.Fault fault, String cause) {
    faultsInARow = Math.max(faultsInARow, faultsInARow + 1);
    alerts.hold(AlertCause.MODEL_UNUSABLE, subject, faultsInARow, fault.words + ": " + cause + ".");
  }

  void answered() {
    if (faultsInARow > 0) {
      recover();
    }
  }

  private synchronized void recover() {
    faultsInARow = 0;
    alerts.release(AlertCause.MODEL_UNUSABLE, subject);
  }
}
