package dev.agentresilience.test.script;

import dev.agentresilience.tool.ProxyRules;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * An object of a model bean's type, none of whose own code runs, not even its constructor.
 *
 * @param model the name of the model in its options
 * @param players what answers in its place, by the interface of each
 */
record StandIn(String bean, String model, Class<?> type, Map<Class<?>, Object> players)
    implements MethodInterceptor {

  /** What every stand-in implements. */
  public interface Marker {}

  Object create(@Nullable ClassLoader loader) {
    ProxyFactory proxy = new ProxyFactory();
    if (!type.isInterface() && ProxyRules.canSubclass(type)) {
      proxy.setTargetClass(type);
      proxy.setProxyTargetClass(true);
    } else {
      Stream.of(ClassUtils.getAllInterfacesForClass(type))
          .filter(api -> !api.isSealed())
          .forEach(proxy::addInterface);
    }
    ownPlayers().forEach(player -> proxy.addInterface(apiOf(player)));
    proxy.addInterface(Marker.class);
    proxy.addAdvice(this);
    return proxy.getProxy(loader);
  }

  private List<Object> ownPlayers() {
    return players.entrySet().stream()
        .filter(player -> player.getKey().isAssignableFrom(type))
        .map(Map.Entry::getValue)
        .toList();
  }

  private static Class<?> apiOf(Object player) {
    return player.getClass().getInterfaces()[0];
  }

  @Override
  @SuppressWarnings("NullAway") // On JDK 17 it cannot see that Spring takes null arguments.
  public @Nullable Object invoke(MethodInvocation call) throws Throwable {
    Method called = call.getMethod();
    Class<?> returned = called.getReturnType();
    if (AopUtils.isToStringMethod(called)) {
      return "The stand-in for the model '" + bean + "'";
    }
    for (Object player : ownPlayers()) {
      Method method =
          ClassUtils.getMethodIfAvailable(
              apiOf(player), called.getName(), called.getParameterTypes());
      if (method != null) {
        Object result =
            AopUtils.invokeJoinpointUsingReflection(player, method, call.getArguments());
        return result == null || ClassUtils.isAssignableValue(returned, result)
            ? result
            : optionsOf(returned);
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
  private Object optionsOf(Class<?> options) throws ReflectiveOperationException {
    Object builder = options.getMethod("builder").invoke(null);
    for (String name : List.of("model", "modelName")) {
      Method setter = ClassUtils.getMethodIfAvailable(builder.getClass(), name, String.class);
      if (setter != null) {
        ReflectionUtils.makeAccessible(setter);
        setter.invoke(builder, model);
      }
    }
    return builder.getClass().getMethod("build").invoke(builder);
  }
}
