package dev.agentresilience.autoconfigure.store;

import dev.agentresilience.tool.Mistake;
import java.util.List;

/** What is wrong with the {@code store} keys. While there is anything, records are in memory. */
public record StoreMistakes(List<Mistake> mistakes) {}
