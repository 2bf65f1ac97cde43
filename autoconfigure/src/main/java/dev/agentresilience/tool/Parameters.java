package dev.agentresilience.tool;

import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.annotation.MergedAnnotations;

/** The parameters of a tool, by the names that its annotation may use. */
final class Parameters {
  /** What a framework passes beside the model's arguments, and what differs on every repeat. */
  private static final Set<String> FRAMEWORK_TYPES =
      Set.of(
          "org.springframework.ai.chat.model.ToolContext",
          "org.springframework.ai.mcp.annotation.McpMeta",
          "org.springframework.ai.mcp.annotation.McpProgressToken",
          "org.springframework.ai.mcp.annotation.context.McpSyncRequestContext",
          "org.springframework.ai.mcp.annotation.context.McpAsyncRequestContext",
          "io.modelcontextprotocol.server.McpSyncServerExchange",
          "io.modelcontextprotocol.server.McpAsyncServerExchange",
          "io.modelcontextprotocol.common.McpTransportContext",
          "dev.langchain4j.invocation.InvocationParameters",
          "dev.langchain4j.invocation.InvocationContext",
          "java.lang.Throwable");

  private final Method method;
  private final Map<String, Integer> indexByName = new LinkedHashMap<>();
  private final List<String> declaredNames;

  /** The annotation may be on an interface, whose names for the parameters come first. */
  Parameters(Method method, Method annotated) {
    this.method = method;
    for (Method source : List.of(annotated, method)) {
      String[] names =
          Objects.requireNonNullElse(
              new DefaultParameterNameDiscoverer().getParameterNames(source), new String[0]);
      for (int index = 0; index < names.length; index++) {
        indexByName.putIfAbsent(names[index], index);
      }
    }
    declaredNames = List.copyOf(indexByName.keySet());
    for (int index = 0; index < method.getParameterCount(); index++) {
      indexByName.putIfAbsent("p" + index, index);
      indexByName.putIfAbsent("a" + index, index);
    }
  }

  @Nullable Integer indexOf(String name) {
    return indexByName.get(name);
  }

  /** Its declared name, or else {@code p0}, {@code p1} and so on. */
  String nameOf(int index) {
    return indexByName.entrySet().stream()
        .filter(entry -> entry.getValue() == index)
        .findFirst()
        .orElseThrow()
        .getKey();
  }

  /** The fix for a name that is none of them. */
  String advice() {
    if (method.getParameterCount() == 0) {
      return "The method has no parameters.";
    }
    return declaredNames.isEmpty()
        ? "Compile with -parameters, or name them by position: p0, p1."
        : "The parameters are: " + String.join(", ", declaredNames) + ".";
  }

  /** The positions of the arguments that make two calls the same. */
  int[] compared(Set<Integer> ignored) {
    return IntStream.range(0, method.getParameterCount())
        .filter(index -> !ignored.contains(index) && !isFrameworks(index))
        .toArray();
  }

  private boolean isFrameworks(int index) {
    return FRAMEWORK_TYPES.contains(method.getParameterTypes()[index].getName())
        || MergedAnnotations.from(method.getParameters()[index]).stream()
            .anyMatch(annotation -> FRAMEWORK_TYPES.contains(annotation.getType().getName()));
  }
}
