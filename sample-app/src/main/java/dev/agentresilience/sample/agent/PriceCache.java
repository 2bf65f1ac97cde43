package dev.agentresilience.sample.agent;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.core.io.ClassPathResource;
import org.springframework.stereotype.Component;
import org.springframework.util.Assert;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.json.JsonMapper;

/** The last price seen for each article of the catalog, starting from a bundled price list. */
@Component
class PriceCache {
  private final Map<String, Long> cents = new ConcurrentHashMap<>();

  PriceCache(JsonMapper json) throws IOException {
    try (InputStream list = new ClassPathResource("price-list.json").getInputStream()) {
      cents.putAll(json.readValue(list, new TypeReference<Map<String, Long>>() {}));
    }
  }

  Price remember(String sku, long listCents) {
    cents.put(sku, listCents);
    return new Price(listCents, false);
  }

  Price lastPrice(String sku) {
    Long last = cents.get(sku);
    Assert.state(last != null, "No price is cached for this article");
    return new Price(last, true);
  }
}
