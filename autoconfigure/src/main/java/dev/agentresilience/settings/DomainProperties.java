package dev.agentresilience.settings;

import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.domain.DomainSettings;
import dev.agentresilience.domain.DomainSettings.BreakerSettings;
import dev.agentresilience.domain.DomainSettings.BulkheadSettings;
import dev.agentresilience.domain.DomainSettings.HedgeSettings;
import dev.agentresilience.domain.DomainSettings.RetrySettings;
import dev.agentresilience.domain.DomainSettings.TimeoutSettings;
import dev.agentresilience.effect.EffectSettings;
import dev.agentresilience.quota.QuotaSettings;
import dev.agentresilience.scope.ScopeSettings;
import dev.agentresilience.scope.ShareSettings;
import dev.agentresilience.settings.annotation.Format;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The keys under {@code defaults} and {@code domains.<name>}.
 *
 * @param preset Values for a kind of dependency, which the keys beside it override.
 * @param credentials Whether each tenant has its own key here, and so its own breaker, retry
 *     budget, cooldown and rates.
 * @param calls Domains that the tools of this one call, for the envelope.
 * @param innerLayers Attempts of each retry layer inside an attempt, such as an SDK, by a name of
 *     your choice. For the envelope.
 */
public record DomainProperties(
    @Nullable Preset preset,
    @DefaultValue @NestedConfigurationProperty RetrySettings retry,
    @DefaultValue @NestedConfigurationProperty TimeoutSettings timeout,
    @DefaultValue @NestedConfigurationProperty BreakerSettings breaker,
    @DefaultValue @NestedConfigurationProperty BulkheadSettings bulkhead,
    @DefaultValue @NestedConfigurationProperty QuotaSettings rateLimit,
    @DefaultValue @NestedConfigurationProperty EffectSettings idempotency,
    @DefaultValue @NestedConfigurationProperty HedgeSettings hedge,
    @DefaultValue @NestedConfigurationProperty ShareSettings perScope,
    @DefaultValue("shared") ScopeSettings.Credentials credentials,
    @DefaultValue @Format(Format.Kind.DOMAIN) List<String> calls,
    @DefaultValue @Format(Format.Kind.ATTEMPTS_OR_UNKNOWN) Map<String, String> innerLayers) {

  /** The callees are those of {@link #calls} that form no cycle. */
  DomainDefinition toDefinition(List<String> callees, Map<String, ShareSettings> plans) {
    Map<String, Optional<Integer>> inner = new LinkedHashMap<>();
    innerLayers.forEach(
        (name, attempts) ->
            inner.put(
                name,
                attempts.equals("unknown")
                    ? Optional.empty()
                    : Optional.of(Integer.valueOf(attempts))));
    return new DomainDefinition(
        new DomainSettings(retry, timeout, breaker, bulkhead, hedge),
        rateLimit,
        idempotency,
        new DomainDefinition.Layers(List.copyOf(callees), Collections.unmodifiableMap(inner)),
        new ScopeSettings(credentials, perScope, plans));
  }
}
