package dev.agentresilience.quota;

import dev.agentresilience.time.Timekeeper;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.DoubleSupplier;

/** Makes each domain's quota, and owns what they have in common. */
public final class Quotas implements AutoCloseable {

  private final Timekeeper time;
  private final DoubleSupplier random;
  private final MeterRegistry registry;
  private final Map<String, QueuedQuota> quotas = new ConcurrentHashMap<>();

  /**
   * Quotas for this process alone.
   *
   * @param random gives numbers from 0 up to 1
   */
  public Quotas(Timekeeper time, DoubleSupplier random, MeterRegistry registry) {
    this.time = time;
    this.random = random;
    this.registry = registry;
  }

  /** The quota of a domain. Asked again for the same name, it returns the first. */
  public Quota create(String domain, QuotaSettings settings) {
    return quotas.computeIfAbsent(domain, name -> build(name, settings));
  }

  private QueuedQuota build(String domain, QuotaSettings settings) {
    List<Limit> limits = Limit.allOf(settings);
    QuotaMeters meters = new QuotaMeters(registry, domain);
    Ledger ledger = new LocalLedger(limits, time);
    QueuedQuota quota =
        new QueuedQuota(domain, settings, ledger, Fleet.ALONE, time, random, meters);
    meters.watch(quota, limits);
    return quota;
  }

  /** Whether Redis is configured but skipped for now. It never waits. */
  public boolean sharingLost() {
    return false;
  }

  @Override
  public void close() {
    quotas.values().forEach(QueuedQuota::close);
  }
}
