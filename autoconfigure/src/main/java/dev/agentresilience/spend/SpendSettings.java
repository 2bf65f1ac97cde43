package dev.agentresilience.spend;

import dev.agentresilience.settings.annotation.Range;
import java.time.ZoneId;
import java.util.List;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code spend} keys.
 *
 * @param limit Most money that the application spends in a period, such as 500/day.
 * @param perScope Most money that each tenant spends in a period, unless its plan says otherwise.
 * @param zone Time zone in which the periods begin.
 * @param maxOutput Most output tokens that are asked for under a limit on money, where a request
 *     names no maximum.
 */
public record SpendSettings(
    @DefaultValue List<SpendLimit> limit,
    @DefaultValue List<SpendLimit> perScope,
    @DefaultValue("UTC") ZoneId zone,
    @DefaultValue("4096") @Range(min = "1", max = "1000000") int maxOutput) {}
