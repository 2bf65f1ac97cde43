package dev.agentresilience.settings;

import dev.agentresilience.spend.SpendLimit;
import java.util.List;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The keys under {@code plans.<name>}, for the tenants to which {@code AgentScope.planOf} gives
 * that name.
 *
 * @param spend Most money that each of these tenants spends in a period, in place of
 *     spend.per-scope.
 */
public record PlanProperties(@DefaultValue List<SpendLimit> spend) {}
