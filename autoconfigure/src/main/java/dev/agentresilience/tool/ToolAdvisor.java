package dev.agentresilience.tool;

import dev.agentresilience.AgentTool;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotationUtils;

/** Guards every method with {@code @AgentTool}. */
@SuppressWarnings("serial") // It is never serialized.
public final class ToolAdvisor extends StaticMethodMatcherPointcutAdvisor {
  /** Inside method security, whose orders are in the hundreds, and outside the transaction. */
  public static final int ORDER = Ordered.LOWEST_PRECEDENCE - 1_000;

  private final Map<Class<?>, Map<Method, GuardedMethod>> guardedMethods =
      new ConcurrentHashMap<>();
  private final Supplier<ToolCatalog> catalog;

  /**
   * Creates it.
   *
   * @param catalog asked for only at the first call, because advisors are made before other beans
   */
  public ToolAdvisor(Supplier<ToolCatalog> catalog, ProxyRules proxyRules) {
    this.catalog = catalog;
    setAdvice((MethodInterceptor) this::intercept);
    setOrder(ORDER);
    // A class that cannot be proxied would fail start-up alone, before the other mistakes are
    // known.
    setClassFilter(
        type ->
            AnnotationUtils.isCandidateClass(type, AgentTool.class) && proxyRules.canProxy(type));
  }

  private @Nullable Object intercept(MethodInvocation invocation) throws Throwable {
    Object target = invocation.getThis();
    Method method = invocation.getMethod();
    Class<?> type = target == null ? method.getDeclaringClass() : target.getClass();
    Map<Method, GuardedMethod> ofType = guardedMethods.get(type);
    GuardedMethod guarded = ofType == null ? null : ofType.get(method);
    if (guarded == null) {
      guarded =
          catalog
              .get()
              .guardedMethodOf(
                  target == null ? type : AopProxyUtils.ultimateTargetClass(target), method);
      guardedMethods
          .computeIfAbsent(type, unseen -> new ConcurrentHashMap<>())
          .put(method, guarded);
    }
    return guarded.invoke(invocation);
  }

  @Override
  public boolean matches(Method method, Class<?> targetClass) {
    return ToolMethods.isAnnotated(ProxyRules.declarationOf(method, targetClass));
  }
}
