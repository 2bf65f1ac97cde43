package dev.agentresilience.tool;

import dev.agentresilience.AgentTool;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the annotated methods of a bean's class, and names them for a report. */
final class ToolMethods {
  private ToolMethods() {}

  /** In a fixed order, so that mistakes are always listed alike. */
  static List<Method> of(Class<?> beanClass) {
    if (!AnnotationUtils.isCandidateClass(beanClass, AgentTool.class)) {
      return List.of();
    }
    Stream<Class<?>> types =
        Interception.hasOnlyInterfaces(beanClass)
            ? Arrays.stream(beanClass.getInterfaces())
            : Stream.of(beanClass);
    try {
      return types
          .flatMap(
              type ->
                  MethodIntrospector.selectMethods(
                      type,
                      (ReflectionUtils.MethodFilter)
                          method -> AnnotatedElementUtils.hasAnnotation(method, AgentTool.class))
                      .stream())
          .distinct()
          .sorted(Comparator.comparing(Method::toString))
          .toList();
    } catch (IllegalStateException | LinkageError needsAbsentLibrary) {
      // Spring cannot proxy a class whose methods it cannot list, so this one has no tools.
      return List.of();
    }
  }

  static String describe(Class<?> beanClass, Method method) {
    Class<?> shown =
        Interception.hasOnlyInterfaces(beanClass) ? method.getDeclaringClass() : beanClass;
    return shown.getName()
        + "."
        + method.getName()
        + Arrays.stream(method.getParameterTypes())
            .map(Class::getSimpleName)
            .collect(Collectors.joining(", ", "(", ")"));
  }
}
