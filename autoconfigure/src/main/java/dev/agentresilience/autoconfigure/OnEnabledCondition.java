package dev.agentresilience.autoconfigure;

import dev.agentresilience.settings.ResilienceSettings;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Reads {@code agent.resilience.enabled}. Boot's own condition would take a typo for "off". */
abstract class OnEnabledCondition extends SpringBootCondition {
  private final boolean wanted;

  private OnEnabledCondition(boolean wanted) {
    this.wanted = wanted;
  }

  @Override
  public ConditionOutcome getMatchOutcome(
      ConditionContext context, AnnotatedTypeMetadata metadata) {
    boolean enabled = ResilienceSettings.isOn(context.getEnvironment(), "enabled");
    return new ConditionOutcome(enabled == wanted, "agent.resilience.enabled is " + enabled);
  }

  static final class On extends OnEnabledCondition {
    On() {
      super(true);
    }
  }

  static final class Off extends OnEnabledCondition {
    Off() {
      super(false);
    }
  }
}
