package dev.agentresilience.sample.agent;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.stereotype.Component;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;

/** What a model can look up. The domains are described in {@code application.yml}. */
@Component
public class QuoteTools {
  private final RestClient catalog;
  private final RestClient stock;
  private final PriceCache cache;

  QuoteTools(RestClient.Builder http, ServiceUrls urls, PriceCache cache) {
    catalog = http.clone().baseUrl(urls.catalog()).build();
    stock = http.clone().baseUrl(urls.stock()).build();
    this.cache = cache;
  }

  @Tool(description = "The list price of one unit of an article, or null if it is not known")
  @AgentTool(domain = "catalog", effect = Effect.NONE, fallback = "cachedPrice")
  public @Nullable Price price(String sku) {
    try {
      long cents = catalog.get().uri("/prices/{sku}", sku).retrieve().requiredBody(Long.class);
      return cache.remember(sku, cents);
    } catch (HttpClientErrorException.NotFound unknown) {
      return null;
    }
  }

  Price cachedPrice(String sku) {
    return cache.lastPrice(sku);
  }

  @Tool(description = "How many units of an article are in stock")
  @AgentTool(domain = "stock", effect = Effect.NONE)
  public int unitsInStock(String sku) {
    return stock.get().uri("/stock/{sku}", sku).retrieve().requiredBody(Integer.class);
  }
}
