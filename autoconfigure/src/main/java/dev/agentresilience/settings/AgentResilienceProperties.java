package dev.agentresilience.settings;

import dev.agentresilience.model.ChatSettings;
import dev.agentresilience.run.RunSettings;
import dev.agentresilience.settings.annotation.Range;
import dev.agentresilience.spend.Price;
import dev.agentresilience.spend.SpendSettings;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.tool.listed.ToolSettings;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The keys under {@code agent.resilience}. Each is a component of this record or of one that it
 * holds, from which the build also makes the metadata for IDEs. The bean is {@link
 * ResilienceSettings}.
 *
 * @param enabled Whether tools are guarded at all.
 * @param tasks Tasks by name: commands, and the keys of AgentTask methods.
 * @param tools Guards for tools that cannot be annotated, by the name of the tool.
 * @param prices Prices for a million tokens, by the name of the model.
 * @param plans Limits of tenants, by the name that AgentScope.planOf gives.
 * @param defaults Keys for every domain that does not set them, itself or by its preset.
 * @param domains Retry domains by name, one for each outside dependency. Each takes the same keys
 *     as defaults.
 */
@ConfigurationProperties(ResilienceSettings.PREFIX)
public record AgentResilienceProperties(
    @DefaultValue("true") boolean enabled,
    @DefaultValue Scheduler scheduler,
    @DefaultValue Map<String, TaskProperties> tasks,
    @DefaultValue @NestedConfigurationProperty StoreSettings store,
    @DefaultValue @NestedConfigurationProperty AlertSettings alerts,
    @DefaultValue Approval approval,
    @DefaultValue Diagnosis diagnosis,
    @DefaultValue Shutdown shutdown,
    @DefaultValue @NestedConfigurationProperty RunSettings run,
    @DefaultValue Envelope envelope,
    @DefaultValue @NestedConfigurationProperty ChatSettings chat,
    @DefaultValue Map<String, ToolSettings> tools,
    @DefaultValue Map<String, Price> prices,
    @DefaultValue @NestedConfigurationProperty SpendSettings spend,
    @DefaultValue Map<String, PlanProperties> plans,
    @DefaultValue @NestedConfigurationProperty DomainProperties defaults,
    @DefaultValue Map<String, DomainProperties> domains) {

  /**
   * The {@code scheduler} keys.
   *
   * @param enabled Whether scheduled background work runs. Tests can turn it off.
   * @param workers Most attempts of tasks at once in this process.
   * @param pollInterval How often the store is asked for runs that are due.
   * @param lease How long after the last sign of life of its worker a run is taken over. If unset,
   *     defaults.idempotency.lease.
   */
  public record Scheduler(
      @DefaultValue("true") boolean enabled,
      @DefaultValue("10") @Range(min = "1", max = "10000") int workers,
      @DefaultValue("500ms") @Range(min = "10ms", max = "1d") Duration pollInterval,
      @Range(min = "100ms", max = "1d") @Nullable Duration lease) {}

  /**
   * The {@code diagnosis} keys.
   *
   * @param enabled Whether a chat model reads the redacted errors of each dead letter and adds its
   *     guess.
   * @param bean Name of the ChatModel bean to ask. If unset, the one that is injected.
   */
  public record Diagnosis(@DefaultValue("false") boolean enabled, @Nullable String bean) {}

  /**
   * The {@code approval} keys.
   *
   * @param validFor How long a request waits for a decision, and how long a decision then holds.
   */
  public record Approval(
      @DefaultValue("24h") @Range(min = "1ms", max = "365d") Duration validFor) {}

  /**
   * The {@code shutdown} keys.
   *
   * @param grace Time that running attempts and pending writes get at shutdown.
   */
  public record Shutdown(@DefaultValue("20s") @Range(min = "0", max = "365d") Duration grace) {}

  /**
   * The {@code envelope} keys.
   *
   * @param maxCalls Start-up fails if the worst case of a domain is above this, or unknown.
   */
  public record Envelope(@Range(min = "1", max = "1000000000000") @Nullable Long maxCalls) {}
}
