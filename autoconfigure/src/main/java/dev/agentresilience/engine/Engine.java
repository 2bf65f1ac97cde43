package dev.agentresilience.engine;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentScope;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.call.CallInterceptor;
import dev.agentresilience.call.context.CallerContexts;
import dev.agentresilience.call.context.FailureListener;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.call.threads.CallThreads;
import dev.agentresilience.call.threads.Shutdown;
import dev.agentresilience.domain.Pauses;
import dev.agentresilience.domain.PolicyRegistry;
import dev.agentresilience.effect.Effects;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.failure.ResultClassifiers;
import dev.agentresilience.journal.Journals;
import dev.agentresilience.quota.Quotas;
import dev.agentresilience.run.RecentRuns;
import dev.agentresilience.run.RunSettings;
import dev.agentresilience.scope.DomainScopes;
import dev.agentresilience.spend.SpendGuard;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.store.Visibility;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.value.ValueCodec;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The domains of one application, and the place where its tools and models get their guards. */
public final class Engine implements AutoCloseable {
  private final Effects effects;
  private final ApprovalService approvals;
  private final Journals journals;
  private final SpendGuard spend;
  private final PolicyRegistry policies;
  private final Quotas quotas;
  private final CallerContexts contexts;
  private final CallThreads threads;
  private final CallPlanner planner;
  private final DomainScopes.Parts scopes;
  private final Set<FailureListener> failureListeners = ConcurrentHashMap.newKeySet();
  private final Map<String, Domain> domains = new ConcurrentHashMap<>();

  /**
   * What an engine is built from.
   *
   * @param observations null where the application does not trace
   * @param scope null where the application has no tenants
   */
  public record Parts(
      Timekeeper time,
      FailureRules rules,
      ResultClassifiers resultClassifiers,
      PolicyRegistry policies,
      Quotas quotas,
      Effects effects,
      ApprovalService approvals,
      Journals journals,
      SpendGuard spend,
      RunSettings run,
      MeterRegistry meters,
      @Nullable ObservationRegistry observations,
      @Nullable AgentScope scope) {}

  public Engine(Parts parts) {
    policies = parts.policies();
    quotas = parts.quotas();
    effects = parts.effects();
    approvals = parts.approvals();
    journals = parts.journals();
    spend = parts.spend();
    contexts = new CallerContexts(parts.time(), parts.run(), parts.scope());
    threads = new CallThreads(parts.time());
    scopes =
        new DomainScopes.Parts(
            policies, quotas, parts.time(), parts.meters(), threads::resume, parts.scope());
    planner = new CallPlanner(parts, contexts, threads, failureListeners);
  }

  /** Adds a domain unless one of that name exists. */
  public void define(String name, DomainDefinition definition) {
    domains.computeIfAbsent(
        DomainNames.canonical(name),
        canonical ->
            new Domain(
                name,
                definition,
                policies.create(name, definition.settings()),
                quotas.create(name, definition.quota()),
                pauses().ofDomain(canonical),
                new DomainScopes(
                    name, definition.settings(), definition.quota(), definition.scopes(), scopes)));
  }

  public Domain domain(String name) {
    Domain domain = domains.get(name);
    if (domain == null) {
      domain = domains.get(DomainNames.canonical(name));
    }
    if (domain == null) {
      throw new IllegalArgumentException(
          "There is no such domain. Configure it under agent.resilience.domains: " + name);
    }
    return domain;
  }

  public List<Domain> domains() {
    return domains.values().stream().sorted(Comparator.comparing(Domain::name)).toList();
  }

  /** Guards a tool whose domains have been defined. */
  public GuardedOperation guard(ToolSpec spec) {
    return new GuardedOperation(planner.plan(spec, this::domain));
  }

  /** For a test, before any tool has its guard. */
  public void interceptWith(CallInterceptor interceptor) {
    planner.interceptWith(interceptor);
  }

  /** Loses all that it holds in memory about calls, as a new process would. None is under way. */
  public void forget() {
    policies.forget();
    quotas.forget();
    for (Domain domain : domains.values()) {
      domain.replace(
          policies.create(domain.name(), domain.settings()),
          quotas.create(domain.name(), domain.definition().quota()));
    }
    planner.watchdog().forgetAll();
    effects.forgetClaims();
    spend.forget();
    recentRuns().forget();
  }

  public CallerContexts contexts() {
    return contexts;
  }

  /** Those who hear of every call that fails, for as long as they are in this set. */
  public Set<FailureListener> failureListeners() {
    return failureListeners;
  }

  /** Whether it keeps records: of effects, of approvals, or of money under a limit. */
  public boolean needsStore() {
    return effects.hasTools() || approvals.hasTools() || spend.needsStore();
  }

  public AgentResilience agentResilience() {
    return new DefaultAgentResilience(this);
  }

  /** What the calling thread's tenant may see. */
  public Visibility callersVisibility() {
    return new Visibility(() -> contexts.tenants().visibleTo(contexts.current()));
  }

  public boolean hasTenants() {
    return contexts.tenants().isRequired();
  }

  public Effects effects() {
    return effects;
  }

  public SpendGuard spend() {
    return spend;
  }

  public Journals journals() {
    return journals;
  }

  /** For work that goes on after a wait for the store, whose own threads it must not hold. */
  public Executor resumingExecutor() {
    return threads::resume;
  }

  public ValueCodec values() {
    return effects.values();
  }

  public Pauses pauses() {
    return policies.pauses();
  }

  public RecentRuns recentRuns() {
    return contexts.runs().recent();
  }

  public Shutdown shutdown() {
    return planner.shutdown();
  }

  @Override
  public void close() {
    domains.values().forEach(domain -> domain.scopes().stop());
    threads.close();
  }
}
