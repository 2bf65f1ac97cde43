package dev.agentresilience.autoconfigure.aot;

import static org.springframework.core.annotation.AnnotatedElementUtils.findMergedAnnotation;
import static org.springframework.core.annotation.AnnotatedElementUtils.hasAnnotation;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.settings.ResilienceSettings;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotContribution;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The methods, data and exceptions of an application that the library reaches by reflection. */
final class ApplicationHints implements BeanFactoryInitializationAotProcessor {

  @Override
  public BeanFactoryInitializationAotContribution processAheadOfTime(
      ConfigurableListableBeanFactory beans) {
    return (generation, code) -> {
      ReflectionHints hints = generation.getRuntimeHints().reflection();
      DataHints data = new DataHints(generation.getRuntimeHints());
      for (String name : beans.getBeanDefinitionNames()) {
        Class<?> type = beans.getType(name, false);
        if (type != null) {
          registerMethods(ClassUtils.getUserClass(type), hints, data);
        }
      }
      ResilienceSettings settings = ResilienceSettings.read(beans.getBean(Environment.class));
      Stream.concat(Stream.of(settings.defaults()), settings.domains().values().stream())
          .flatMap(domain -> domain.settings().retry().transientExceptions().stream())
          .forEach(hints::registerType);
    };
  }

  private static void registerMethods(Class<?> bean, ReflectionHints hints, DataHints data) {
    List<Method> methods = methodsOf(bean);
    Set<String> companions = new HashSet<>();
    for (Method method : methods) {
      AgentTool tool = findMergedAnnotation(method, AgentTool.class);
      if (tool != null) {
        companions.addAll(List.of(tool.fallback()));
        companions.add(tool.reconcile());
        companions.add(tool.undo());
      }
    }
    for (Method method : methods) {
      // Settings can name a reconcile method of any bean.
      if (companions.contains(method.getName())
          || method.getReturnType() == Reconciliation.class
          || hasAnnotation(method, AgentTool.class)
          || hasAnnotation(method, AgentTask.class)) {
        hints.registerMethod(method, ExecutableMode.INVOKE);
        hints.registerMethod(
            ClassUtils.getInterfaceMethodIfPossible(method, bean), ExecutableMode.INVOKE);
        data.register(ResolvableType.forMethodReturnType(method, bean));
        for (int index = 0; index < method.getParameterCount(); index++) {
          data.register(ResolvableType.forMethodParameter(method, index, bean));
        }
      }
    }
  }

  private static List<Method> methodsOf(Class<?> bean) {
    if (!AnnotationUtils.isCandidateClass(bean, AgentTool.class)) {
      return List.of();
    }
    try {
      return Arrays.asList(
          ReflectionUtils.getUniqueDeclaredMethods(bean, ReflectionUtils.USER_DECLARED_METHODS));
    } catch (IllegalStateException | LinkageError needsAbsentLibrary) {
      // Spring cannot proxy a class whose methods it cannot list, so this one has no tools.
      return List.of();
    }
  }
}
