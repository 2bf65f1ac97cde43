package dev.agentresilience.task.transaction;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Runs actions around the commit of the thread's transaction, each at most once. Spring leaves out
 * a callback whose phase is under way already, so the next phase makes up for it. Needs spring-tx.
 */
public final class CommitCallbacks implements TransactionSynchronization {

  private final Runnable before;
  private final Runnable committed;
  private final Runnable rolledBack;
  private final Set<Object> laterSavepoints = Collections.newSetFromMap(new IdentityHashMap<>());
  private boolean owed = true;
  private boolean prepared;

  private CommitCallbacks(Runnable before, Runnable committed, Runnable rolledBack) {
    this.before = before;
    this.committed = committed;
    this.rolledBack = rolledBack;
  }

  public static boolean isInTransaction() {
    return TransactionSynchronizationManager.isSynchronizationActive()
        && TransactionSynchronizationManager.isActualTransactionActive();
  }

  /**
   * Where the outcome is unknown, neither of the last two runs.
   *
   * @param before runs before a commit, which it can prevent by throwing, and before a rollback
   */
  public static void register(Runnable before, Runnable committed, Runnable rolledBack) {
    TransactionSynchronizationManager.registerSynchronization(
        new CommitCallbacks(before, committed, rolledBack));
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
  public void beforeCommit(boolean readOnly) {
    beforeCompletion();
  }

  @Override
  public void beforeCompletion() {
    if (owed && !prepared) {
      prepared = true;
      before.run();
    }
  }

  @Override
  public void afterCommit() {
    if (owed) {
      owed = false;
      committed.run();
    }
  }

  @Override
  public void afterCompletion(int status) {
    if (status == STATUS_COMMITTED) {
      afterCommit();
    } else if (status == STATUS_ROLLED_BACK && prepared) {
      rolledBack.run();
    }
  }
}
