package dev.agentresilience.actuate;

import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.call.spec.DomainActivity;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.quota.QuotaStatus;
import dev.agentresilience.scope.ScopesStatus;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One domain in this process, at one moment.
 *
 * @param attempts since the process started, as are the failures among them
 * @param failing whether the latest attempt has failed
 */
public record DomainSnapshot(
    String breaker,
    int permitsAvailable,
    int queued,
    double retryBudget,
    QuotaStatus quota,
    List<String> undeclaredCalls,
    @Nullable ScopesStatus scopes,
    long attempts,
    long failures,
    boolean failing,
    DomainActivity.@Nullable LastFailure lastFailure) {

  static Map<String, DomainSnapshot> ofAll(Engine engine) {
    Map<String, DomainSnapshot> states = new LinkedHashMap<>();
    for (Domain domain : engine.domains()) {
      DomainActivity activity = domain.activity();
      states.put(
          domain.name(),
          new DomainSnapshot(
              domain.breaker().state(),
              domain.permits().available(),
              domain.permits().queued(),
              domain.budget().balance(),
              domain.quota().status(),
              domain.undeclaredCalls(),
              domain.scopes().status(),
              activity.attempts(),
              activity.failures(),
              activity.isFailing(),
              activity.lastFailure()));
    }
    return states;
  }
}
