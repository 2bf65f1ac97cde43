package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.TaskState;
import dev.agentresilience.approval.DecisionListener;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Puts task runs that wait for a person back in the queue. Any process may, with or without the
 * task.
 */
final class ParkedRuns implements DecisionListener {
  private final TaskRecords records;
  private final Consumer<String> wake;

  ParkedRuns(TaskRecords records, Consumer<String> wake) {
    this.records = records;
    this.wake = wake;
  }

  /** A denial wakes the task run too: its call is then rejected, which its code may handle. */
  @Override
  public CompletableFuture<Boolean> decided(String runId, String approvalId, Decision decision) {
    return records
        .at(runId)
        .thenCompose(
            stored -> {
              TaskRecord run = stored.value();
              if (run == null) {
                return completedFuture(!stored.exists());
              }
              if (run.state != TaskState.NEEDS_APPROVAL
                  || !run.awaitedApprovals().contains(approvalId)) {
                // One that is running may have asked just before the decision, and park next.
                return completedFuture(run.state != TaskState.RUNNING);
              }
              List<String> undecided =
                  run.awaitedApprovals().stream().filter(id -> !id.equals(approvalId)).toList();
              if (undecided.isEmpty() || decision == Decision.EXPIRED) {
                return unpark(stored, run, decision == Decision.EXPIRED);
              }
              run.awaitApprovals(undecided);
              return records
                  .save(stored, Duration.ofMillis(stored.dueAt() - stored.now()))
                  .thenApply(StoreReply::written);
            });
  }

  /** For a task run that was never told, as a request remembers only so many. */
  void wakeUnnotified(Stored<TaskRecord> stored) {
    TaskRecord run = stored.value();
    if (run != null) {
      await(unpark(stored, run, false));
    }
  }

  private CompletableFuture<Boolean> unpark(
      Stored<TaskRecord> stored, TaskRecord run, boolean expired) {
    run.unpark(expired);
    return records
        .save(stored, Duration.ZERO)
        .thenApply(StoreReply::written)
        .whenComplete((written, outage) -> wake.accept(run.task));
  }
}
