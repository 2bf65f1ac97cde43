package dev.agentresilience.tool;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.call.spec.ReturnStyle;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A fallback, reconcile or undo method of a tool's bean.
 *
 * @param takesMore whether it has a last parameter for the failure, or for the result to undo
 */
record RecoveryMethod(Method method, ReturnType returns, boolean takesMore, boolean isTool) {

  static @Nullable RecoveryMethod fallback(
      String name, Method tool, Class<?> beanClass, MethodMistakes report) {
    ReturnType wanted = ReturnType.of(tool, beanClass);
    RecoveryMethod found =
        find("fallback", name, tool, beanClass, ResolvableType.forClass(Throwable.class), report);
    if (found != null
        && !(found.returns.canRunFor(wanted) && wanted.accepts(found.returns.value()))) {
      report.add(
          "The fallback %s returns %s.".formatted(name, found.returnTypeName()),
          "Let it return " + tool.getGenericReturnType().getTypeName() + ", as the tool does.");
      return null;
    }
    return found;
  }

  static @Nullable RecoveryMethod reconcile(
      String name, Method tool, Class<?> beanClass, MethodMistakes report) {
    ReturnType wanted = ReturnType.of(tool, beanClass);
    RecoveryMethod found = find("reconcile", name, tool, beanClass, null, report);
    if (found == null) {
      return null;
    }
    ResolvableType answer = found.returns.value();
    boolean hasNoResult = ClassUtils.isVoidType(wanted.value().toClass());
    if (!found.returns.canRunFor(wanted)
        || answer.toClass() != Reconciliation.class
        || !(hasNoResult || wanted.accepts(answer.getGeneric(0)))) {
      String result =
          wanted.value().hasGenerics()
              ? wanted.value().toString()
              : ClassUtils.resolvePrimitiveIfNecessary(wanted.value().toClass()).getSimpleName();
      report.add(
          "The reconcile method %s returns %s.".formatted(name, found.returnTypeName()),
          "Let it return Reconciliation<" + result + ">.");
      return null;
    }
    return found;
  }

  private String returnTypeName() {
    return method.getGenericReturnType().getTypeName();
  }

  static @Nullable RecoveryMethod undo(
      String name, Method tool, Class<?> beanClass, MethodMistakes report) {
    ResolvableType result = ReturnType.of(tool, beanClass).value();
    return find(
        "undo",
        name,
        tool,
        beanClass,
        ClassUtils.isVoidType(result.toClass()) ? null : result,
        report);
  }

  /** The method may have one more parameter than the tool, if a type is given for that. */
  private static @Nullable RecoveryMethod find(
      String attribute,
      String name,
      Method tool,
      Class<?> beanClass,
      @Nullable ResolvableType last,
      MethodMistakes report) {
    List<Method> named =
        Stream.concat(
                Arrays.stream(
                    ReflectionUtils.getUniqueDeclaredMethods(
                        beanClass, ReflectionUtils.USER_DECLARED_METHODS)),
                Arrays.stream(beanClass.getMethods()))
            .filter(
                method ->
                    method.getName().equals(name) && !method.equals(tool) && !method.isBridge())
            .toList();
    Method match =
        named.stream()
            .filter(method -> hasSameParameters(method, tool, beanClass, last))
            .max(Comparator.comparingInt(Method::getParameterCount))
            .orElse(null);
    if (match == null) {
      String parameters =
          Arrays.stream(tool.getParameterTypes())
              .map(Class::getSimpleName)
              .collect(Collectors.joining(", "));
      String found =
          named.isEmpty()
              ? "no other method of this bean"
              : "a method whose parameters differ from the tool's";
      String option =
          last == null ? "" : ", optionally with a last " + last.toClass().getSimpleName();
      report.add(
          "%s = \"%s\" names %s.".formatted(attribute, name, found),
          "Declare %s(%s)%s.".formatted(name, parameters, option));
      return null;
    }
    return new RecoveryMethod(
        match,
        ReturnType.of(match, beanClass),
        match.getParameterCount() > tool.getParameterCount(),
        AnnotatedElementUtils.hasAnnotation(match, AgentTool.class));
  }

  private static boolean hasSameParameters(
      Method method, Method tool, Class<?> beanClass, @Nullable ResolvableType last) {
    int count = tool.getParameterCount();
    boolean withLast =
        last != null
            && method.getParameterCount() == count + 1
            && new ReturnType(
                    ReturnStyle.BLOCKING,
                    ResolvableType.forMethodParameter(method, count, beanClass))
                .accepts(last);
    return (method.getParameterCount() == count || withLast)
        && IntStream.range(0, count)
            .allMatch(
                index ->
                    ResolvableType.forMethodParameter(method, index, beanClass)
                        .isAssignableFromResolvedPart(
                            ResolvableType.forMethodParameter(tool, index, beanClass)));
  }

  @SuppressWarnings("NullAway") // On JDK 17 it cannot see that arguments may be null.
  @Nullable Object invoke(MethodInvocation call, @Nullable Throwable failure) throws Throwable {
    @Nullable Object[] arguments = Arrays.copyOf(call.getArguments(), method.getParameterCount());
    if (takesMore) {
      arguments[arguments.length - 1] = failure;
    }
    return invoke(((ProxyMethodInvocation) call).getProxy(), call.getThis(), arguments);
  }

  /** Through the proxy where that is possible, so that the method's own annotations take effect. */
  @SuppressWarnings("NullAway") // On JDK 17 it cannot see that Spring takes null arguments.
  @Nullable Object invoke(Object proxy, @Nullable Object bean, @Nullable Object[] arguments)
      throws Throwable {
    Method onProxy =
        method.getDeclaringClass().isInstance(proxy)
            ? method
            : ClassUtils.getInterfaceMethodIfPossible(method, AopUtils.getTargetClass(proxy));
    boolean advisable =
        isTool
            || (Modifier.isPublic(method.getModifiers())
                && !Modifier.isFinal(method.getModifiers()));
    return advisable && onProxy.getDeclaringClass().isInstance(proxy)
        ? AopUtils.invokeJoinpointUsingReflection(proxy, onProxy, arguments)
        : AopUtils.invokeJoinpointUsingReflection(bean, method, arguments);
  }
}
