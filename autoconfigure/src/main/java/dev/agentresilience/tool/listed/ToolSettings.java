package dev.agentresilience.tool.listed;

import dev.agentresilience.Effect;
import dev.agentresilience.settings.annotation.Format;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The keys under {@code tools.<name>}, which stand in for an annotation.
 *
 * @param domain A configured domain. If unset, one named as the tool, with the defaults.
 * @param effect Whether the tool is safe to repeat. It must be set.
 * @param key SpEL over the JSON arguments, #run and #scope that tells one effect from another.
 * @param ignoreArguments Arguments that a repeat may word differently.
 * @param approveWhen SpEL over the JSON arguments. When true, the call needs an approval.
 * @param reconcile Bean and method, as bean.method, that find out whether the effect happened.
 * @param optional Whether a model in a task may do without the tool while it is unavailable.
 */
public record ToolSettings(
    @Nullable String domain,
    Effect effect,
    @Nullable String key,
    @DefaultValue List<String> ignoreArguments,
    @Format(Format.Kind.CONDITION) @Nullable String approveWhen,
    @Nullable String reconcile,
    @DefaultValue("false") boolean optional) {}
