package dev.agentresilience.tool.listed;

import dev.agentresilience.tool.MethodMistakes;
import dev.agentresilience.tool.ToolExpression;
import dev.agentresilience.tool.ToolParameters;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * SpEL from the settings, over a model's JSON arguments.
 *
 * @param names the arguments that it reads, which only the tool's schema can confirm
 */
record JsonExpression(ToolExpression expression, List<String> names) {
  private static final Pattern QUOTED = Pattern.compile("'[^']*'|\"[^\"]*\"");
  private static final Pattern VARIABLE = Pattern.compile("#([\\p{L}_$][\\p{L}\\d_$]*)");
  private static final Set<String> NO_ARGUMENTS = Set.of("run", "scope", "this", "root");

  /** Null, with a mistake reported, where the text is not a valid expression. */
  static @Nullable JsonExpression parse(String key, String text, MethodMistakes report) {
    List<String> names =
        VARIABLE
            .matcher(QUOTED.matcher(text).replaceAll(""))
            .results()
            .map(variable -> variable.group(1))
            .filter(name -> !NO_ARGUMENTS.contains(name))
            .distinct()
            .toList();
    ToolExpression parsed = ToolExpression.parse(key, text, new ToolParameters(names), report);
    return parsed == null ? null : new JsonExpression(parsed.readingMapsAsObjects(), names);
  }

  @Nullable Object[] valuesIn(JsonArguments arguments) {
    return names.stream().map(arguments.byName()::get).toArray();
  }
}
