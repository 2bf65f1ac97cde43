package dev.agentresilience.manual.calls;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import org.springframework.web.client.RestClient;

/** The example of docs/http.md. */
class Payments {
  record Charge(String orderId, long cents) {}

  private final RestClient client;

  Payments(RestClient.Builder builder) {
    client = builder.baseUrl("https://pay.example.com").build();
  }

  @AgentTool(domain = "payments", effect = Effect.KEYED, key = "#charge.orderId")
  public String charge(Charge charge) {
    return client.post().uri("/charges").body(charge).retrieve().body(String.class);
  }
}
