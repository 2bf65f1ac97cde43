package dev.agentresilience.tool;

import dev.agentresilience.Effect;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code tools.<name>} says in place of an annotation.
 *
 * @param reconcile a bean's name, a dot and a method's name
 */
public record ToolSettings(
    String name,
    @Nullable String domain,
    Effect effect,
    @Nullable String key,
    List<String> ignoreArguments,
    @Nullable String approveWhen,
    @Nullable String reconcile,
    boolean optional) {}
