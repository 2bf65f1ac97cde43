package dev.agentresilience.sample.agent;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;

/** The model's typed answer. It is asked again if what it says does not fit this. */
public record Assessment(
    @JsonPropertyDescription("One sentence for each reason to decline the quote")
        List<String> objections,
    @JsonPropertyDescription("The sku of each article whose list price was a cached one")
        List<String> cachedPrices,
    @JsonPropertyDescription("The sku of each article for which a tool failed")
        List<String> unchecked) {}
