package dev.agentresilience.tool.listed;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.agentresilience.store.DomainNames;
import dev.agentresilience.tool.ProxyRules;
import dev.agentresilience.tool.ToolAdvisor;
import dev.agentresilience.tool.ToolMethods;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;

/** Guards the methods of beans that models call by a name under {@code tools}, whoever calls. */
public final class ListedMethodAdvisor implements PointcutAdvisor, Ordered {
  private final Set<String> names;
  private final Supplier<ModelTools> tools;
  private final Map<Method, ListedMethod> methods = new ConcurrentHashMap<>();
  private final StaticMethodMatcherPointcut pointcut = new Listed();
  private final MethodInterceptor interceptor = this::intercept;

  /**
   * Creates it.
   *
   * @param tools asked for only at the first call, because advisors are made before other beans
   */
  public ListedMethodAdvisor(List<String> listed, Supplier<ModelTools> tools) {
    this.tools = tools;
    names = listed.stream().map(DomainNames::canonical).collect(toSet());
    pointcut.setClassFilter(type -> !names.isEmpty());
  }

  private @Nullable String nameOf(Method method) {
    return ToolMethods.listedName(method, name -> names.contains(DomainNames.canonical(name)));
  }

  private @Nullable Object intercept(MethodInvocation invocation) throws Throwable {
    Class<?> beanClass =
        ClassUtils.getUserClass(
            AopProxyUtils.ultimateTargetClass(requireNonNull(invocation.getThis())));
    return methods
        .computeIfAbsent(
            ProxyRules.declarationOf(invocation.getMethod(), beanClass),
            method -> new ListedMethod(requireNonNull(nameOf(method)), method, tools.get()))
        .invoke((ProxyMethodInvocation) invocation);
  }

  @Override
  public Pointcut getPointcut() {
    return pointcut;
  }

  @Override
  public Advice getAdvice() {
    return interceptor;
  }

  @Override
  public int getOrder() {
    return ToolAdvisor.ORDER;
  }

  private final class Listed extends StaticMethodMatcherPointcut {
    @Override
    public boolean matches(Method called, Class<?> targetClass) {
      Class<?> beanClass = ClassUtils.getUserClass(targetClass);
      Method method = ProxyRules.declarationOf(called, beanClass);
      return nameOf(method) != null && ProxyRules.canGuardListed(method, beanClass);
    }
  }
}
