package dev.agentresilience.envelope;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The most that one call into a domain can cause.
 *
 * @param owner the outermost domain that retries in the costliest outage, or null if none does
 * @param layers the domain's own; those of the domains in {@code calls} are in their entries
 * @param worstCase no domain sees more calls than this, whatever fails
 * @param inOutage the calls sent while the services at the end of {@code calls} are down
 * @param worstCaseTime {@code timeout.total}, plus that of each fallback that is a tool
 */
public record DomainEnvelope(
    String domain,
    @Nullable String owner,
    List<Layer> layers,
    List<String> calls,
    List<String> tools,
    CallCount worstCase,
    CallCount inOutage,
    Duration worstCaseTime) {}
