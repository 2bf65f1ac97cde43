package dev.agentresilience.sample.agent;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

/** What the agent can do. The domains are described in {@code application.yml}. */
@Component
class QuoteTools {
  private final RestClient catalog;
  private final RestClient stock;
  private final RestClient orders;
  private final PriceCache cache;

  QuoteTools(RestClient.Builder http, ServiceUrls urls, PriceCache cache) {
    catalog = http.clone().baseUrl(urls.catalog()).build();
    stock = http.clone().baseUrl(urls.stock()).build();
    orders = http.clone().baseUrl(urls.orders()).build();
    this.cache = cache;
  }

  @AgentTool(domain = "catalog", effect = Effect.NONE, fallback = "cachedPrice")
  public Price price(String sku) {
    long cents = catalog.get().uri("/prices/{sku}", sku).retrieve().requiredBody(Long.class);
    return cache.remember(sku, cents);
  }

  Price cachedPrice(String sku) {
    return cache.lastPrice(sku);
  }

  @AgentTool(domain = "stock", effect = Effect.NONE)
  public int unitsInStock(String sku) {
    return stock.get().uri("/stock/{sku}", sku).retrieve().requiredBody(Integer.class);
  }

  @AgentTool(domain = "orders", effect = Effect.ONCE, key = "#quote.id", reconcile = "findOrder")
  public Order placeOrder(Quote quote) {
    return orders.post().uri("/orders").body(quote).retrieve().requiredBody(Order.class);
  }

  Reconciliation<Order> findOrder(Quote quote) {
    Order[] found =
        orders.get().uri("/orders/{id}", quote.id()).retrieve().requiredBody(Order[].class);
    return found.length == 0 ? Reconciliation.notApplied() : Reconciliation.applied(found[0]);
  }
}
