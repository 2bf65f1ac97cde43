package dev.agentresilience.settings;

import static dev.agentresilience.settings.TestSettings.domain;
import static dev.agentresilience.settings.TestSettings.domains;
import static dev.agentresilience.settings.TestSettings.environment;
import static dev.agentresilience.settings.TestSettings.withVariables;
import static dev.agentresilience.settings.TestSettings.yaml;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.domain.DomainSettings;
import dev.agentresilience.domain.DomainSettings.Isolation;
import dev.agentresilience.domain.DomainSettings.TimeoutSettings;
import dev.agentresilience.effect.EffectSettings;
import dev.agentresilience.quota.QuotaSettings;
import dev.agentresilience.quota.Rate;
import dev.agentresilience.run.RunSettings;
import dev.agentresilience.scope.ScopeSettings;
import dev.agentresilience.scope.ShareSettings;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.store.StoreSettings;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.mock.env.MockEnvironment;
import org.springframework.util.unit.DataSize;

/** Settings that are accepted, and what they come to. */
class SettingsTest {

  private static final List<Rate> TWO_RATES =
      List.of(new Rate(40_000, ofMinutes(1)), new Rate(1_000_000, ofDays(1)));

  @Test
  void aKeyWinsOverItsPresetWhichWinsOverTheDefaultsAndTheirPreset() {
    ResilienceSettings settings =
        read(
            environment(
                "",
                "defaults.preset=model",
                "defaults.retry.max-attempts=7",
                "defaults.breaker.open-for=3s",
                "domains.a.preset=interactive",
                "domains.a.timeout.total=15s",
                "domains.b="));
    DomainSettings a = settings.domains().get("a").settings();
    assertThat(a.timeout())
        .isEqualTo(new TimeoutSettings(ofSeconds(10), ofSeconds(15), Isolation.THREAD));
    assertThat(a.retry().maxAttempts()).isEqualTo(2);
    assertThat(a.breaker().openFor()).hasSeconds(3);
    assertThat(settings.domains().get("a").quota().maxWait()).hasSeconds(15);
    assertThat(settings.defaults().settings().retry().maxAttempts()).isEqualTo(7);
    assertThat(settings.defaults().settings().timeout().total()).hasMinutes(10);
    assertThat(settings.domains().get("b")).isEqualTo(settings.defaults());
  }

  @Test
  void everyKeyReachesItsOwnComponent() {
    DomainDefinition all =
        domain(
            """
            retry.max-attempts=11 retry.initial-delay=12ms retry.max-delay=PT0.5S retry.multiplier=1.5
            retry.jitter=25% retry.transient-exceptions=java.io.IOException retry.nested=TRUE
            retry.client-sends-once=true
            retry.budget.enabled=false retry.budget.size=13 retry.budget.ratio=0.5
            timeout.attempt=14S timeout.total=15s timeout.isolation=Thread
            breaker.enabled=false breaker.window=17 breaker.minimum-calls=16 breaker.failure-rate=18%
            breaker.consecutive-failures=19 breaker.slow-call=20s breaker.open-for=21s breaker.shared=true
            bulkhead.maxConcurrent=22 bulkhead.max_queued=1,023 bulkhead.max-wait=0
            hedge.delay=24ms hedge.max-copies=3
            rate-limit.requests=1/s rate-limit.input-tokens=2/s rateLimit.outputTokens=3/s
            rate-limit.tokens=4/10s rate-limit.output-reserve=25 rate-limit.max-wait=26s
            rate-limit.max-cooldown=27s
            idempotency.retention=28s idempotency.lease=29s idempotency.settle=31s
            idempotency.remote-window=32s idempotency.max-result-size=2kb idempotency.header=X-Key
            calls=other inner-layers.sdk=3 inner-layers.gateway=UNKNOWN
            """
                .split("\\s+", 0));
    assertThat(all)
        .isEqualTo(
            new DomainDefinition(
                new DomainSettings(
                    new DomainSettings.RetrySettings(
                        11,
                        ofMillis(12),
                        ofMillis(500),
                        1.5,
                        0.25,
                        List.of(IOException.class),
                        true,
                        true,
                        new DomainSettings.BudgetSettings(false, 13, 0.5)),
                    new TimeoutSettings(ofSeconds(14), ofSeconds(15), Isolation.THREAD),
                    new DomainSettings.BreakerSettings(
                        false, 17, 16, 18, 19, ofSeconds(20), ofSeconds(21), true),
                    new DomainSettings.BulkheadSettings(22, 1023, Duration.ZERO),
                    new DomainSettings.HedgeSettings(ofMillis(24), 3)),
                new QuotaSettings(
                    List.of(new Rate(1, ofSeconds(1))),
                    List.of(new Rate(2, ofSeconds(1))),
                    List.of(new Rate(3, ofSeconds(1))),
                    List.of(new Rate(4, ofSeconds(10))),
                    25,
                    ofSeconds(26),
                    ofSeconds(27)),
                new EffectSettings(
                    ofSeconds(28),
                    ofSeconds(29),
                    ofSeconds(31),
                    ofSeconds(32),
                    DataSize.ofBytes(2048),
                    "X-Key"),
                new DomainDefinition.Layers(
                    List.of("other"), Map.of("sdk", Optional.of(3), "gateway", Optional.empty())),
                new ScopeSettings(
                    ScopeSettings.Credentials.SHARED,
                    new ShareSettings(
                        new ShareSettings.Rates(List.of(), List.of(), List.of(), List.of()),
                        new ShareSettings.Concurrency(null)),
                    Map.of())));
  }

