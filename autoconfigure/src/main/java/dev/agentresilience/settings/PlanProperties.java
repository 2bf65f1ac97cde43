package dev.agentresilience.settings;

import dev.agentresilience.scope.ShareSettings;
import dev.agentresilience.spend.SpendLimit;
import java.util.List;
import java.util.Map;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The keys under {@code plans.<name>}, for the tenants to which {@code AgentScope.planOf} gives
 * that name.
 *
 * @param spend Most money that each of these tenants spends in a period, in place of
 *     spend.per-scope.
 * @param domains Share of each of these tenants in a domain. A key here replaces the same key under
 *     the per-scope of that domain.
 */
public record PlanProperties(
    @DefaultValue List<SpendLimit> spend, @DefaultValue Map<String, ShareSettings> domains) {}
