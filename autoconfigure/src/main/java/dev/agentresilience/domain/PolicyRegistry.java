package dev.agentresilience.domain;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.time.Timekeeper;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.micrometer.tagged.TaggedBulkheadMetrics;
import io.github.resilience4j.micrometer.tagged.TaggedCircuitBreakerMetrics;
import io.github.resilience4j.micrometer.tagged.TaggedRetryMetrics;
import io.github.resilience4j.retry.RetryRegistry;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.util.function.DoubleSupplier;
import java.util.function.ObjIntConsumer;

/**
 * Makes each domain's policies in Resilience4j registries that are not beans, so that the
 * application's own use of Resilience4j is untouched.
 */
public final class PolicyRegistry implements AutoCloseable {
  private static final Timer UNMETERED = new CompositeMeterRegistry().timer("unmetered");

  private final RetryRegistry retries = RetryRegistry.ofDefaults();
  private final CircuitBreakerRegistry breakers = CircuitBreakerRegistry.ofDefaults();
  private final BulkheadRegistry bulkheads = BulkheadRegistry.ofDefaults();
  private final SharedBreakers shared;
  private final Timekeeper time;
  private final DoubleSupplier random;
  private final MeterRegistry meters;
  private final RecordStore store;
  private final Pauses pauses;
  private volatile ObjIntConsumer<String> breakerListener = (domain, openings) -> {};

  public PolicyRegistry(
      Timekeeper time, DoubleSupplier random, MeterRegistry meters, RecordStore store) {
    this.time = time;
    this.random = random;
    this.meters = meters;
    this.store = store;
    shared = new SharedBreakers(store, time);
    pauses = new Pauses(store, time);
    TaggedRetryMetrics.ofRetryRegistry(retries).bindTo(meters);
    TaggedCircuitBreakerMetrics.ofCircuitBreakerRegistry(breakers).bindTo(meters);
    TaggedBulkheadMetrics.ofBulkheadRegistry(bulkheads).bindTo(meters);
  }

  /**
   * Sets who hears, on the caller's thread, of a breaker's domain and of how often it has opened in
   * a row. That is 0 when it closes.
   */
  public void onBreakerChange(ObjIntConsumer<String> listener) {
    breakerListener = listener;
  }

  public DomainPolicies create(String domain, DomainSettings settings) {
    String name = "agent." + domain;
    DomainPolicies policies =
        new DomainPolicies(
            new RetryPolicy(name, settings.retry(), random, retries),
            new RetryBudget(settings.retry().budget()),
            new Breaker(
                name,
                settings.breaker(),
                time,
                breakers,
                meters.timer(
                    "resilience4j.circuitbreaker.calls", "name", name, "kind", "successful"),
                openings -> breakerListener.accept(domain, openings)),
            new BulkheadPermits(name, settings.bulkhead(), time, bulkheads));
    Gauge.builder("agent.retry.budget", policies.budget(), RetryBudget::balance)
        .description("Retries and hedges that the domain can still pay for")
        .tag("domain", domain)
        .register(meters);
    Gauge.builder("agent.bulkhead.queued", policies.permits(), BulkheadPermits::queued)
        .description("Calls that wait for a permit")
        .tag("domain", domain)
        .register(meters);
    share(domain, settings, policies.breaker());
    return policies;
  }

  private void share(String name, DomainSettings settings, Breaker breaker) {
    if (settings.breaker().enabled() && settings.breaker().shared()) {
      SharedBreaker sharedBreaker = new SharedBreaker(name, settings, breaker, store, time);
      breaker.shareThrough(sharedBreaker);
      shared.add(sharedBreaker);
    }
  }

  /** The breaker of one tenant or key, which has no meters and raises no alert. */
  public Breaker createScopedBreaker(String id, DomainSettings settings) {
    Breaker breaker = new Breaker(id, settings.breaker(), time, null, UNMETERED, openings -> {});
    share(id, settings, breaker);
    return breaker;
  }

  public void drop(Breaker scoped) {
    SharedBreaker sharedBreaker = scoped.sharedBreaker();
    if (sharedBreaker != null) {
      shared.remove(sharedBreaker);
    }
  }

  /** Tells the listener of breakers that count as one. */
  public void reportBreaker(String name, int openingsInARow) {
    breakerListener.accept(name, openingsInARow);
  }

  /** Drops the policies that it has made and their gauges, so that they can be made anew. */
  public void forget() {
    retries.getAllRetries().forEach(each -> retries.remove(each.getName()));
    breakers.getAllCircuitBreakers().forEach(each -> breakers.remove(each.getName()));
    bulkheads.getAllBulkheads().forEach(each -> bulkheads.remove(each.getName()));
    shared.forget();
    meters.find("agent.retry.budget").gauges().forEach(meters::remove);
    meters.find("agent.bulkhead.queued").gauges().forEach(meters::remove);
  }

  public Pauses pauses() {
    return pauses;
  }

  @Override
  public void close() {
    pauses.stop();
    shared.stop();
  }
}
