package dev.agentresilience.tool;

import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.effect.arguments.Arguments;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An annotated method as it was read.
 *
 * @param compared the positions of the arguments that make two calls the same
 * @param parameters those of the compared arguments, by their place among them
 * @param own the positions of the arguments that no framework passes
 */
record ToolDeclaration(
    ToolSpec spec,
    @Nullable ToolExpression key,
    @Nullable ToolExpression tokens,
    @Nullable ApprovalRule approval,
    List<Integer> compared,
    Map<String, Arguments.Parameter> parameters,
    List<Integer> own,
    List<RecoveryMethod> fallbacks,
    @Nullable RecoveryMethod reconcile,
    @Nullable UndoMethod undo) {}
