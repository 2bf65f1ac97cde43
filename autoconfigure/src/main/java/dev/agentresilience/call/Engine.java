package dev.agentresilience.call;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentScope;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.domain.Pauses;
import dev.agentresilience.domain.PolicyRegistry;
import dev.agentresilience.effect.Effects;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.quota.Quotas;
import dev.agentresilience.run.RecentRuns;
import dev.agentresilience.run.RunSettings;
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
import org.jspecify.annotations.Nullable;

/** The domains of one application, and what their calls share. */
public final class Engine implements AutoCloseable {
  final Timekeeper time;
  final FailureRules rules;
  final Effects effects;
  final ApprovalService approvals;
  final MeterRegistry meters;
  final @Nullable ObservationRegistry observations;
  final RunSettings runSettings;
  final Tenants tenants;
  final Watchdog watchdog;
  final CallThreads threads;
  final NestedFailureTracker nestedFailures = new NestedFailureTracker();
  final Shutdown shutdown;
  final Set<FailureWatch> watches = ConcurrentHashMap.newKeySet();

  private final PolicyRegistry policies;
  private final Quotas quotas;
  private final RecentRuns recentRuns;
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
      PolicyRegistry policies,
      Quotas quotas,
      Effects effects,
      ApprovalService approvals,
      RunSettings run,
      MeterRegistry meters,
      @Nullable ObservationRegistry observations,
      @Nullable AgentScope scope) {}

  public Engine(Parts parts) {
    time = parts.time();
    rules = parts.rules();
    policies = parts.policies();
    quotas = parts.quotas();
    effects = parts.effects();
    approvals = parts.approvals();
    runSettings = parts.run();
    meters = parts.meters();
    observations = parts.observations();
    tenants = new Tenants(parts.scope());
    recentRuns = new RecentRuns(time);
    watchdog = new Watchdog(time);
    threads = new CallThreads(time);
    shutdown = new Shutdown(time, () -> watchdog.watched() + effects.underWay());
    CallerContextAccessor.register();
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
                pauses().ofDomain(canonical)));
  }

  public Domain domain(String name) {
    Domain domain = domains.get(domains.containsKey(name) ? name : DomainNames.canonical(name));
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
    GuardedOperation operation = new GuardedOperation(this, spec);
    if (operation.effect != null) {
      effects.register(operation.effect);
    }
    if (spec.hasApproval()) {
      approvals.expectRequests();
    }
    return operation;
  }

  /** Whether a tool keeps records: of its effects, or of approvals. */
  public boolean needsStore() {
    return effects.hasTools() || approvals.hasTools();
  }

  public AgentResilience agentResilience() {
    return new DefaultAgentResilience(this);
  }

  /** What the calling thread's tenant may see. */
  public Visibility callersVisibility() {
    return new Visibility(() -> tenants.current(CallerContext.current(this)));
  }

  public boolean hasTenants() {
    return tenants.isRequired();
  }

  public ValueCodec values() {
    return effects.values();
  }

  public Pauses pauses() {
    return policies.pauses();
  }

  public RecentRuns recentRuns() {
    return recentRuns;
  }

  public Shutdown shutdown() {
    return shutdown;
  }

  @Override
  public void close() {
    threads.close();
  }
}
