package dev.agentresilience.test.harness;

import dev.agentresilience.Effect;
import org.jspecify.annotations.Nullable;

/**
 * A call of a tool or model that came as far as its body.
 *
 * @param occurrence counts the calls with this name, from 1
 * @param key the id of the effect's record, or null where there is no effect
 */
public record GuardedCall(
    String name, int occurrence, Effect effect, @Nullable String key, boolean hasReconcile) {}
