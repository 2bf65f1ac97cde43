package dev.agentresilience.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.tool.Mistake;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.mock.env.MockEnvironment;

class AlertRoutesTest {
  private static final String PAGERDUTY = "agent.resilience.alerts.pagerduty.";

  private final MockEnvironment environment = new MockEnvironment();

  private List<Mistake> mistakesWithKey(String key) {
    environment.setProperty(PAGERDUTY + "routing-key", key);
    return new AlertRoutes(
            ResilienceSettings.read(environment).alerts(),
            new GenericApplicationContext(),
            new ManualTime())
        .mistakes();
  }

  @Test
  void onlyPagerDutyItselfNeedsAKeyOf32Characters() {
    String ofRestApi = "u+hunter22ofRestApi0";
    assertThat(mistakesWithKey(ofRestApi).toString())
        .contains("It has 20 characters, and an integration key has 32")
        .doesNotContain("hunter22");
    assertThat(mistakesWithKey("0123456789abcdef".repeat(2))).isEmpty();

    environment.setProperty(PAGERDUTY + "url", "http://127.0.0.1/enqueue");
    assertThat(mistakesWithKey(ofRestApi)).isEmpty();
  }
}
