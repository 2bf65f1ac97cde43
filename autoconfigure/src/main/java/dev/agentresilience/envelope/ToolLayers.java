package dev.agentresilience.envelope;

import dev.agentresilience.Effect;
import java.util.List;

/**
 * What the envelope needs to know of one tool.
 *
 * @param guardedFallbacks the fallbacks that are tools themselves
 * @param plainFallbacks how many of its fallbacks are ordinary methods
 */
record ToolLayers(
    String name,
    String domain,
    Effect effect,
    List<ToolLayers> guardedFallbacks,
    int plainFallbacks) {}
