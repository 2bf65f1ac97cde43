package dev.agentresilience.autoconfigure;

import dev.agentresilience.tool.Mistake;
import java.util.List;

/** What is wrong with the {@code store} keys. While there is anything, records are in memory. */
record StoreMistakes(List<Mistake> mistakes) {}
