package dev.agentresilience.test.script;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ClassUtils;

/**
 * An object of a model bean's type, none of whose own code runs, not even its constructor.
 *
 * @param players what answers in its place, by the interface of each
 */
record StandIn(String bean, Class<?> type, Map<Class<?>, Object> players)
    implements MethodInterceptor {

  /** What every stand-in implements. */
  public interface Marker {}

  Object create(@Nullable ClassLoader loader) {
    ProxyFactory proxy = new ProxyFactory();
    if (canSubclass()) {
      proxy.setTargetClass(type);
      proxy.setProxyTargetClass(true);
    } else {
      Stream.of(ClassUtils.getAllInterfacesForClass(type))
          .filter(api -> !api.isSealed())
          .forEach(proxy::addInterface);
    }
    proxy.addInterface(Marker.class);
    proxy.addAdvice(this);
    return proxy.getProxy(loader);
  }

  private boolean canSubclass() {
    return !type.isInterface()
        && !Modifier.isFinal(type.getModifiers())
        && !type.isSealed()
        && Stream.of(type.getDeclaredConstructors())
            .anyMatch(constructor -> !Modifier.isPrivate(constructor.getModifiers()))
        && Stream.of(type.getMethods())
            .filter(method -> method.getDeclaringClass() != Object.class)
            .noneMatch(method -> Modifier.isFinal(method.getModifiers()));
  }

  @Override
  @SuppressWarnings("NullAway") // On JDK 17 it cannot see that Spring takes null arguments.
  public @Nullable Object invoke(MethodInvocation call) throws Throwable {
    Method called = call.getMethod();
    Class<?> returned = called.getReturnType();
    if (AopUtils.isToStringMethod(called)) {
      return "The stand-in for the model '" + bean + "'";
    }
    for (Map.Entry<Class<?>, Object> player : players.entrySet()) {
      Method method =
          ClassUtils.getMethodIfAvailable(
              player.getKey(), called.getName(), called.getParameterTypes());
      if (method != null && player.getKey().isAssignableFrom(type)) {
        Object result =
            AopUtils.invokeJoinpointUsingReflection(player.getValue(), method, call.getArguments());
        return result == null || ClassUtils.isAssignableValue(returned, result)
            ? result
            : emptyOptions(returned);
      }
    }
    // Such as the callbacks of a bean's life cycle, and getters that a starter reads.
    if (returned.isPrimitive() || called.getParameterCount() == 0) {
      return returned == void.class ? null : Array.get(Array.newInstance(returned, 1), 0);
    }
    throw new AssertionError(
        "The model '%s' is replaced in an @AgentTest, and no script answers its method %s. Mock it with @MockitoBean."
            .formatted(bean, called.getName()));
  }

  /** A provider's model narrows the type of its options, which both libraries make by a builder. */
  private static Object emptyOptions(Class<?> options) throws ReflectiveOperationException {
    Object builder = options.getMethod("builder").invoke(null);
    return builder.getClass().getMethod("build").invoke(builder);
  }
}