  @Test
  void theOtherKeysReachTheirs() {
    ResilienceSettings settings =
        read(
            environment(
                "",
                "scheduler.enabled=false",
                "shutdown.grace=2s",
                "envelope.max-calls=3",
                "store.type=JDBC",
                "store.key-prefix=shop",
                "store.timeout=4s",
                "store.jdbc.url=jdbc:h2:mem:",
                "store.jdbc.username=sa",
                "store.jdbc.password= off ",
                "store.jdbc.initialize-schema=true"));
    assertThat(settings.schedulerEnabled()).isFalse();
    assertThat(settings.shutdownGrace()).hasSeconds(2);
    assertThat(settings.envelopeMaxCalls()).isEqualTo(3);
    assertThat(settings.store())
        .isEqualTo(
            new StoreSettings(
                StoreSettings.StoreType.JDBC,
                "shop",
                ofSeconds(4),
                new StoreSettings.JdbcSettings(
                    "jdbc:h2:mem:", "sa", " off ", StoreSettings.SchemaCreation.ALWAYS),
                List.of()));
    assertThat(
            read(environment(
                    "run.",
                    "max-retries=0",
                    "max-repeats=5",
                    "deadline=6s",
                    "max-calls=7",
                    "max-tokens=8",
                    "max-cost=2.50",
                    "retention=9d",
                    "max-steps=10",
                    "max-step-size=11MB",
                    "max-size=12MB"))
                .run())
        .isEqualTo(
            new RunSettings(
                0,
                5,
                ofSeconds(6),
                7L,
                8L,
                new BigDecimal("2.5"),
                Duration.ofDays(9),
                10,
                DataSize.ofMegabytes(11),
                DataSize.ofMegabytes(12)));
  }

  @Test
  void theKeyPrefixIsTheApplicationsName() {
    assertThat(read(new MockEnvironment()).store().keyPrefix()).isNull();
    assertThat(
            read(new MockEnvironment().withProperty("spring.application.name", "shop"))
                .store()
                .keyPrefix())
        .isEqualTo("shop");
  }

