package dev.agentresilience.settings;

import static dev.agentresilience.settings.TestSettings.environment;
import static dev.agentresilience.settings.TestSettings.withVariables;
import static dev.agentresilience.settings.TestSettings.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.quota.Rate;
import dev.agentresilience.tool.Mistake;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.mock.env.MockEnvironment;

/** Settings that are refused, and what the user is told. */
class SettingMistakesTest {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          timeout.total               | 30                    | has no unit         | with a unit
          timeout.total               | 0                     | out of range        | from 1ms
          timeout.total               | -1s                   | out of range        | from 1ms
          timeout.total               | 1.5s                  | not a duration      | whole number
          timeout.total               | 999999999999999999d   | not a duration      | to 365d
          timeout.total               | off                   | not a duration      | to 365d
          timeout.total               | ${MISSING}            | placeholder         | default
          timeout.total               | ${MISSING:7}          | which is "7"        | with a unit
          hedge.delay                 | 100                   | has no unit         | with a unit
          retry.max-attempts          | 0                     | out of range        | from 1 to
          retry.max-attempts          | 99999999999999999999  | out of range        | from 1 to
          retry.max-attempts          | 2.5                   | not a whole number  | from 1 to
          retry.multiplier            | NaN                   | not a number        | from 1 to 100
          retry.multiplier            | Infinity              | not a number        | from 1 to 100
          retry.multiplier            | 1e999                 | out of range        | from 1 to 100
          retry.jitter                | 30                    | out of range        | 30%
          retry.nested                | maybe                 | neither             | true or false
          retry.transient-exceptions  | IOException           | not a class         | full class name
          retry.transient-exceptions  | java.lang.String      | not an exception    | full class name
          breaker.failure-rate        | 0.9                   | out of range        | 90%
          breaker.failure-rate        | 101%                  | out of range        | 90%
          bulkhead.max-queued         | -1                    | out of range        | from 0 to
          rate-limit.requests         | 50                    | has no period       | 50/m
          rate-limit.requests         | 0/s                   | not a rate          | from 1 to
          rate-limit.requests         | 5/10                  | not a rate          | 5/10s
          rate-limit.requests         | 5/2d                  | not a rate          | to 1d
          rate-limit.requests         | 5,10/s                | not a rate          | 50/m
          rate-limit.requests         | 5/s, 9/week           | holds "9/week"      | 50/m
          idempotency.max-result-size | big                   | not a size          | 256KB
          idempotency.max-result-size | 99999999999TB         | not a size          | 256KB
          idempotency.max-result-size | 1GB                   | out of range        | to 256MB
          idempotency.header          | My Key:               | HTTP header         | Idempotency-Key
          idempotency.header          | true                  | HTTP header         | Idempotency-Key
          inner-layers.sdk            | 0                     | number of attempts  | unknown
          timeout.isolation           | process               | choices             | caller, thread
          preset                      | fast                  | choices             | interactive, background, model
          calls                       | nowhere               | configured domain   | Add it under
          calls                       | catalgo               | configured domain   | Did you mean catalog?
          """)
  void aBadValueIsNamedAndReplacedByTheDefault(String key, String value, String cause, String fix) {
    MockEnvironment environment = environment("domains.catalog.", key + "=" + value);
    Mistake mistake = onlyMistake(environment);
    assertThat(mistake.where()).isEqualTo("agent.resilience.domains.catalog." + key);
    assertThat(mistake.cause()).contains('"' + value + '"', cause);
    assertThat(mistake.fix()).contains(fix);
    assertThat(ResilienceSettings.read(environment).domains().get("catalog"))
        .isEqualTo(TestSettings.domain());
  }

  @ParameterizedTest
  @CsvSource({
    "domains.a.retry.max-atempts,  Did you mean agent.resilience.domains.a.retry.max-attempts?",
    "domains.a.retry.max.attempts, Did you mean agent.resilience.domains.a.retry.max-attempts?",
    "domains.a.maxAttempts,        Did you mean agent.resilience.domains.a.retry.max-attempts?",
    "defaults.timeout.totl,        Did you mean agent.resilience.defaults.timeout.total?",
    "defaults.timeout.total[0],    Did you mean agent.resilience.defaults.timeout.total?",
    "domain.a.preset,              Did you mean agent.resilience.domains.a.preset?",
    "retry.max-attempts,           Did you mean agent.resilience.defaults.retry.max-attempts?",
    "retry.budget.enabled,         Did you mean agent.resilience.defaults.retry.budget.enabled?",
    "store.jdbc.pasword,           Did you mean agent.resilience.store.jdbc.password?",
    "zebra.stripes,                Remove it.",
    "domains.a.timeout,            such as agent.resilience.domains.a.timeout.attempt",
    "domains.a,                    Set a key under it",
    "domains,                      domains.<name>.<key>",
    "defaults.inner-layers,        inner-layers.<name>"
  })
  void anUnknownKeyGetsAHintAndItsValueIsNotShown(String key, String fix) {
    Mistake mistake = onlyMistake(environment("", key + "=hunter2"));
    assertThat(mistake.where()).isEqualTo("agent.resilience." + key);
    assertThat(mistake.fix()).contains(fix);
    assertThat(mistake.toString()).doesNotContain("hunter2");
  }

  @Test
  void aMisspeltVariableIsNamedAsItWasTyped() {
    MockEnvironment environment =
        withVariables(new MockEnvironment(), "DOMAINS_CLAUDE_SMALL_RETRY_MAX_ATEMPTS=3");
    assertThat(onlyMistake(environment).cause())
        .contains("AGENT_RESILIENCE_DOMAINS_CLAUDE_SMALL_RETRY_MAX_ATEMPTS");
    assertThat(onlyMistake(environment).fix()).contains("domains.claude-small.retry.max-attempts?");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          defaults.rate-limit.tokens: [40,000/m]      | a comma ends an item
          defaults.rate-limit.tokens: [1,500/m, 9/s]  | a comma ends an item
          defaults.rate-limit.tokens[1]: 5/s          | Give the whole list
          defaults.retry: {initial-delay: 1m, max-delay: 1s} | raise retry.max-delay
          domains: [{name: a, preset: model}]         | domains.<name>.<key>
          """)
  void yamlThatMisleads(String line, String fix) {
    assertThat(onlyMistake(yaml("agent.resilience." + line)).fix()).contains(fix);
  }

  @ParameterizedTest
  @ValueSource(strings = {"\0", "${agent.resilience.enabled}"})
  void aValueThatComesToNothingIsAMistake(String value) {
    assertThat(onlyMistake(environment("", "enabled=" + value)).where())
        .isEqualTo("agent.resilience.enabled");
  }

  @Test
  void anEffectThatComesToNothingIsMissing() {
    Mistake mistake = onlyMistake(environment("", "tools.pay.effect=${EFFECT:}"));
    assertThat(mistake.where()).isEqualTo("agent.resilience.tools.pay.effect");
    assertThat(mistake.cause()).contains("It is missing");
  }

  @Test
  void aSecretIsNotShown() {
    Mistake mistake = onlyMistake(environment("", "store.jdbc.password=hunter2${oops}"));
    assertThat(mistake.where()).endsWith("store.jdbc.password");
    assertThat(mistake.toString()).doesNotContain("hunter2", "oops");
  }

  @Test
  void aValueStaysOneShortLine() {
    assertThat(onlyMistake(environment("", "run.deadline=a\nb" + "c".repeat(100_000))).cause())
        .doesNotContain("\n")
        .hasSizeLessThan(400);
  }

  @Test
  void aBadDefaultIsReportedOnce() {
    assertThat(
            onlyMistake(environment("", "defaults.retry.jitter=2", "domains.a=", "domains.b="))
                .where())
        .isEqualTo("agent.resilience.defaults.retry.jitter");
  }

  @Test
  void cyclesAreNamedAndCut() {
    ResilienceSettings settings =
        ResilienceSettings.read(
            environment("domains.", "a.calls=b", "b.calls=c", "c.calls=a", "d.calls=d,a"));
    assertThat(settings.mistakes())
        .extracting(Mistake::cause)
        .containsExactly(
            "The calls form a cycle: c -> a -> b -> c.", "The calls form a cycle: d -> d.");
    assertThat(settings.domains().values())
        .extracting(domain -> domain.layers().calls())
        .containsExactly(List.of("b"), List.of("c"), List.of(), List.of("a"));
  }

  @Property(tries = 300, seed = "3")
  void anyValueIsTakenOrBlamedOnItsKey(@ForAll("keys") String key, @ForAll("values") String value) {
    assertThat(ResilienceSettings.read(environment("", key + "=" + value)).mistakes())
        .allSatisfy(mistake -> assertThat(mistake.where()).isEqualTo("agent.resilience." + key));
  }

  @Property(tries = 100, seed = "4")
  void groupedRatesSurviveAList(
      @ForAll @LongRange(min = 1, max = ValueParser.MOST_TOKENS) long first,
      @ForAll @LongRange(min = 1, max = ValueParser.MOST_TOKENS) long second,
      @ForAll @IntRange(min = 1, max = 86_399) int seconds) {
    String typed = String.format(Locale.ROOT, "%,d/%ds,%,d/d", first, seconds, second);
    assertThat(TestSettings.domain("rate-limit.tokens=" + typed).quota().tokens())
        .containsExactly(
            new Rate(first, Duration.ofSeconds(seconds)), new Rate(second, Duration.ofDays(1)));
  }

  @Provide
  Arbitrary<String> keys() {
    return Arbitraries.of(TestSettings.declaredKeys());
  }

  @Provide
  Arbitrary<String> values() {
    return Arbitraries.of(
            "0",
            "1",
            "99999999999999999999",
            "-",
            ".",
            ",",
            "_",
            "/",
            "%",
            "s",
            "d",
            "e",
            "PT",
            "KB",
            "[",
            "]",
            "[L",
            ";",
            "${",
            "}",
            " ",
            "\u00a0",
            "\u2003",
            "\0",
            "\n",
            "٣")
        .list()
        .ofMaxSize(5)
        .map(parts -> String.join("", parts));
  }

  private static Mistake onlyMistake(MockEnvironment environment) {
    List<Mistake> mistakes = ResilienceSettings.read(environment).mistakes();
    assertThat(mistakes).hasSize(1);
    return mistakes.get(0);
  }

  @Test
  void aTotalTimeoutCapsTheAttemptsBesideIt() {
    ResilienceSettings settings =
        ResilienceSettings.read(
            environment("", "defaults.timeout.attempt=1m", "defaults.timeout.total=1s"));
    assertThat(settings.mistakes()).isEmpty();
    assertThat(settings.defaults().settings().timeout().attempt()).hasSeconds(1);
  }
}
