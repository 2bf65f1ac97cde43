package dev.agentresilience.settings;

import static dev.agentresilience.settings.TestSettings.environment;
import static dev.agentresilience.settings.TestSettings.withVariables;
import static dev.agentresilience.settings.TestSettings.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.spend.Price;
import dev.agentresilience.store.DomainNames;
import java.math.BigDecimal;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.mock.env.MockEnvironment;

class SpendSettingsTest {

  private static Price price(String input, String output) {
    return new Price(new BigDecimal(input), new BigDecimal(output), null, null);
  }

  @Test
  void modelsAreNamedAsProvidersNameThem() {
    MockEnvironment environment =
        yaml(
            """
            agent.resilience.prices:
              gpt-4.1: {input: 2, output: 8}
              gpt-4.1-mini: {input: 0.40, output: 1.60}
              meta-llama/Llama-3.3-70B: {input: 0.00001, output: 12000000.5}
              "us.anthropic.claude-haiku-4-5-20251001-v1:0": {input: 1, output: 5}
              "[llama3.2:3b]": {input: 0, output: 0}
            """);
    withVariables(
        environment,
        "PRICES_GPT_4_1_OUTPUT=9",
        "PRICES_O3_MINI_INPUT=1.1",
        "PRICES_O3_MINI_CACHE_READ=.55");

    ResilienceSettings settings = ResilienceSettings.read(environment);

    assertThat(settings.mistakes()).isEmpty();
    assertThat(settings.prices().entrySet())
        .map(entry -> Map.entry(DomainNames.canonical(entry.getKey()), entry.getValue()))
        .containsExactlyInAnyOrder(
            Map.entry("gpt41", price("2", "9")),
            Map.entry("gpt41mini", price("0.4", "1.6")),
            Map.entry("metallamallama3370b", price("0.00001", "12000000.5")),
            Map.entry("usanthropicclaudehaiku4520251001v10", price("1", "5")),
            Map.entry("llama323b", price("0", "0")),
            Map.entry(
                "o3mini", new Price(new BigDecimal("1.1"), null, new BigDecimal("0.55"), null)));
  }

  @Test
  void limitsAreReadAsTheyAreWritten() {
    ResilienceSettings settings =
        ResilienceSettings.read(
            environment("", "spend.limit=[500/d, 5,000.50 / Month]", "plans.gold.spend=200/month"));

    assertThat(settings.spend().limit()).hasToString("[500/day, 5000.5/month]");
    assertThat(settings.plans().get("gold").spend()).hasToString("[200/month]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          spend.limit=500 | has no period
          spend.limit=500/m | has no period of the calendar
          spend.per-scope=$20/month | is not an amount of money
          run.max-cost=2,50 | is not an amount of money
          run.max-cost=-1 | is not an amount of money
          run.max-cost=1e13 | is out of range
          prices.a.input=0,075 | is not an amount of money
          prices.a.input=0.0000001 | has too many decimals
          prices.a.output=5 | It is missing
          prices.a.imput=5 | There is no such key
          prices.gpt-4.1=5 | no such key
          """)
  void aMistakeNamesItsCause(String key, String cause) {
    assertThat(ResilienceSettings.read(environment("", key)).mistakes().toString()).contains(cause);
  }
}