  @ParameterizedTest
  @CsvSource({"true, true", "yes, true", "'', true", "flase, true", "false, false", "OFF, false"})
  void onlyAClearNoTurnsTheLibraryOff(String value, boolean enabled) {
    assertThat(ResilienceSettings.isOn(environment("", "enabled=" + value), "enabled"))
        .isEqualTo(enabled);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[40000/m, 1000000/d]",
        "['40,000/m', '1,000,000/d']",
        "40,000/m, 1,000,000/d",
        "40,000/M,1_000_000 / 24h",
        "'[40000/60s, 1000000/P1D]'",
        "\n  - 40,000/m\n  - 1,000,000/d",
        "50000/m, 40000/m, 1000000/d",
        "${MINUTE:40,000/m},${DAY:1000000/d}"
      })
  void ratesKeepTheirCommas(String value) {
    assertThat(
            read(yaml("agent.resilience.defaults.rate-limit.tokens: " + value))
                .defaults()
                .quota()
                .tokens())
        .isEqualTo(TWO_RATES);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{}", "~", "{retry: {}}", "\n    retry:\n      max-attempts:"})
  void aDomainNeedsNoKeys(String value) {
    ResilienceSettings settings = read(yaml("agent.resilience.domains:\n  catalog: " + value));
    assertThat(settings.domains()).containsExactly(entry("catalog", settings.defaults()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "agent.resilience:",
        "agent.resilience.domains: {}",
        "agent.resilience.store:",
        "agent.resilience.defaults:",
        "agent.other.key: 1"
      })
  void anEmptyHeadingSetsNothing(String yaml) {
    assertThat(read(yaml(yaml))).isEqualTo(read(new MockEnvironment()));
  }

  @Test
  void aDomainCanTurnOffWhatItInherits() {
    ResilienceSettings settings =
        read(
            yaml(
                """
                agent.resilience:
                  defaults:
                    hedge.delay: 1s
                    breaker.consecutive-failures: 3
                    rate-limit.requests: 5/s
                    inner-layers: {sdk: 3, proxy: 2}
                    calls: [Gate-Way]
                  domains:
                    gateway:
                    "[api.example.com]":
                      hedge.delay: off
                      breaker.consecutive-failures:
                      rate-limit.requests: []
                      inner-layers.SDK: 1
                      calls: []
                    heir:
                """));
    DomainDefinition api = settings.domains().get("api.example.com");
    assertThat(api.settings().hedge().delay()).isNull();
    assertThat(api.settings().breaker().consecutiveFailures()).isNull();
    assertThat(api.quota().requests()).isEmpty();
    assertThat(api.layers().inner())
        .containsOnly(entry("SDK", Optional.of(1)), entry("proxy", Optional.of(2)));
    assertThat(api.layers().calls()).isEmpty();
    assertThat(settings.domains().get("heir").layers().calls()).containsExactly("gateway");
    assertThat(settings.domains().get("gateway").layers().calls()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "timeout.total=5s,           timeout.attempt=5s",
    "timeout.attempt=5m,         timeout.total=5m",
    "breaker.window=5,           breaker.minimum-calls=5",
    "breaker.minimum-calls=50,   breaker.window=50",
    "retry.max-delay=10ms,       retry.initial-delay=10ms",
    "retry.initial-delay=5s,     retry.max-delay=5s"
  })
  void oneKeyOfAPairIsEnough(String key, String implied) {
    assertThat(domain(key)).isEqualTo(domain(key, implied));
  }

  @Test
  void anOverrideOfOneKeyOfAPairIsEnough() {
    MockEnvironment environment =
        environment("defaults.", "timeout.attempt=10s", "timeout.total=20s");
    assertThat(
            read(withVariables(environment, "DEFAULTS_TIMEOUT_TOTAL=5s"))
                .defaults()
                .settings()
                .timeout()
                .attempt())
        .hasSeconds(5);
  }

  @ParameterizedTest
  @CsvSource({
    "claude-small, CLAUDESMALL_RETRY_MAXATTEMPTS",
    "claude-small, CLAUDE_SMALL_RETRY_MAX_ATTEMPTS",
    "claude-small, CLAUDE_SMALL_RETRY_MAXATTEMPTS",
    "claude-small, CLAUDE-SMALL_RETRY_MAX-ATTEMPTS",
    "claudeSmall,  CLAUDE_SMALL_RETRY_MAX_ATTEMPTS",
    "claude_small, CLAUDESMALL_RETRY_MAX_ATTEMPTS",
    "gpt-4-mini,   GPT_4_MINI_RETRY_MAX_ATTEMPTS",
    "phone-calls,  PHONE_CALLS_RETRY_MAX_ATTEMPTS",
    "retry,        RETRY_RETRY_MAX_ATTEMPTS"
  })
  void aVariableOverridesOrDefinesADomain(String name, String variable) {
    String setting = "DOMAINS_" + variable + "=9";
    MockEnvironment file =
        yaml("agent.resilience.domains." + name + ".retry: {max-attempts: 2, jitter: 0}");
    assertThat(read(withVariables(file, setting)).domains())
        .containsExactly(entry(name, domain("retry.max-attempts=9", "retry.jitter=0")));

    Map<String, DomainDefinition> defined =
        read(withVariables(new MockEnvironment(), setting)).domains();
    assertThat(defined.keySet())
        .map(DomainNames::canonical)
        .containsExactly(DomainNames.canonical(name));
    assertThat(defined.values()).containsExactly(domain("retry.max-attempts=9"));
  }

  @Test
  void variablesSetListsMapsAndKeysThatEndAlike() {
    MockEnvironment environment =
        withVariables(
            new MockEnvironment(),
            "DOMAINS_MY_API_RATE_LIMIT_INPUT_TOKENS=40,000/m,1,000,000/d",
            "DOMAINS_MY_API_BREAKER_MINIMUM_CALLS=3",
            "DOMAINS_MY_API_INNER_LAYERS_HTTP_CLIENT=2",
            "DOMAINS_MYAPI_CALLS_0=other-api",
            "DOMAINS_MY_API_CALLS_1=third",
            "DOMAINS_OTHER_API=",
            "DOMAINS_THIRD_PRESET=model",
            "RUN_MAX_RETRIES=6",
            "STORE_KEYPREFIX=shop");
    assertThat(read(environment).domains())
        .isEqualTo(
            domains(
                "my-api.rate-limit.input-tokens=40000/m,1000000/d",
                "my-api.breaker.minimum-calls=3",
                "my-api.inner-layers.http-client=2",
                "my-api.calls=other-api,third",
                "other-api=",
                "third.preset=model"));
    assertThat(read(environment).run().maxRetries()).isEqualTo(6);
    assertThat(read(environment).store().keyPrefix()).isEqualTo("shop");
  }

  @Test
  void aValueThatIsOverriddenIsNotRead() {
    MockEnvironment file = environment("", "run.deadline=${MISSING}");
    assertThat(read(withVariables(file, "RUN_DEADLINE=5s")).run().deadline()).hasSeconds(5);
  }

  @Test
  void aHigherSourcesListReplacesALowerOnes() {
    MockEnvironment file = yaml("agent.resilience.defaults.rate-limit.tokens: [1/s, 2/m, 3/h]");
    withVariables(
        file, "DEFAULTS_RATELIMIT_TOKENS_1=1000000/d", "DEFAULTS_RATELIMIT_TOKENS_0=40,000/m");
    assertThat(read(file).defaults().quota().tokens()).isEqualTo(TWO_RATES);
  }

  @Test
  void theVariablesOfAKubernetesServiceAreNotKeys() {
    MockEnvironment pod =
        withVariables(
            new MockEnvironment(),
            "SERVICE_HOST=h",
            "PORT=p",
            "SAMPLE_SERVICE_PORT_HTTP=80",
            "SAMPLE_PORT_80_TCP_ADDR=a");
    assertThat(read(pod)).isEqualTo(read(new MockEnvironment()));
  }

  @Test
  void aSourceMayHoldObjectsOrBeUnableToListItsNames() {
    MockEnvironment environment = environment("defaults.", "retry.max-attempts=2");
    environment
        .getPropertySources()
        .addFirst(
            new PropertySource<Object>("directory") {
              @Override
              public Object getProperty(String name) {
                return name.equals("agent.resilience.defaults.retry.max-attempts") ? 8 : null;
              }
            });
    environment
        .getPropertySources()
        .addLast(
            new MapPropertySource(
                "objects",
                Map.of(
                    "agent.resilience.defaults.timeout.total", ofMinutes(3),
                    "agent.resilience.defaults.rate-limit.tokens",
                        List.of("40,000/m", "1000000/d"))));
    assertThat(read(environment).defaults())
        .isEqualTo(
            domain(
                "retry.max-attempts=8", "timeout.total=3m", "rate-limit.tokens=40000/m,1000000/d"));
  }

  private static ResilienceSettings read(MockEnvironment environment) {
    ResilienceSettings settings = ResilienceSettings.read(environment);
    assertThat(settings.mistakes()).isEmpty();
    return settings;
  }
}
