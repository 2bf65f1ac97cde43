package dev.agentresilience.quota;

import dev.agentresilience.quota.ledger.Limit;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The {@code agent.quota.*} meters of one domain. */
final class QuotaMeters {

  private final MeterRegistry registry;
  private final Tags tags;
  private final Timer admitted;
  private final Timer rejected;
  private final Counter throttles;

  QuotaMeters(MeterRegistry registry, String domain) {
    this(registry, domain, "agent.quota.wait");
  }

  /** For the shares of all tenants of a domain, whose waits come before the domain's. */
  static QuotaMeters ofShares(MeterRegistry registry, String domain) {
    return new QuotaMeters(registry, domain, "agent.quota.share.wait");
  }

  private QuotaMeters(MeterRegistry registry, String domain, String waits) {
    this.registry = registry;
    tags = Tags.of("domain", domain);
    admitted = waits(waits, "admitted");
    rejected = waits(waits, "rejected");
    throttles =
        Counter.builder("agent.quota.throttles")
            .description("Attempts that the server throttled")
            .tags(tags)
            .register(registry);
  }

  private Timer waits(String name, String result) {
    return Timer.builder(name)
        .description("Time in the queue for the rate limit and the cooldown")
        .tags(tags.and("result", result))
        .register(registry);
  }

  void watch(Quota quota, List<Limit> limits) {
    gauge("queued", "Callers that wait in this process", tags, () -> quota.status().queued());
    gauge(
        "cooldown",
        "Seconds left of the pause that the server asked for",
        tags,
        () -> quota.status().cooldown().toMillis() / 1e3);
    gauge(
        "pace",
        "Requests a second learnt from throttles; NaN without a pace",
        tags,
        () -> Objects.requireNonNullElse(quota.status().pace(), Double.NaN));
    for (int i = 0; i < limits.size(); i++) {
      int index = i;
      Limit limit = limits.get(i);
      Tags ofLimit = tags.and("dimension", limit.dimension().key(), "period", limit.periodText());
      gauge("limit", "The configured limit", ofLimit, limit::amount);
      gauge(
          "used",
          "Use in the last period, over all processes",
          ofLimit,
          () -> quota.status().limits().get(index).used());
    }
  }

  private void gauge(String name, String description, Tags gaugeTags, Supplier<Number> value) {
    Gauge.builder("agent.quota." + name, value)
        .description(description)
        .tags(gaugeTags)
        .register(registry);
  }

  void admitted(long waitedMicros) {
    admitted.record(waitedMicros, TimeUnit.MICROSECONDS);
  }

  void rejected(long waitedMicros) {
    rejected.record(waitedMicros, TimeUnit.MICROSECONDS);
  }

  void throttled() {
    throttles.increment();
  }
}
