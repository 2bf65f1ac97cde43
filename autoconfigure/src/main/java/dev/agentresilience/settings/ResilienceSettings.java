package dev.agentresilience.settings;

import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.model.ChatSettings;
import dev.agentresilience.run.RunSettings;
import dev.agentresilience.settings.AgentResilienceProperties.Diagnosis;
import dev.agentresilience.spend.Price;
import dev.agentresilience.spend.SpendSettings;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.task.definition.SchedulerSettings;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.listed.ToolSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.core.env.Environment;

/**
 * Everything under {@code agent.resilience}, with every default filled in. A key that is in {@code
 * mistakes} has its default here, so that start-up can go on to find the other mistakes.
 *
 * @param defaults the settings of a domain that a tool has to itself
 * @param domains the configured domains, by name
 * @param modelDefaults the settings of the domains model and embedding, where they have no keys
 */
public record ResilienceSettings(
    DomainDefinition defaults,
    Map<String, DomainDefinition> domains,
    DomainDefinition modelDefaults,
    ChatSettings chat,
    RunSettings run,
    StoreSettings store,
    AlertSettings alerts,
    Duration approvalValidFor,
    Diagnosis diagnosis,
    Duration shutdownGrace,
    boolean schedulerEnabled,
    SchedulerSettings scheduler,
    @Nullable Long envelopeMaxCalls,
    Map<String, ToolSettings> tools,
    Map<String, Price> prices,
    SpendSettings spend,
    Map<String, PlanProperties> plans,
    List<Mistake> mistakes) {

  public static final String PREFIX = "agent.resilience";

  /** Never throws for what a user wrote: all that is wrong is in {@link #mistakes()}. */
  public static ResilienceSettings read(Environment environment) {
    return new SettingsBinder(environment).bind();
  }

  /** The names under {@code tools}, for what is made too early for the bean. It binds nothing. */
  public static List<String> toolNames(Environment environment) {
    return hasKeysUnder(environment, "tools")
        ? PropertyMatcher.namesIn("tools", new PropertyMatcher(environment).entries.keySet())
        : List.of();
  }

  /** Lets what runs before the bean exists skip a second reading of all keys. */
  public static boolean hasKeysUnder(Environment environment, String group) {
    ConfigurationPropertyName name = ConfigurationPropertyName.of(PREFIX + "." + group);
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      if (source.containsDescendantOf(name) == ConfigurationPropertyState.PRESENT) {
        return true;
      }
    }
    return false;
  }

  /**
   * One switch, for a condition. A value that is neither true nor false counts as the default, so
   * that a typo in {@code enabled} is reported rather than taking every guard away.
   */
  public static boolean isOn(Environment environment, String key) {
    boolean standard =
        (boolean) DeclaredKey.named(AgentResilienceProperties.class, key).defaultValue();
    try {
      return Binder.get(environment)
          .bind(PREFIX + "." + key, Boolean.class)
          .orElseGet(() -> standard);
    } catch (BindException malformed) {
      return standard;
    }
  }
}
