package dev.agentresilience.sample.agent;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentRun;
import java.util.ArrayList;
import java.util.List;
import org.springframework.stereotype.Component;
import org.springframework.web.client.HttpClientErrorException;

/**
 * Orders a quote if no price is above the list and everything is in stock. It has no retry logic.
 */
@Component
public class QuoteAgent {
  private final AgentResilience resilience;
  private final QuoteTools tools;

  QuoteAgent(AgentResilience resilience, QuoteTools tools) {
    this.resilience = resilience;
    this.tools = tools;
  }

  public Verdict check(Quote quote) {
    // The calls of a run share one deadline and one budget of retries.
    try (AgentRun ignored = resilience.openRun("quote-" + quote.id())) {
      List<String> objections = new ArrayList<>();
      List<String> cachedPrices = new ArrayList<>();
      for (Quote.Line line : quote.lines()) {
        try {
          Price list = tools.price(line.sku());
          if (list.cached()) {
            cachedPrices.add(line.sku());
          }
          if (line.cents() > list.cents()) {
            objections.add(line.sku() + " is above its list price of " + list.cents() + " cents");
          }
          if (tools.unitsInStock(line.sku()) < line.quantity()) {
            objections.add(line.sku() + " is short in stock");
          }
        } catch (HttpClientErrorException.NotFound unknown) {
          objections.add(line.sku() + " is not a known article");
        }
      }
      return new Verdict(
          objections, cachedPrices, objections.isEmpty() ? tools.placeOrder(quote) : null);
    }
  }
}
