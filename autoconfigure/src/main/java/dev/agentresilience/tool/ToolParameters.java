package dev.agentresilience.tool;

import dev.agentresilience.effect.arguments.Arguments;
import dev.agentresilience.value.TypeNames;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The parameters of a tool, by the names that its annotation may use. */
public final class ToolParameters {
  /** What a framework passes beside the model's arguments, and what differs on every repeat. */
  static final Set<String> FRAMEWORK_TYPES =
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
          "dev.langchain4j.invocation.LangChain4jManaged",
          "dev.langchain4j.agent.tool.ToolMemoryId");

  private static final String MCP_REQUEST =
      "io.modelcontextprotocol.spec.McpSchema$CallToolRequest";

  private final boolean isMethod;
  private final Parameter[] declared;
  private final Map<String, Integer> indexByName = new LinkedHashMap<>();
  private final List<String> declaredNames;
  private final List<Integer> own;

  /** The annotation may be on an interface, whose names for the parameters come first. */
  public ToolParameters(Method method, Method annotated) {
    isMethod = true;
    declared = method.getParameters();
    for (Method source : List.of(annotated, method)) {
      @Nullable String[] names = new DefaultParameterNameDiscoverer().getParameterNames(source);
      for (int index = 0; names != null && index < names.length; index++) {
        String name = names[index];
        if (name != null) {
          indexByName.putIfAbsent(name, index);
        }
      }
    }
    declaredNames = List.copyOf(indexByName.keySet());
    own =
        IntStream.range(0, declared.length)
            .filter(index -> !isFrameworks(declared[index]))
            .boxed()
            .toList();
    for (int index = 0; index < method.getParameterCount(); index++) {
      indexByName.putIfAbsent("p" + index, index);
      indexByName.putIfAbsent("a" + index, index);
    }
  }

  /** The arguments of a tool that is no method. */
  public ToolParameters(List<String> names) {
    isMethod = false;
    declared = new Parameter[0];
    declaredNames = names;
    own = List.of();
    names.forEach(name -> indexByName.put(name, indexByName.size()));
  }

  @Nullable Integer indexOf(String name) {
    return indexByName.get(name);
  }

  /** Its declared name, or else {@code p0}, {@code p1} and so on. */
  public String nameOf(int index) {
    return indexByName.entrySet().stream()
        .filter(entry -> entry.getValue() == index)
        .findFirst()
        .orElseThrow()
        .getKey();
  }

  /** The fix for a name that is none of them. */
  String advice() {
    if (declared.length == 0 && declaredNames.isEmpty()) {
      return isMethod ? "The method has no parameters." : "An argument is written #orderId.";
    }
    return declaredNames.isEmpty()
        ? "Compile with -parameters, or name them by position: p0, p1."
        : "The parameters are: " + String.join(", ", declaredNames) + ".";
  }

  /** The positions of the arguments that no framework passes. */
  public List<Integer> own() {
    return own;
  }

  /** Under the keys that their arguments are hashed by. */
  Map<String, Arguments.Parameter> describe(List<Integer> compared, Class<?> beanClass) {
    Map<String, Arguments.Parameter> described = new LinkedHashMap<>();
    for (int index : compared) {
      ResolvableType type =
          ResolvableType.forMethodParameter(
              (Method) declared[index].getDeclaringExecutable(), index, beanClass);
      described.put(keyAt(described.size()), new Arguments.Parameter(nameOf(index), type));
    }
    return described;
  }

  /** By position, so that renaming a parameter keeps the hash. */
  static String keyAt(int placeAmongCompared) {
    return "p" + placeAmongCompared;
  }

  /** What counts of an argument. A whole MCP request also holds metadata, new on every repeat. */
  static @Nullable Object comparedPart(@Nullable Object argument) {
    return argument != null && argument.getClass().getName().equals(MCP_REQUEST)
        ? ReflectionUtils.invokeMethod(
            ClassUtils.getMethod(argument.getClass(), "arguments"), argument)
        : argument;
  }

  private static boolean isFrameworks(Parameter parameter) {
    Class<?> type = parameter.getType();
    return type == Throwable.class
        || TypeNames.isAnyOf(type, FRAMEWORK_TYPES)
        || MergedAnnotations.from(parameter).stream()
            .anyMatch(annotation -> FRAMEWORK_TYPES.contains(annotation.getType().getName()));
  }
}
