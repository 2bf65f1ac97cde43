package dev.agentresilience.task;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Holds an action back until the thread's transaction has committed. Needs spring-tx. */
final class AfterCommit implements TransactionSynchronization {
  private final Runnable action;
  private final Set<Object> laterSavepoints = Collections.newSetFromMap(new IdentityHashMap<>());
  private boolean owed = true;

  private AfterCommit(Runnable action) {
    this.action = action;
  }

  /** With no transaction it runs at once. */
  static void run(Runnable action) {
    if (TransactionSynchronizationManager.isSynchronizationActive()
        && TransactionSynchronizationManager.isActualTransactionActive()) {
      TransactionSynchronizationManager.registerSynchronization(new AfterCommit(action));
    } else {
      action.run();
    }
  }

  @Override
  public void savepoint(Object savepoint) {
    laterSavepoints.add(savepoint);
  }

  @Override
  public void savepointRollback(Object savepoint) {
    owed &= laterSavepoints.contains(savepoint);
  }

  @Override
  public void afterCommit() {
    if (owed) {
      owed = false;
      action.run();
    }
  }

  /** Spring leaves out {@link #afterCommit} when it is under way already, or another one threw. */
  @Override
  public void afterCompletion(int status) {
    if (status == STATUS_COMMITTED) {
      afterCommit();
    }
  }
}
