package dev.agentresilience.autoconfigure;

import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.model.ChatSettings;
import dev.agentresilience.run.RunSettings;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.task.SchedulerSettings;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.ToolSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;

/**
 * Everything under {@code agent.resilience}, with every default filled in. A key that is in {@code
 * mistakes} has its default here, so that start-up can go on to find the other mistakes.
 *
 * @param defaults the settings of a domain that a tool has to itself
 * @param domains the configured domains, by name
 * @param modelDefaults the settings of the domains model and embedding, where they have no keys
 */
record ResilienceSettings(
    DomainDefinition defaults,
    Map<String, DomainDefinition> domains,
    DomainDefinition modelDefaults,
    ChatSettings chat,
    RunSettings run,
    StoreSettings store,
    AlertSettings alerts,
    Duration approvalValidFor,
    DiagnosisSettings diagnosis,
    Duration shutdownGrace,
    boolean schedulerEnabled,
    SchedulerSettings scheduler,
    @Nullable Long envelopeMaxCalls,
    List<ToolSettings> tools,
    List<Mistake> mistakes) {

  /** Never throws for what a user wrote: all that is wrong is in {@link #mistakes()}. */
  static ResilienceSettings read(Environment environment) {
    return new SettingsReader(environment).read();
  }

  /**
   * The key {@code enabled}. A value that is neither true nor false leaves the library on, so that
   * it is reported rather than taking every guard away.
   */
  static boolean isEnabled(Environment environment) {
    return new SettingsReader(environment).enabled();
  }
}
