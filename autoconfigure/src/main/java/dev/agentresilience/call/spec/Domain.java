package dev.agentresilience.call.spec;

import dev.agentresilience.domain.Breaker;
import dev.agentresilience.domain.BulkheadPermits;
import dev.agentresilience.domain.DomainPolicies;
import dev.agentresilience.domain.DomainSettings;
import dev.agentresilience.domain.Pauses;
import dev.agentresilience.domain.RetryBudget;
import dev.agentresilience.domain.RetryPolicy;
import dev.agentresilience.quota.Quota;
import dev.agentresilience.scope.Account;
import dev.agentresilience.scope.DomainScopes;
import dev.agentresilience.scope.Share;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.time.Timekeeper;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** One outside dependency at run time: its settings and the state of its policies. */
public final class Domain {
  private static final Log log = LogFactory.getLog(Domain.class);

  private final String name;
  private final DomainDefinition definition;
  private final DomainSettings settings;
  private volatile RetryPolicy retries;
  private volatile RetryBudget budget;
  private volatile Breaker breaker;
  private volatile BulkheadPermits permits;
  private volatile Quota quota;
  private final Pauses.Switch pause;
  private final DomainActivity activity;
  private final long attemptNanos;
  private final long totalNanos;
  private final boolean isolated;

  private final Map<String, Boolean> declaredByCallee;
  private final Set<String> warnedOf;
  private final DomainScopes scopes;
  private final @Nullable Share share;

  public Domain(
      String name,
      DomainDefinition definition,
      DomainPolicies policies,
      Quota quota,
      Pauses.Switch pause,
      DomainScopes scopes) {
    this.scopes = scopes;
    share = null;
    declaredByCallee = new ConcurrentHashMap<>();
    warnedOf = ConcurrentHashMap.newKeySet();
    this.name = name;
    this.definition = definition;
    this.quota = quota;
    this.pause = pause;
    activity = new DomainActivity();
    settings = definition.settings();
    retries = policies.retries();
    budget = policies.budget();
    breaker = policies.breaker();
    permits = policies.permits();
    attemptNanos = Timekeeper.nanosOf(settings.timeout().attempt());
    totalNanos = Timekeeper.nanosOf(settings.timeout().total());
    isolated = settings.timeout().isolation() == DomainSettings.Isolation.THREAD;
  }

  private Domain(Domain whole, Share share) {
    this.share = share;
    Account own = share.account();
    budget = own == null ? whole.budget : own.budget();
    breaker = own == null ? whole.breaker : own.breaker();
    quota = own == null ? whole.quota : own.quota();
    name = whole.name;
    definition = whole.definition;
    settings = whole.settings;
    retries = whole.retries;
    permits = whole.permits;
    pause = whole.pause;
    activity = whole.activity;
    attemptNanos = whole.attemptNanos;
    totalNanos = whole.totalNanos;
    isolated = whole.isolated;
    declaredByCallee = whole.declaredByCallee;
    warnedOf = whole.warnedOf;
    scopes = whole.scopes;
  }

  /** The domain as one call of a tenant sees it. With an account, three policies are its own. */
  public Domain narrowedTo(Share own) {
    return new Domain(this, own);
  }

  /** Null unless it has been {@linkplain #narrowedTo narrowed}. */
  public @Nullable Share share() {
    return share;
  }

  public DomainScopes scopes() {
    return scopes;
  }

  /** Goes on with the policies of a new process. No call is under way. */
  public void replace(DomainPolicies policies, Quota newQuota) {
    retries = policies.retries();
    budget = policies.budget();
    breaker = policies.breaker();
    permits = policies.permits();
    quota = newQuota;
    scopes.forget();
  }

  public String name() {
    return name;
  }

  public DomainDefinition definition() {
    return definition;
  }

  public DomainSettings settings() {
    return settings;
  }

  public RetryPolicy retries() {
    return retries;
  }

  public RetryBudget budget() {
    return budget;
  }

  public Breaker breaker() {
    return breaker;
  }

  public BulkheadPermits permits() {
    return permits;
  }

  public long attemptNanos() {
    return attemptNanos;
  }

  public long totalNanos() {
    return totalNanos;
  }

  public boolean isolated() {
    return isolated;
  }

  public boolean isPaused() {
    return pause.pause() != null;
  }

  public DomainActivity activity() {
    return activity;
  }

  public Quota quota() {
    return quota;
  }

  public Pauses.Switch pauseSwitch() {
    return pause;
  }

  /** The domains that this one's tools have called although its {@code calls} lacks them. */
  public List<String> undeclaredCalls() {
    return declaredByCallee.entrySet().stream()
        .filter(entry -> !entry.getValue())
        .map(Map.Entry::getKey)
        .sorted()
        .toList();
  }

  /** True once for each topic, over all tenants. */
  public boolean isFirstWarningOf(String topic) {
    return warnedOf.add(topic);
  }

  public void called(Domain callee) {
    if (!callee.name.equals(name) && !declaredByCallee.containsKey(callee.name)) {
      String wanted = DomainNames.canonical(callee.name);
      boolean declared =
          definition.layers().calls().stream().map(DomainNames::canonical).anyMatch(wanted::equals);
      if (declaredByCallee.putIfAbsent(callee.name, declared) == null && !declared) {
        log.warn(
            "A tool of domain %s called domain %s, which the envelope does not count. Add it to agent.resilience.domains.%s.calls."
                .formatted(name, callee.name, name));
      }
    }
  }
}
