package dev.agentresilience.manual.calls;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

/** The example of docs/tools.md. */
@Component
class Catalog {
  private final RestClient client;

  Catalog(RestClient.Builder builder) {
    client = builder.baseUrl("https://catalog.example.com").build();
  }

  @AgentTool(domain = "catalog", effect = Effect.NONE, fallback = "unknownStock")
  public String stock(String sku) {
    return client.get().uri("/stock/{sku}", sku).retrieve().body(String.class);
  }

  String unknownStock(String sku) {
    return "The stock is not known right now.";
  }
}
