package dev.agentresilience.sample.agent;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

/** Ordering. It is a bean of its own, so that a model that only checks is not offered it. */
@Component
public class OrderTools {
  private final RestClient orders;

  OrderTools(RestClient.Builder http, ServiceUrls urls) {
    orders = http.baseUrl(urls.orders()).build();
  }

  /** The reason is free text, so a repeat in other words is still the same order. */
  @Tool(description = "Orders a quote. The reason is one sentence for the person who approves it")
  @AgentTool(
      domain = "orders",
      effect = Effect.ONCE,
      key = "#quote.id",
      ignoreArguments = "reason",
      reconcile = "findOrder",
      approveWhen = "#quote.large()")
  public Order placeOrder(Quote quote, String reason) {
    return orders.post().uri("/orders").body(quote).retrieve().requiredBody(Order.class);
  }

  Reconciliation<Order> findOrder(Quote quote, String reason) {
    Order[] found = ordersFor(quote);
    return found.length == 0 ? Reconciliation.notApplied() : Reconciliation.applied(found[0]);
  }

  @AgentTool(domain = "orders", effect = Effect.NONE)
  public boolean isOrdered(Quote quote) {
    return ordersFor(quote).length > 0;
  }

  private Order[] ordersFor(Quote quote) {
    return orders.get().uri("/orders/{id}", quote.id()).retrieve().requiredBody(Order[].class);
  }
}
