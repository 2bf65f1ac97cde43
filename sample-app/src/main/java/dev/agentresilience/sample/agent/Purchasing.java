package dev.agentresilience.sample.agent;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.TaskRun;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Orders quotes that have been checked. */
@Component
public class Purchasing {
  private final QuoteTools tools;
  private final AgentTasks tasks;

  Purchasing(QuoteTools tools, AgentTasks tasks) {
    this.tools = tools;
    this.tasks = tasks;
  }

  /**
   * For a large quote it throws {@code ApprovalRequiredException} until a person has decided. A
   * task waits for that decision, so the caller need not come back for the order to be placed.
   */
  public Order order(Quote quote) {
    if (quote.large()) {
      tasks.submit("large-order", runOf(quote), quote);
    }
    return tools.placeOrder(quote);
  }

  /** The same key and arguments as above, so the two share one request and one order. */
  @AgentTask(name = "large-order")
  void orderOnceApproved(Quote quote) {
    tools.placeOrder(quote);
  }

  public Optional<TaskRun> taskFor(Quote quote) {
    return tasks.find(runOf(quote));
  }

  private static String runOf(Quote quote) {
    return "order-" + quote.id();
  }
}
