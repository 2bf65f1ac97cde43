package dev.agentresilience.tool.listed;

import dev.agentresilience.Reconciliation;
import dev.agentresilience.tool.MethodMistakes;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The method that {@code tools.<name>.reconcile} names. */
record BeanReconciler(BeanFactory beans, String beanName, Method method) {

  /** Null, with a mistake reported, where there is no such method. */
  static @Nullable BeanReconciler find(
      String reference, ConfigurableListableBeanFactory beans, MethodMistakes report) {
    int dot = reference.lastIndexOf('.');
    String beanName = reference.substring(0, Math.max(0, dot)).replaceFirst("^@", "");
    String methodName = reference.substring(dot + 1);
    Class<?> type =
        beans.containsBean(beanName) ? AutoProxyUtils.determineTargetClass(beans, beanName) : null;
    if (type == null) {
      report.add(
          "reconcile = \"" + reference + "\" names no bean.",
          "Write the bean's name, a dot and the method's name, as in payments.findCharge.");
      return null;
    }
    List<Method> named =
        Arrays.stream(
                ReflectionUtils.getUniqueDeclaredMethods(
                    ClassUtils.getUserClass(type), ReflectionUtils.USER_DECLARED_METHODS))
            .filter(method -> method.getName().equals(methodName))
            .filter(method -> method.getReturnType() == Reconciliation.class)
            .toList();
    if (named.size() != 1) {
      report.add(
          "reconcile = \"%s\" names %d methods that return a Reconciliation."
              .formatted(reference, named.size()),
          "Declare exactly one, with the tool's arguments as its parameters.");
      return null;
    }
    return new BeanReconciler(beans, beanName, named.get(0));
  }

  /** The arguments that its parameters stand for, where there are several. */
  List<String> names() {
    return method.getParameterCount() == 1
        ? List.of()
        : Arrays.stream(method.getParameters()).map(Parameter::getName).toList();
  }

  /**
   * Calls it, and formats an applied result as the tool would.
   *
   * @param declared the arguments in the tool's schema
   */
  @SuppressWarnings("NullAway") // On JDK 17 it cannot see that Spring takes null arguments.
  @Nullable Object invoke(JsonArguments arguments, Set<String> declared) throws Throwable {
    Object[] values =
        Arrays.stream(method.getParameters())
            .map(parameter -> valueOf(parameter, arguments, declared))
            .toArray();
    Object bean = beans.getBean(beanName);
    Object answer =
        AopUtils.invokeJoinpointUsingReflection(
            bean, AopUtils.selectInvocableMethod(method, bean.getClass()), values);
    return answer instanceof Reconciliation<?> found
            && found.status() == Reconciliation.Status.APPLIED
        ? Reconciliation.applied(JsonArguments.write(found.result()))
        : answer;
  }

  private @Nullable Object valueOf(
      Parameter parameter, JsonArguments arguments, Set<String> declared) {
    String name = parameter.getName();
    if (method.getParameterCount() > 1
        || declared.contains(name)
        || arguments.byName().containsKey(name)) {
      return JsonArguments.convert(arguments.byName().get(name), parameter.getParameterizedType());
    }
    return parameter.getType() == String.class
        ? arguments.text()
        : JsonArguments.convert(arguments.byName(), parameter.getParameterizedType());
  }
}
