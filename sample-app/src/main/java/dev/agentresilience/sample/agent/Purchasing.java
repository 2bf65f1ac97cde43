package dev.agentresilience.sample.agent;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approval;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.TransientToolException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.springframework.stereotype.Component;

/** Orders quotes that have been checked: a small one at once, a large one through {@link Buyer}. */
@Component
public class Purchasing {
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(30);
  private static final Duration POLL = Duration.ofMillis(100);

  private final OrderTools orders;
  private final AgentTasks tasks;
  private final Approvals approvals;

  Purchasing(OrderTools orders, AgentTasks tasks, Approvals approvals) {
    this.orders = orders;
    this.tasks = tasks;
    this.approvals = approvals;
  }

  /**
   * For a large quote it throws {@code ApprovalRequiredException} until a person has decided. A
   * task waits for that decision, so the caller need not come back for the order to be placed.
   */
  public Order order(Quote quote) {
    if (quote.large()) {
      tasks.submit("large-order", runOf(quote), quote);
      TaskRun run = awaitEnd(runOf(quote));
      boolean refused =
          run.state() == TaskState.DEAD
              && String.valueOf(run.lastError()).contains(Buyer.NOT_ORDERED);
      if (refused || run.state() == TaskState.CANCELLED) {
        throw new CallRejectedException(RejectionReason.DENIED, Buyer.NOT_ORDERED);
      }
    }
    // After the task, this replays the model's order, or looks it up if its outcome is unknown.
    return orders.placeOrder(quote, "The check found no objection.");
  }

  public Optional<TaskRun> taskFor(Quote quote) {
    return tasks.find(runOf(quote));
  }

  /** Only a caller that wants the task's outcome in its own response has to wait like this. */
  private TaskRun awaitEnd(String id) {
    Instant limit = Instant.now().plus(LONGEST_WAIT);
    while (Instant.now().isBefore(limit) && !Thread.currentThread().isInterrupted()) {
      TaskRun run = tasks.find(id).orElseThrow();
      if (run.state() == TaskState.NEEDS_APPROVAL) {
        throwIfPending(id);
      } else if (run.state() != TaskState.WAITING && run.state() != TaskState.RUNNING) {
        return run;
      }
      LockSupport.parkNanos(POLL.toNanos());
    }
    throw new TransientToolException("The order is still under way.");
  }

  private void throwIfPending(String run) {
    for (Approval request : approvals.pending()) {
      if (run.equals(request.runId())) {
        throw new ApprovalRequiredException("The order waits.", request.id(), request.expiresAt());
      }
    }
  }

  private static String runOf(Quote quote) {
    return "order-" + quote.id();
  }
}
