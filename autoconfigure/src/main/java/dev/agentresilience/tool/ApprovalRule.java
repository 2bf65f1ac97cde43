package dev.agentresilience.tool;

import dev.agentresilience.effect.arguments.ReadableArguments;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** A tool's {@code approveWhen}: which calls need approval, and what the person is shown. */
public final class ApprovalRule {
  private static final Log log = LogFactory.getLog(ApprovalRule.class);

  private final String tool;
  private final ToolExpression expression;
  private final ToolParameters parameters;

  private final AtomicBoolean warned = new AtomicBoolean();

  public ApprovalRule(String tool, ToolExpression expression, ToolParameters parameters) {
    this.tool = tool;
    this.expression = expression;
    this.parameters = parameters;
  }

  /** Null, with a mistake reported, where the text is not a valid expression. */
  static @Nullable ApprovalRule parse(
      String tool, String text, ToolParameters parameters, MethodMistakes report) {
    ToolExpression expression = ToolExpression.parse("approveWhen", text, parameters, report);
    return expression == null ? null : new ApprovalRule(tool, expression, parameters);
  }

  /** Only a plain false lets a call through. */
  public boolean holds(@Nullable Object[] arguments, @Nullable String run, @Nullable String scope) {
    String fault;
    try {
      if (expression.evaluate(arguments, run, scope) instanceof Boolean needed) {
        return needed;
      }
      fault = "gave neither true nor false";
    } catch (RuntimeException failed) {
      // Its message may quote an argument.
      fault = "failed with " + failed.getClass().getName();
    }
    if (warned.compareAndSet(false, true)) {
      log.warn("approveWhen of tool " + tool + " " + fault + ". Such calls need approval.");
    }
    return true;
  }

  /**
   * An argument that effects ignore can still change what is done, so it counts if it is data. What
   * it caches does not.
   */
  Map<String, @Nullable Object> arguments(@Nullable Object[] values, List<Integer> compared) {
    Map<String, @Nullable Object> arguments = new LinkedHashMap<>();
    for (int index : parameters.own()) {
      if (compared.contains(index) || ReadableArguments.isData(values[index])) {
        arguments.put(parameters.nameOf(index), ToolParameters.comparedPart(values[index]));
      }
    }
    return arguments;
  }
}
