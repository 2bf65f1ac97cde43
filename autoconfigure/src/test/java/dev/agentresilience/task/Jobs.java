package dev.agentresilience.task;

import dev.agentresilience.AgentTask;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;

/** Tasks that do what the test has set. */
public class Jobs {
  /** The payload of {@code ship}. */
  public record Order(String sku, int count, Set<String> tags) {}

  final List<Order> shipped = new CopyOnWriteArrayList<>();
  private volatile Callable<Object> body = () -> true;

  <T extends Callable<Object>> T body(T next) {
    body = next;
    return next;
  }

  @AgentTask
  public void nightly() throws Exception {
    body.call();
  }

  @AgentTask(name = "ship-order")
  public void ship(Order order) {
    shipped.add(order);
  }
}
