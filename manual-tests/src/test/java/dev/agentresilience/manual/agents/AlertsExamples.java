package dev.agentresilience.manual.agents;

import dev.agentresilience.AlertChannel;
import org.springframework.context.annotation.Bean;

/** The example of docs/alerts.md. */
class AlertsExamples {
  interface TeamsClient {
    void post(String text);
  }

  @Bean
  AlertChannel teams(TeamsClient client) {
    return alert -> client.post(alert.summary());
  }
}
