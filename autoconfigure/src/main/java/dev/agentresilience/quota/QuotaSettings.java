package dev.agentresilience.quota;

import dev.agentresilience.settings.annotation.Range;
import java.time.Duration;
import java.util.List;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * A domain's {@code rate-limit} keys.
 *
 * @param requests Requests in a period, as one rate or several: 50/m, 5/10s.
 * @param inputTokens Input tokens in a period, as one rate or several: 40000/m, 1000000/d.
 * @param outputTokens Output tokens in a period, as one rate or several.
 * @param tokens Input and output tokens together in a period, as one rate or several.
 * @param outputReserve Output tokens to reserve where the request names no maximum.
 * @param maxWait Longest wait for quota; a longer one is refused at once. If unset, timeout.total.
 * @param maxCooldown Longest that one throttle pauses the domain. 0 turns pausing off.
 */
public record QuotaSettings(
    @DefaultValue List<Rate> requests,
    @DefaultValue List<Rate> inputTokens,
    @DefaultValue List<Rate> outputTokens,
    @DefaultValue List<Rate> tokens,
    @DefaultValue("1024") @Range(min = "0", max = "1000000000") long outputReserve,
    @Range(min = "0", max = "365d") Duration maxWait,
    @DefaultValue("5m") @Range(min = "0", max = "365d") Duration maxCooldown) {}
