package dev.agentresilience.engine;

import dev.agentresilience.call.AttemptClassifier;
import dev.agentresilience.call.CallInterceptor;
import dev.agentresilience.call.CallPlan;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.FailureReporter;
import dev.agentresilience.call.NestedFailureTracker;
import dev.agentresilience.call.ToolCosts;
import dev.agentresilience.call.context.CallerContexts;
import dev.agentresilience.call.context.FailureListener;
import dev.agentresilience.call.effect.EffectStage;
import dev.agentresilience.call.metrics.CallMeters;
import dev.agentresilience.call.retry.RetryStage;
import dev.agentresilience.call.spec.AttemptTarget;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.call.stage.ApprovalStage;
import dev.agentresilience.call.stage.CancellationStage;
import dev.agentresilience.call.stage.EditedEffectStage;
import dev.agentresilience.call.stage.JournalEffectStage;
import dev.agentresilience.call.stage.JournalStage;
import dev.agentresilience.call.stage.PreconditionsStage;
import dev.agentresilience.call.stage.RunLimitsStage;
import dev.agentresilience.call.stage.ScopeStage;
import dev.agentresilience.call.stage.TokenEstimateStage;
import dev.agentresilience.call.stage.TracingStage;
import dev.agentresilience.call.threads.CallThreads;
import dev.agentresilience.call.threads.Shutdown;
import dev.agentresilience.call.threads.Watchdog;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes each tool's plan. It is the only class that knows all the stages. */
final class CallPlanner {
  private final Engine.Parts parts;
  private final CallerContexts contexts;
  private final Watchdog watchdog;
  private final CallThreads threads;
  private final Shutdown shutdown;
  private final AttemptClassifier classifier;
  private final FailureReporter failures;
  private volatile @Nullable CallInterceptor interceptor;

  CallPlanner(
      Engine.Parts parts,
      CallerContexts contexts,
      CallThreads threads,
      Collection<FailureListener> listeners) {
    this.parts = parts;
    this.contexts = contexts;
    this.threads = threads;
    watchdog = new Watchdog(parts.time());
    shutdown =
        new Shutdown(
            parts.time(),
            () -> watchdog.watched() + parts.effects().activeClaims() + parts.spend().settling());
    NestedFailureTracker nestedFailures = new NestedFailureTracker();
    classifier = new AttemptClassifier(parts.rules(), parts.resultClassifiers(), nestedFailures);
    failures = new FailureReporter(nestedFailures, listeners);
  }

  /** A call enters these from the top, and leaves them from the bottom. */
  private List<CallStage> stages(ToolSpec spec, Domain domain, List<AttemptTarget> fallbacks) {
    List<CallStage> stages = new ArrayList<>();
    if (interceptor != null) {
      stages.add(interceptor.stageFor(spec));
    }
    if (parts.observations() != null) {
      stages.add(new TracingStage(parts.observations()));
    }
    stages.add(new PreconditionsStage(shutdown));
    // Before the effect, so that a cancellation's interrupt comes after its record.
    if (spec.hasEffect() || spec.hasTokens()) {
      stages.add(new CancellationStage());
    }
    if (spec.hasEffect() && spec.hasApproval()) {
      stages.add(new EditedEffectStage(parts.approvals(), contexts.tenants()));
    }
    if (spec.hasEffect() || spec.hasApproval()) {
      stages.add(new JournalStage());
    }
    stages.add(new RunLimitsStage());
    if (spec.hasTokens()) {
      stages.add(new TokenEstimateStage());
    }
    // Before the effect, whose reconcile uses the tenant's credentials too.
    if (domain.scopes().isUsed() || spec.hasTokens()) {
      stages.add(new ScopeStage());
    }
    if (spec.hasEffect()) {
      stages.add(new EffectStage(spec, domain, parts.effects(), contexts.tenants()));
      stages.add(new JournalEffectStage());
    }
    // After the effect, so that a stored result needs no approval.
    if (spec.hasApproval()) {
      stages.add(new ApprovalStage(parts.approvals(), contexts.tenants()));
    }
    stages.add(new RetryStage(spec, domain, fallbacks));
    return List.copyOf(stages);
  }

  CallPlan plan(ToolSpec spec, Function<String, Domain> domains) {
    Domain domain = domains.apply(spec.domain());
    List<AttemptTarget> fallbacks =
        spec.fallbacks().stream().map(fallback -> targetOf(fallback, domains)).toList();
    List<CallStage> stages = stages(spec, domain, fallbacks);
    return new CallPlan(
        spec,
        domain,
        stages,
        stages.stream().allMatch(CallStage::isInstant),
        classifier,
        failures,
        new CallMeters(parts.meters(), spec.name(), domain.name()),
        new ToolCosts(spec, parts.spend(), parts.rules()),
        contexts,
        parts.time(),
        watchdog,
        threads,
        shutdown,
        interceptor);
  }

  private static AttemptTarget targetOf(
      ToolSpec.Fallback fallback, Function<String, Domain> domains) {
    return new AttemptTarget(
        AttemptTarget.Role.FALLBACK,
        fallback.style(),
        fallback.domain() == null ? null : domains.apply(fallback.domain()));
  }

  Shutdown shutdown() {
    return shutdown;
  }

  void interceptWith(CallInterceptor interceptor) {
    this.interceptor = interceptor;
  }

  Watchdog watchdog() {
    return watchdog;
  }
}
