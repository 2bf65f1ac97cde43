package dev.agentresilience.sample.agent;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the agent made of a quote.
 *
 * @param objections why the quote was declined; empty if it was ordered
 * @param cachedPrices the articles that were compared with a cached price
 * @param order null if the quote was declined
 */
public record Verdict(List<String> objections, List<String> cachedPrices, @Nullable Order order) {}
