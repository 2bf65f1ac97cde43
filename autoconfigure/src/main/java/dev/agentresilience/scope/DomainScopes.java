package dev.agentresilience.scope;

import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.AgentScope;
import dev.agentresilience.domain.DomainSettings;
import dev.agentresilience.domain.PolicyRegistry;
import dev.agentresilience.domain.RetryBudget;
import dev.agentresilience.quota.QuotaSettings;
import dev.agentresilience.quota.Quotas;
import dev.agentresilience.quota.ScopedQuota;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.time.PeriodicJob;
import dev.agentresilience.time.Timekeeper;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** The tenants of one domain. Each has state from its first call until that no longer matters. */
public final class DomainScopes {
  private static final Log log = LogFactory.getLog(DomainScopes.class);
  private static final Duration SWEEP_GAP = Duration.ofSeconds(10);
  private static final int MOST_NAMED = 20;

  /** Only so many, the latest to call, are kept once their state no longer matters. */
  private static final int MOST_KEPT_READY = 10_000;

  /** Past so many, the longest idle lose their state even while it matters, as at a restart. */
  private static final int MOST_HELD = 100_000;

  /** Fewer open breakers than this can be so many bad keys, however few tenants there are. */
  private static final int FEWEST_FOR_AN_OUTAGE = 3;

  /**
   * What all domains' tenants are served by.
   *
   * @param sweeping where idle tenants are dropped, which can take too long for the timer's thread
   */
  public record Parts(
      PolicyRegistry policies,
      Quotas quotas,
      Timekeeper time,
      MeterRegistry meters,
      Executor sweeping,
      @Nullable AgentScope bean) {}

  private record Owner(boolean isKey, String name) {}

  private final String domain;
  private final DomainSettings settings;
  private final QuotaSettings quota;
  private final boolean hasOwnCredentials;
  private final boolean isUsed;
  private final PlanShares plans;
  private final Parts parts;
  private final Map<Owner, Scope> scopes = new ConcurrentHashMap<>();
  private final PeriodicJob sweeps;
  private final AtomicBoolean warned = new AtomicBoolean();
  private volatile ScopesStatus status = ScopesStatus.NONE;

  public DomainScopes(
      String domain, DomainSettings settings, QuotaSettings quota, ScopeSettings own, Parts parts) {
    this.domain = domain;
    this.settings = settings;
    this.quota = quota;
    this.parts = parts;
    hasOwnCredentials = own.hasOwnCredentials();
    isUsed = own.isUsed();
    plans = new PlanShares(domain, own, parts.bean());
    sweeps =
        PeriodicJob.ofAsync(
            parts.time(),
            SWEEP_GAP,
            () -> CompletableFuture.runAsync(this::sweep, parts.sweeping()));
  }

  /** Whether a call's tenant makes any difference. */
  public boolean isUsed() {
    return isUsed;
  }

  /** One call's use of its tenant's state, which is not dropped until this is closed. */
  public final class Use implements AutoCloseable {
    private final Share share;
    private final List<Owner> owners;

    private Use(Share share, List<Owner> owners) {
      this.share = share;
      this.owners = owners;
    }

    public Share share() {
      return share;
    }

    @Override
    public void close() {
      long now = parts.time().nanos();
      for (Owner owner : owners) {
        scopes.computeIfPresent(owner, (same, scope) -> scope.used(-1, now));
      }
    }
  }

  /**
   * Null where the call has only the domain's limits.
   *
   * @param key the digest of the credentials that the request carries, which go before the tenant's
   */
  public @Nullable Use use(@Nullable String tenant, @Nullable String key) {
    ShareSettings wanted = plans.of(tenant);
    boolean hasAccount = key != null || (tenant != null && hasOwnCredentials);
    if (!hasAccount && wanted.isEmpty()) {
      return null;
    }
    if (!sweeps.wasStarted()) {
      start();
    }
    // Calls with no tenant have one share, so that a thread which has lost its own is still
    // bounded.
    Owner ofTenant = new Owner(false, requireNonNullElse(tenant, ""));
    Owner payer = key == null ? ofTenant : new Owner(true, key);
    Owner caller = wanted.isEmpty() ? payer : ofTenant;
    Scope ofCaller = enter(caller);
    Scope ofPayer = caller.equals(payer) ? ofCaller : enter(payer);
    return new Use(
        new Share(
            ofCaller.permits,
            ratesOf(caller, ofCaller, wanted),
            hasAccount ? accountOf(payer, ofPayer) : null),
        caller.equals(payer) ? List.of(caller) : List.of(caller, payer));
  }

  private Scope enter(Owner owner) {
    long now = parts.time().nanos();
    return scopes.compute(
        owner,
        (same, known) ->
            (known != null ? known : new Scope(new SharePermits(settings.bulkhead(), parts.time())))
                .used(1, now));
  }

