package dev.agentresilience.scope;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.quota.Rate;
import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.settings.TestSettings;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.mock.env.MockEnvironment;

class ScopeSettingsTest {
  private static Rate perMinute(long amount) {
    return new Rate(amount, Duration.ofMinutes(1));
  }

  @Test
  void aPlansKeyReplacesOrLiftsThatOfPerScope() {
    ScopeSettings crm =
        TestSettings.domainsInYaml(
                """
                agent.resilience:
                  defaults.per-scope.bulkhead.max-concurrent: 5
                  domains.my-crm:
                    credentials: per-scope
                    per-scope.rate-limit.requests: 50/m
                  plans:
                    gold.domains.myCrm.rate-limit.requests: 200/m
                    staff.domains.my-crm:
                      rate-limit.requests: []
                      bulkhead.max-concurrent: off
                    trial.spend: [1/day]
                """)
            .get("my-crm")
            .scopes();

    assertThat(crm.hasOwnCredentials()).isTrue();
    assertThat(crm.plans().get("gold").rateLimit().requests()).containsExactly(perMinute(200));
    assertThat(crm.plans().get("gold").bulkhead().maxConcurrent()).isEqualTo(5);
    assertThat(crm.plans().get("staff").isEmpty()).isTrue();
    assertThat(crm.plans().get("trial")).isEqualTo(crm.perScope());
  }

  @Test
  void aVariableGivesAPlanAShareOfTheModelsDomainWhichKeepsItsPreset() {
    MockEnvironment environment = new MockEnvironment();
    environment
        .getPropertySources()
        .addFirst(
            new SystemEnvironmentPropertySource(
                "systemEnvironment",
                Map.of(
                    "AGENT_RESILIENCE_PLANS_GOLD_PLUS_DOMAINS_MODEL_RATE_LIMIT_REQUESTS", "7/m")));
    ResilienceSettings settings = ResilienceSettings.read(environment);

    assertThat(settings.mistakes()).isEmpty();
    assertThat(settings.domains().get("model").settings())
        .isEqualTo(settings.modelDefaults().settings());
    assertThat(
            settings.domains().get("model").scopes().plans().get("goldplus").rateLimit().requests())
        .containsExactly(perMinute(7));
  }

  @Test
  void aPlanThatNamesNoDomainOrNoKeyOfAShareIsAMistake() {
    ResilienceSettings settings =
        ResilienceSettings.read(
            TestSettings.environment(
                "",
                "domains.search.credentials=shared",
                "plans.gold.domains.serach.rate-limit.requests=1/m",
                "plans.gold.domains.search.breaker.window=5"));

    assertThat(settings.mistakes()).hasSize(2);
    assertThat(settings.mistakes().toString())
        .contains("plans.gold.domains.serach", "Did you mean search?", "There is no such key");
  }
}
