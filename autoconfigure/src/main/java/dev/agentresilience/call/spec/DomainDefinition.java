package dev.agentresilience.call.spec;

import dev.agentresilience.domain.DomainSettings;
import dev.agentresilience.effect.EffectSettings;
import dev.agentresilience.quota.QuotaSettings;
import dev.agentresilience.scope.ScopeSettings;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** All the settings of one domain, one part for each policy. */
public record DomainDefinition(
    DomainSettings settings,
    QuotaSettings quota,
    EffectSettings effects,
    Layers layers,
    ScopeSettings scopes) {

  /**
   * What the application declares about the layers below a domain.
   *
   * @param calls the domains that this one's tools call
   * @param inner the attempts of each retry layer inside an attempt; empty where declared unknown
   */
  public record Layers(List<String> calls, Map<String, Optional<Integer>> inner) {}
}
