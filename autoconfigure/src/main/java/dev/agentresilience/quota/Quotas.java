package dev.agentresilience.quota;

import dev.agentresilience.quota.ledger.Ledger;
import dev.agentresilience.quota.ledger.Limit;
import dev.agentresilience.quota.ledger.LocalLedger;
import dev.agentresilience.quota.ledger.QuotaPeers;
import dev.agentresilience.quota.ledger.RedisLedger;
import dev.agentresilience.quota.ledger.RedisQuotaPeers;
import dev.agentresilience.quota.ledger.SharedLedger;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.store.redis.RedisScripts;
import dev.agentresilience.time.Timekeeper;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.search.Search;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;

/** Makes each domain's quota, and owns what they have in common. */
public final class Quotas implements AutoCloseable {

  private final Timekeeper time;
  private final DoubleSupplier random;
  private final MeterRegistry registry;
  private final Map<String, QueuedQuota> quotas = new ConcurrentHashMap<>();
  private final @Nullable RedisQuotaPeers peers;

  /**
   * Quotas that processes with the same Redis and key prefix share.
   *
   * @param random gives numbers from 0 up to 1
   * @param redis null for this process alone; the caller closes it
   */
  public Quotas(
      Timekeeper time,
      DoubleSupplier random,
      MeterRegistry registry,
      @Nullable RedisScripts redis) {
    this.time = time;
    this.random = random;
    this.registry = registry;
    this.peers = redis == null ? null : new RedisQuotaPeers(redis, time, this::pausedElsewhere);
  }

  /** The quota of a domain. Asked again for the same name, it returns the first. */
  public Quota create(String domain, QuotaSettings settings) {
    Quota quota =
        quotas.computeIfAbsent(DomainNames.canonical(domain), unseen -> build(domain, settings));
    if (peers != null) {
      peers.start();
    }
    return quota;
  }

  private QueuedQuota build(String domain, QuotaSettings settings) {
    List<Limit> limits = Limits.of(settings);
    Ledger ledger;
    if (peers == null || limits.isEmpty()) {
      ledger = new LocalLedger(limits, time);
    } else {
      boolean heedsPause = !settings.maxCooldown().isZero();
      RedisLedger redis =
          new RedisLedger(peers.scripts(), peers.process(), domain, limits, heedsPause, time);
      ledger = new SharedLedger(redis, peers, limits, time);
    }
    QuotaMeters meters = new QuotaMeters(registry, domain);
    QueuedQuota quota =
        new QueuedQuota(
            domain,
            settings,
            ledger,
            peers == null ? QuotaPeers.ALONE : peers,
            time,
            random,
            meters);
    meters.watch(quota, limits);
    return quota;
  }

  /** Drops the quotas that it has made and their gauges, so that they can be made anew. */
  public void forget() {
    quotas.values().forEach(QueuedQuota::close);
    quotas.clear();
    Search.in(registry)
        .name(name -> name.startsWith("agent.quota."))
        .gauges()
        .forEach(registry::remove);
  }

  private void pausedElsewhere(String domain, long micros) {
    QueuedQuota quota = quotas.get(domain);
    if (quota != null) {
      quota.pausedElsewhere(micros);
    }
  }

  /** Whether Redis is configured but skipped for now. It never waits. */
  public boolean sharingLost() {
    return peers != null && peers.sharingLost();
  }

  /** Rejects the callers that still wait, and stops polling. */
  @Override
  public void close() {
    quotas.values().forEach(QueuedQuota::close);
    if (peers != null) {
      peers.close();
    }
  }
}
