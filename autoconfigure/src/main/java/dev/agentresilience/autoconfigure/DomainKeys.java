package dev.agentresilience.autoconfigure;

import static dev.agentresilience.autoconfigure.Syntax.amount;
import static dev.agentresilience.autoconfigure.Syntax.bytes;
import static dev.agentresilience.autoconfigure.Syntax.count;
import static dev.agentresilience.autoconfigure.Syntax.decimal;
import static dev.agentresilience.autoconfigure.Syntax.duration;
import static dev.agentresilience.autoconfigure.Syntax.flag;
import static dev.agentresilience.autoconfigure.Syntax.fraction;
import static dev.agentresilience.autoconfigure.Syntax.oneOf;

import dev.agentresilience.autoconfigure.Keys.Bounds;
import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.call.spec.DomainDefinition.Layers;
import dev.agentresilience.domain.DomainSettings;
import dev.agentresilience.domain.DomainSettings.BreakerSettings;
import dev.agentresilience.domain.DomainSettings.BudgetSettings;
import dev.agentresilience.domain.DomainSettings.BulkheadSettings;
import dev.agentresilience.domain.DomainSettings.HedgeSettings;
import dev.agentresilience.domain.DomainSettings.Isolation;
import dev.agentresilience.domain.DomainSettings.RetrySettings;
import dev.agentresilience.domain.DomainSettings.TimeoutSettings;
import dev.agentresilience.effect.EffectSettings;
import dev.agentresilience.quota.QuotaSettings;
import dev.agentresilience.quota.Rate;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** The keys of a domain, each with its range and its default. */
final class DomainKeys {

  /** The sum of two such counts still fits an int. */
  static final int MANY = 1_000_000_000;

  static final String INNER_LAYERS = "inner-layers";

  static final Syntax<Duration> SPAN = duration("1ms", "365d");
  static final Syntax<Duration> WAIT = duration("0", "365d");

  /** The breaker keeps a slot for each attempt in its window. */
  private static final Syntax<Integer> WINDOW = count(1, 100_000);

  private static final Syntax<Integer> ATTEMPTS = count(1, 1_000_000);

  private static final Syntax<Rate> RATE = Syntax.rate();

  /** A rate ends in a letter, so a comma after a digit groups thousands. */
  private static final Pattern BETWEEN_RATES = Pattern.compile("(?<!\\d),");

  private DomainKeys() {}

  static DomainDefinition read(Keys keys, List<String> calls) {
    DomainSettings settings =
        new DomainSettings(retry(keys), timeout(keys), breaker(keys), bulkhead(keys), hedge(keys));
    return new DomainDefinition(
        settings,
        quota(keys, settings.timeout().total()),
        effects(keys),
        new Layers(calls, keys.map(INNER_LAYERS, DomainKeys::innerLayer)));
  }

  private static RetrySettings retry(Keys keys) {
    int maxAttempts = keys.get("retry.max-attempts", ATTEMPTS, "4");
    Bounds<Duration> delay =
        keys.bounds("retry.initial-delay", "200ms", "retry.max-delay", "2s", WAIT);
    return new RetrySettings(
        maxAttempts,
        delay.low(),
        delay.high(),
        keys.get("retry.multiplier", decimal(1, 100), "2"),
        keys.get("retry.jitter", fraction(), "0.3"),
        keys.list("retry.transient-exceptions", Keys.COMMA, Syntax.exceptionClass()),
        keys.get("retry.nested", flag(), "false"),
        new BudgetSettings(
            keys.get("retry.budget.enabled", flag(), "true"),
            keys.get("retry.budget.size", count(0, 1_000_000), "20"),
            keys.get("retry.budget.ratio", fraction(), "0.1")));
  }

  private static TimeoutSettings timeout(Keys keys) {
    Bounds<Duration> timeout = keys.capped("timeout.attempt", "30s", "timeout.total", "2m", SPAN);
    return new TimeoutSettings(
        timeout.low(),
        timeout.high(),
        keys.get("timeout.isolation", oneOf(Isolation.class), "caller"));
  }

  private static BreakerSettings breaker(Keys keys) {
    boolean enabled = keys.get("breaker.enabled", flag(), "true");
    Bounds<Integer> calls =
        keys.bounds("breaker.minimum-calls", "10", "breaker.window", "20", WINDOW);
    return new BreakerSettings(
        enabled,
        calls.high(),
        calls.low(),
        keys.get("breaker.failure-rate", Syntax.percentage(), "90"),
        keys.optional("breaker.consecutive-failures", WINDOW),
        keys.optional("breaker.slow-call", SPAN),
        keys.get("breaker.open-for", SPAN, "10s"),
        keys.get("breaker.shared", flag(), "false"));
  }

  private static BulkheadSettings bulkhead(Keys keys) {
    return new BulkheadSettings(
        keys.get("bulkhead.max-concurrent", count(1, MANY), "100"),
        keys.get("bulkhead.max-queued", count(0, MANY), "1000"),
        keys.get("bulkhead.max-wait", WAIT, "10s"));
  }

  private static HedgeSettings hedge(Keys keys) {
    return new HedgeSettings(
        keys.optional("hedge.delay", WAIT), keys.get("hedge.max-copies", count(1, 100), "2"));
  }

  private static QuotaSettings quota(Keys keys, Duration totalTimeout) {
    return new QuotaSettings(
        rates(keys, "rate-limit.requests"),
        rates(keys, "rate-limit.input-tokens"),
        rates(keys, "rate-limit.output-tokens"),
        rates(keys, "rate-limit.tokens"),
        keys.get("rate-limit.output-reserve", amount(0, MANY), "1024"),
        keys.getOr("rate-limit.max-wait", WAIT, totalTimeout),
        keys.get("rate-limit.max-cooldown", WAIT, "5m"));
  }

  /** Of two rates with one period the lower implies the other, so each period is kept once. */
  private static List<Rate> rates(Keys keys, String key) {
    Map<Duration, Rate> byPeriod = new LinkedHashMap<>();
    for (Rate rate : keys.list(key, BETWEEN_RATES, RATE)) {
      byPeriod.merge(rate.period(), rate, (a, b) -> a.amount() <= b.amount() ? a : b);
    }
    return List.copyOf(byPeriod.values());
  }

  private static EffectSettings effects(Keys keys) {
    return new EffectSettings(
        keys.get("idempotency.retention", duration("1ms", "3650d"), "7d"),
        keys.get("idempotency.lease", SPAN, "30s"),
        keys.get("idempotency.settle", WAIT, "30s"),
        keys.get("idempotency.remote-window", duration("0", "3650d"), "24h"),
        keys.get("idempotency.max-result-size", bytes("0B", "256MB"), "256KB"),
        keys.optional("idempotency.header", Syntax.headerName()));
  }

  private static Optional<Integer> innerLayer(String text) {
    try {
      return text.strip().equalsIgnoreCase("unknown")
          ? Optional.empty()
          : Optional.of(ATTEMPTS.parse(text));
    } catch (BadValue bad) {
      throw new BadValue(
          "is not a number of attempts", bad.fix() + " The first counts too. Or write unknown.");
    }
  }
}
