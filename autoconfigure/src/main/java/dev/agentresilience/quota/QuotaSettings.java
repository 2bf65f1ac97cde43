package dev.agentresilience.quota;

import java.time.Duration;
import java.util.List;

/** A domain's {@code rate-limit} keys. Each list may be empty. */
public record QuotaSettings(
    List<Rate> requests,
    List<Rate> inputTokens,
    List<Rate> outputTokens,
    List<Rate> tokens,
    long outputReserve,
    Duration maxWait,
    Duration maxCooldown) {}