  /** Follows the tenant's plan, which may have changed since its last call. */
  @SuppressWarnings("ReferenceEquality") // Each plan has one instance.
  private @Nullable ScopedQuota ratesOf(Owner owner, Scope scope, ShareSettings wanted) {
    if (scope.share != wanted) {
      synchronized (scope) {
        if (scope.rates == null && !wanted.rateLimit().isEmpty()) {
          scope.rates =
              parts.quotas().createShare(domain, idOf("share", owner), asQuota(plans.allRates()));
        }
        ScopedQuota rates = scope.rates;
        if (rates != null) {
          rates.changeRates(asQuota(wanted.rateLimit()));
        }
        scope.permits.changeLimit(wanted.bulkhead().maxConcurrent());
        scope.share = wanted;
      }
    }
    return wanted.rateLimit().isEmpty() ? null : scope.rates;
  }

  /** A share is the application's own rule, so it follows no throttle. */
  private QuotaSettings asQuota(ShareSettings.Rates rates) {
    return new QuotaSettings(
        rates.requests(),
        rates.inputTokens(),
        rates.outputTokens(),
        rates.tokens(),
        quota.outputReserve(),
        quota.maxWait(),
        Duration.ZERO);
  }

  private Account accountOf(Owner owner, Scope scope) {
    synchronized (scope) {
      Account account = scope.account;
      if (account == null) {
        String id = idOf("account", owner);
        account =
            new Account(
                parts.policies().createScopedBreaker(id, settings),
                new RetryBudget(settings.retry().budget()),
                parts.quotas().createScoped(domain, id, quota));
        scope.account = account;
      }
      return account;
    }
  }

  /** The name under which processes share a part. It is canonical, and holds no user's text. */
  private String idOf(String part, Owner owner) {
    byte[] digest = Digests.sha256(owner.isKey() ? "key" : "tenant", owner.name());
    return DomainNames.canonical(domain) + part + HexFormat.of().formatHex(digest, 0, 16);
  }

  private synchronized void start() {
    if (sweeps.wasStarted()) {
      return;
    }
    Gauge.builder("agent.scopes.held", scopes, Map::size)
        .description("Tenants and keys that have state in this process")
        .tag("domain", domain)
        .register(parts.meters());
    Gauge.builder("agent.scopes.breakers.open", this, all -> all.status.openBreakers())
        .description("Tenants and keys whose own breaker is open")
        .tag("domain", domain)
        .register(parts.meters());
    sweeps.startAfter(SWEEP_GAP);
  }

  private void sweep() {
    long now = parts.time().nanos();
    long[] idle = scopes.values().stream().mapToLong(each -> each.idleFor(now)).sorted().toArray();
    long earlyAfter = idle.length > MOST_KEPT_READY ? idle[MOST_KEPT_READY] : Long.MAX_VALUE;
    long alwaysAfter = idle.length > MOST_HELD ? idle[MOST_HELD] : Long.MAX_VALUE;
    Predicate<Scope> isDue = scope -> scope.canBeDropped(now, earlyAfter, alwaysAfter);
    scopes.forEach(
        (owner, seen) -> {
          if (isDue.test(seen)) {
            scopes.computeIfPresent(
                owner, (same, scope) -> isDue.test(scope) ? drop(owner, scope, now) : scope);
          }
        });
    countBreakers(now);
  }

  /** Returns null, which takes it out of the table. */
  private @Nullable Scope drop(Owner owner, Scope scope, long now) {
    if (!warned.get() && !scope.hasLapsed(now) && warned.compareAndSet(false, true)) {
      log.warn(
          "Domain %s has more than %d tenants and keys, so the longest idle lose what this process knows of their rates and failures."
              .formatted(domain, MOST_HELD));
    }
    if (scope.rates != null) {
      parts.quotas().drop(idOf("share", owner));
    }
    Account account = scope.account;
    if (account != null) {
      parts.quotas().drop(idOf("account", owner));
      parts.policies().drop(account.breaker());
    }
    return null;
  }

  /** One alert for all tenants, since one tenant's breaker is that tenant's affair. */
  private void countBreakers(long now) {
    List<String> named = new ArrayList<>();
    int open = 0;
    int active = 0;
    int activeAndOpen = 0;
    int openings = 1;
    for (Map.Entry<Owner, Scope> entry : scopes.entrySet()) {
      Account account = entry.getValue().account;
      boolean isActive = account != null && entry.getValue().isActive(now);
      active += isActive ? 1 : 0;
      if (account != null && account.breaker().isOpen()) {
        if (++open <= MOST_NAMED) {
          named.add((entry.getKey().isKey() ? "key " : "") + entry.getKey().name());
        }
        if (isActive) {
          activeAndOpen++;
          openings = Math.max(openings, account.breaker().openingsInARow());
        }
      }
    }
    boolean most = activeAndOpen >= FEWEST_FOR_AN_OUTAGE && activeAndOpen > active / 2;
    if (most || status.mostAreOpen()) {
      parts.policies().reportBreaker(domain + " (most tenants)", most ? openings : 0);
    }
    status = new ScopesStatus(scopes.size(), open, List.copyOf(named), most);
  }

  /** Null until a call has had a share or credentials of its own. */
  public @Nullable ScopesStatus status() {
    return sweeps.wasStarted() ? status : null;
  }

  public boolean mostBreakersAreOpen() {
    return status.mostAreOpen();
  }

  /** Loses all tenants' state, as a new process would. No call is under way. */
  public void forget() {
    scopes.clear();
    status = ScopesStatus.NONE;
  }

  public void stop() {
    sweeps.stop();
  }
}
