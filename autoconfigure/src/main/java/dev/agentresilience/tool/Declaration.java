package dev.agentresilience.tool;

import dev.agentresilience.call.ToolSpec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An annotated method as it was read.
 *
 * @param compared the positions of the arguments that make two calls the same
 * @param silentOnTransactions whether the application can have transactions, and the method names
 *     no propagation
 */
record Declaration(
    ToolSpec spec,
    @Nullable ToolExpression key,
    @Nullable ToolExpression tokens,
    @Nullable ApprovalRule approval,
    List<Integer> compared,
    List<Companion> fallbacks,
    @Nullable Companion reconcile,
    boolean silentOnTransactions) {}
