package dev.agentresilience.autoconfigure;

import static dev.agentresilience.autoconfigure.TestSettings.domain;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.domain.DomainSettings;
import dev.agentresilience.quota.Rate;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class SettingsTest {
  @Test
  void aKeyWinsOverItsPreset() {
    DomainSettings settings = domain("preset=interactive", "retry.max-attempts=3").calls();
    assertThat(settings.retry().maxAttempts()).isEqualTo(3);
    assertThat(settings.timeout().total()).hasSeconds(20);
    assertThat(domain("rate-limit.tokens=40,000/m").quota().tokens())
        .containsExactly(new Rate(40_000, Duration.ofMinutes(1)));
    assertThat(TestSettings.run("max-retries=3").maxRetries()).isEqualTo(3);
  }
}
