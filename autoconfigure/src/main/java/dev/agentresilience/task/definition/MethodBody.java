package dev.agentresilience.task.definition;

import dev.agentresilience.agent.TaskContexts;
import dev.agentresilience.task.attempt.RunningAttempt;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

/** An {@code @AgentTask} method, called through its bean's proxy. */
final class MethodBody implements TaskBody {
  private final Supplier<Object> bean;
  private final Method method;
  private final TaskContexts contexts;
  private final Payloads payloads;

  /** Null where the method has no parameter. */
  final @Nullable ResolvableType payloadType;

  final ResolvableType resultType;

  MethodBody(
      Supplier<Object> bean,
      Class<?> beanClass,
      Method method,
      TaskContexts contexts,
      Payloads payloads) {
    this.bean = bean;
    this.method = method;
    this.contexts = contexts;
    this.payloads = payloads;
    payloadType =
        method.getParameterCount() == 0
            ? null
            : ResolvableType.forMethodParameter(method, 0, beanClass);
    resultType = ResolvableType.forMethodReturnType(method, beanClass);
  }

  @Override
  public @Nullable Object invoke(Input input, RunningAttempt attempt) throws Exception {
    @Nullable Object[] arguments = new Object[method.getParameterCount()];
    if (payloadType != null) {
      arguments[0] = payloads.read(input.payload(), payloadType);
    }
    AtomicReference<@Nullable Object> returned = new AtomicReference<>();
    contexts.run(
        input.id(),
        input.scope(),
        input.effectsListed(),
        attempt,
        () -> returned.set(invokeMethod(arguments)));
    return returned.get();
  }

  private @Nullable Object invokeMethod(@Nullable Object[] arguments) throws Exception {
    Object target = bean.get();
    Method invocable = AopUtils.selectInvocableMethod(method, target.getClass());
    ReflectionUtils.makeAccessible(invocable);
    try {
      return invocable.invoke(target, arguments);
    } catch (InvocationTargetException wrapped) {
      ReflectionUtils.rethrowException(wrapped.getTargetException());
      throw wrapped;
    }
  }
}
