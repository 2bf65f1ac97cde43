package dev.agentresilience.tool;

import dev.agentresilience.effect.arguments.ToolKey;
import java.lang.reflect.Type;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a person's edits of a call to an annotated method are checked against.
 *
 * @param parameters those that no framework passes, in their order
 * @param count the number of all its parameters
 */
public record EditableMethod(List<Parameter> parameters, int count, @Nullable ToolExpression key) {
  /** The index is its position among all parameters. */
  public record Parameter(int index, String name, Type type) {}

  public boolean isInKey(Parameter parameter) {
    return key != null && key.reads(parameter.index());
  }

  /** The key for these arguments. It throws where the key needs more than those. */
  public @Nullable ToolKey keyOf(
      Function<Parameter, @Nullable Object> arguments,
      @Nullable String run,
      @Nullable String scope) {
    if (key == null) {
      return null;
    }
    @Nullable Object[] values = new Object[count];
    for (Parameter parameter : parameters) {
      if (isInKey(parameter)) {
        values[parameter.index()] = arguments.apply(parameter);
      }
    }
    return KeyConverter.evaluate(key, values, run, scope);
  }
}
