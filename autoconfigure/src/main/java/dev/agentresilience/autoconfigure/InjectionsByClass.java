package dev.agentresilience.autoconfigure;

import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.MistakesException;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds where a model whose proxy has only its interfaces is asked for by its class. Spring would
 * leave a list or an optional empty in silence, and fail a provider or a lazy bean only later.
 */
final class InjectionsByClass {
  private static final Set<String> INJECTING =
      Set.of(
          "org.springframework.beans.factory.annotation.Autowired",
          "jakarta.annotation.Resource",
          "jakarta.inject.Inject");
  private static final List<Class<?>> CONTAINERS =
      List.of(ObjectFactory.class, Optional.class, Collection.class, Map.class);

  private final ConfigurableListableBeanFactory beans;
  private final Class<?> modelClass;
  private final Class<?> api;
  private final Set<String> places = new LinkedHashSet<>();

  InjectionsByClass(ConfigurableListableBeanFactory beans, Class<?> modelClass, Class<?> api) {
    this.beans = beans;
    this.modelClass = modelClass;
    this.api = api;
  }

  /** Throws if there is any. */
  void refuse(String model) {
    Arrays.stream(beans.getBeanDefinitionNames()).forEach(this::inBean);
    if (!places.isEmpty()) {
      String cause =
          "It asks for the model '%s' by its class. %s is final or cannot be subclassed for another reason, so only its interfaces can be guarded."
              .formatted(model, modelClass.getSimpleName());
      String fix =
          "Inject %s, with @Qualifier(\"%s\") if there are several."
              .formatted(api.getSimpleName(), model);
      throw new MistakesException(
          places.stream().map(place -> new Mistake(place, cause, fix)).toList());
    }
  }

  private void inBean(String name) {
    if (!(beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition definition)
        || definition.isAbstract()) {
      return;
    }
    // This also resolves the factory method.
    Class<?> predicted = beans.getType(name, false);
    Method factory = definition.getResolvedFactoryMethod();
    if (factory != null) {
      inParameters(name, factory, "the method " + factory.getName());
    }
    if (predicted == null) {
      return;
    }
    Class<?> type = ClassUtils.getUserClass(predicted);
    if (definition.getFactoryMethodName() == null && definition.getInstanceSupplier() == null) {
      Constructor<?>[] constructors = type.getDeclaredConstructors();
      Stream.of(constructors)
          .filter(constructor -> constructors.length == 1 || isInjected(constructor))
          .forEach(constructor -> inParameters(name, constructor, "the constructor"));
    }
    ReflectionUtils.doWithMethods(
        type,
        method -> inParameters(name, method, "the method " + method.getName()),
        InjectionsByClass::isInjected);
    ReflectionUtils.doWithFields(
        type,
        field -> {
          if (asksForTheClass(ResolvableType.forField(field, type))) {
            places.add(
                "Bean '%s', field %s of %s"
                    .formatted(name, field.getName(), field.getDeclaringClass().getName()));
          }
        },
        InjectionsByClass::isInjected);
  }

  private void inParameters(String bean, Executable executable, String described) {
    for (Parameter parameter : executable.getParameters()) {
      if (asksForTheClass(ResolvableType.forType(parameter.getParameterizedType()))) {
        places.add(
            "Bean '%s', parameter %s of %s of %s"
                .formatted(
                    bean,
                    parameter.getName(),
                    described,
                    executable.getDeclaringClass().getName()));
      }
    }
  }

  private boolean asksForTheClass(ResolvableType wanted) {
    Class<?> type = wanted.toClass();
    if (wanted.isArray()) {
      return asksForTheClass(wanted.getComponentType());
    }
    if (type.getName().equals("jakarta.inject.Provider")
        || CONTAINERS.stream().anyMatch(container -> container.isAssignableFrom(type))) {
      return Stream.of(wanted.getGenerics()).anyMatch(this::asksForTheClass);
    }
    return !type.isInterface() && api.isAssignableFrom(type) && type.isAssignableFrom(modelClass);
  }

  private static boolean isInjected(AnnotatedElement member) {
    return Stream.of(member.getDeclaredAnnotations())
        .anyMatch(annotation -> INJECTING.contains(annotation.annotationType().getName()));
  }
}
