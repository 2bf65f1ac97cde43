package dev.agentresilience.sample.agent;

import dev.agentresilience.AgentTask;
import dev.agentresilience.ToolRefusedException;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/**
 * Has a model place a large order. The conversation stops at the call that needs approval, and goes
 * on from there after the decision, also in another process. It needs no code for that.
 */
@Component
class Buyer {
  static final String NOT_ORDERED = "The order was denied or declined";

  private static final String TASK =
      """
      You order a supplier's quote, which the user gives as JSON. Look up the stock of each article.
      If there is enough, order the quote exactly as it is. Then say in one sentence what happened.""";

  private final ChatClient chat;
  private final QuoteTools lookups;
  private final OrderTools orders;
  private final JsonMapper json;

  Buyer(ChatClient.Builder chat, QuoteTools lookups, OrderTools orders, JsonMapper json) {
    this.chat = chat.defaultSystem(TASK).build();
    this.lookups = lookups;
    this.orders = orders;
    this.json = json;
  }

  @AgentTask(name = "large-order")
  void order(Quote quote) {
    chat.prompt(json.writeValueAsString(quote)).tools(lookups, orders).call().content();
    // A model is told of a denial and answers politely, so ask the service what happened.
    if (!orders.isOrdered(quote)) {
      throw new ToolRefusedException(NOT_ORDERED);
    }
  }
}
