package dev.agentresilience.quota;

import dev.agentresilience.quota.ledger.IdleLedgers;
import dev.agentresilience.quota.ledger.Ledger;
import dev.agentresilience.quota.ledger.Limit;
import dev.agentresilience.quota.ledger.LocalLedger;
import dev.agentresilience.quota.ledger.QuotaPeers;
import dev.agentresilience.quota.ledger.RedisLedger;
import dev.agentresilience.quota.ledger.RedisQuotaPeers;
import dev.agentresilience.quota.ledger.SharedLedger;
import dev.agentresilience.quota.ledger.StoredQuotaPeers;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.redis.RedisScripts;
import dev.agentresilience.time.Timekeeper;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.search.Search;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;

/** Makes each domain's quota, and owns what they have in common. */
public final class Quotas implements AutoCloseable {

  private final Timekeeper time;
  private final DoubleSupplier random;
  private final MeterRegistry registry;
  private final Map<String, QueuedQuota> quotas = new ConcurrentHashMap<>();
  private final @Nullable RedisQuotaPeers peers;
  private final @Nullable IdleLedgers idleLedgers;
  private final Map<String, QuotaMeters> domainMeters = new ConcurrentHashMap<>();
  private final Map<String, QuotaMeters> shareMeters = new ConcurrentHashMap<>();
  private final AtomicLong scopedLedgers = new AtomicLong();
  private @Nullable StoredQuotaPeers storedPeers;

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
    idleLedgers = redis == null ? null : new IdleLedgers(redis, time);
  }

  /** Quotas whose rates the live processes of one store divide between them. */
  public static Quotas dividedOn(
      RecordStore store, Timekeeper time, DoubleSupplier random, MeterRegistry registry) {
    Quotas quotas = new Quotas(time, random, registry, null);
    quotas.storedPeers = new StoredQuotaPeers(store, time);
    return quotas;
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

  /**
   * The quota of one tenant's or key's credentials, which counts in the domain's timers and has no
   * gauges.
   *
   * @param id the canonical name by which processes share it
   */
  public ScopedQuota createScoped(String domain, String id, QuotaSettings settings) {
    return buildScoped(domain, id, settings, metersOf(domain));
  }

  /** The same for one tenant's share. */
  public ScopedQuota createShare(String domain, String id, QuotaSettings settings) {
    return buildScoped(
        domain,
        id,
        settings,
        shareMeters.computeIfAbsent(domain, name -> QuotaMeters.ofShares(registry, name)));
  }

  /** Lets go of a scoped quota that is idle. */
  public void drop(String id) {
    quotas.remove(id);
  }

  private QueuedQuota build(String domain, QuotaSettings settings) {
    List<Limit> limits = Limits.of(settings);
    QuotaMeters meters = metersOf(domain);
    QueuedQuota quota =
        build(domain, domain, settings, limits, ledgerOf(domain, "", settings, limits), meters);
    meters.watch(quota, limits);
    return quota;
  }

  private QueuedQuota buildScoped(
      String domain, String id, QuotaSettings settings, QuotaMeters meters) {
    List<Limit> limits = new CopyOnWriteArrayList<>(Limits.of(settings));
    // Redis may still hold the replies to a ledger that was dropped, and must not repeat them.
    Ledger ledger = ledgerOf(id, "/" + scopedLedgers.incrementAndGet(), settings, limits);
    if (idleLedgers != null && !limits.isEmpty()) {
      ledger = idleLedgers.listing(id, ledger);
    }
    QueuedQuota quota = build(domain, id, settings, limits, ledger, meters);
    quotas.put(id, quota);
    return quota;
  }

  private QueuedQuota build(
      String domain,
      String id,
      QuotaSettings settings,
      List<Limit> limits,
      Ledger ledger,
      QuotaMeters meters) {
    return new QueuedQuota(
        domain,
        id,
        settings,
        limits,
        ledger,
        peers == null ? Objects.requireNonNullElse(storedPeers, QuotaPeers.ALONE) : peers,
        time,
        random,
        meters);
  }

  private Ledger ledgerOf(String id, String instance, QuotaSettings settings, List<Limit> limits) {
    if (storedPeers != null && !limits.isEmpty()) {
      return instance.isEmpty()
          ? storedPeers.ledger(DomainNames.canonical(id), limits)
          : storedPeers.scopedLedger(limits);
    }
    if (peers == null || limits.isEmpty()) {
      return new LocalLedger(limits, time);
    }
    boolean heedsPause = !settings.maxCooldown().isZero();
    RedisLedger redis =
        new RedisLedger(peers.scripts(), peers.process() + instance, id, limits, heedsPause, time);
    return new SharedLedger(redis, peers, limits, time);
  }

  private QuotaMeters metersOf(String domain) {
    return domainMeters.computeIfAbsent(domain, name -> new QuotaMeters(registry, name));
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
    if (idleLedgers != null) {
      idleLedgers.stop();
    }
    if (storedPeers != null) {
      storedPeers.close();
    }
  }
}
