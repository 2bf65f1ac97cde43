package dev.agentresilience.tool;

import dev.agentresilience.AgentTool;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ConcurrentReferenceHashMap;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/** Finds the annotated methods of a bean's class, and names them for a report. */
public final class ToolMethods {
  static final List<String> OFFERED_TO_MODELS =
      List.of(
          "org.springframework.ai.tool.annotation.Tool",
          "org.springframework.ai.mcp.annotation.McpTool",
          "dev.langchain4j.agent.tool.Tool");

  /** Several checks at start-up ask for those of every bean. */
  private static final Map<Class<?>, List<Method>> ANNOTATED = new ConcurrentReferenceHashMap<>();

  private ToolMethods() {}

  /** In a fixed order, so that mistakes are always listed alike. */
  public static List<Method> of(Class<?> beanClass) {
    return ANNOTATED.computeIfAbsent(beanClass, type -> select(type, ToolMethods::isAnnotated));
  }

  /** The methods that an AI library offers to models, guarded or not. */
  public static List<Method> offeredBy(Class<?> type) {
    return select(type, method -> !offeredNames(method).isEmpty());
  }

  public static boolean isAnnotated(Method method) {
    return AnnotatedElementUtils.hasAnnotation(method, AgentTool.class);
  }

  /** The names under which AI libraries offer it to a model. */
  public static List<String> offeredNames(Method method) {
    MergedAnnotations annotations =
        MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
    return OFFERED_TO_MODELS.stream()
        .map(annotations::get)
        .filter(MergedAnnotation::isPresent)
        .map(offered -> offered.getString("name"))
        .map(name -> StringUtils.hasText(name) ? name : method.getName())
        .toList();
  }

  /** The name by which the settings guard a method that has no annotation, or null. */
  public static @Nullable String listedName(Method method, Predicate<String> isListed) {
    return offeredNames(method).stream()
        .filter(name -> isListed.test(name) && !isAnnotated(method))
        .findFirst()
        .orElse(null);
  }

  private static List<Method> select(Class<?> beanClass, ReflectionUtils.MethodFilter wanted) {
    if (!AnnotationUtils.isCandidateClass(beanClass, AgentTool.class)) {
      return List.of();
    }
    Stream<Class<?>> types =
        ProxyRules.hasOnlyInterfaces(beanClass)
            ? Arrays.stream(beanClass.getInterfaces())
            : Stream.of(beanClass);
    try {
      return types
          .flatMap(type -> MethodIntrospector.selectMethods(type, wanted).stream())
          .distinct()
          .sorted(Comparator.comparing(Method::toString))
          .toList();
    } catch (IllegalStateException | LinkageError needsAbsentLibrary) {
      // Spring cannot proxy a class whose methods it cannot list, so this one has no tools.
      return List.of();
    }
  }

  public static String describe(Class<?> beanClass, Method method) {
    Class<?> shown =
        ProxyRules.hasOnlyInterfaces(beanClass) ? method.getDeclaringClass() : beanClass;
    return shown.getName()
        + "."
        + method.getName()
        + Arrays.stream(method.getParameterTypes())
            .map(Class::getSimpleName)
            .collect(Collectors.joining(", ", "(", ")"));
  }
}
