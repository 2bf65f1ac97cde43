package dev.agentresilience.autoconfigure;

import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.engine.CurrentOperation;
import dev.agentresilience.model.Guarded;
import dev.agentresilience.model.ModelKind;
import dev.agentresilience.model.ModelType;
import dev.agentresilience.model.WrappedModels;
import dev.agentresilience.tool.ProxyRules;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.DefaultSingletonBeanRegistry;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Replaces each model bean with a proxy that guards it, so that no injection gets the bare one. */
final class ModelProxies implements BeanPostProcessor, SmartInitializingSingleton {
  private final ConfigurableListableBeanFactory beans;
  private final List<ModelType> types;
  private final ModelGuards guards;
  private final Map<String, ModelType> proxied = new ConcurrentHashMap<>();
  private final Set<Class<?>> neverInjected = ConcurrentHashMap.newKeySet();

  ModelProxies(ConfigurableListableBeanFactory beans, List<ModelType> types, ModelGuards guards) {
    this.beans = beans;
    this.types = types;
    this.guards = guards;
  }

  /** An object that was registered as it is passes no post-processor. */
  void guardRegisteredSingletons() {
    for (String name : beans.getSingletonNames()) {
      Object bean = beans.containsBeanDefinition(name) ? null : beans.getSingleton(name);
      if (bean != null && types.stream().anyMatch(type -> type.api().isInstance(bean))) {
        ((DefaultSingletonBeanRegistry) beans).destroySingleton(name);
        beans.registerSingleton(name, postProcessAfterInitialization(bean, name));
      }
    }
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    for (ModelType type : types) {
      if (type.api().isInstance(bean) && !WrappedModels.isGuarded(bean)) {
        return guard(
            bean,
            ScopedProxyUtils.isScopedTarget(name)
                ? ScopedProxyUtils.getOriginalBeanName(name)
                : name,
            type);
      }
    }
    return bean;
  }

  /** The envelope is computed next, and must show the models that nobody has called yet. */
  @Override
  public void afterSingletonsInstantiated() {
    proxied.forEach(guards::guardOf);
  }

  private Object guard(Object model, String name, ModelType type) {
    List<Object> held = heldBy(model, type.kind());
    // Each request of such a wrapper is guarded where it is sent, on whichever thread.
    if (!held.isEmpty()
        && held.stream().allMatch(other -> sendsNothing(other, type.kind()))
        && !guards.isNamed(name)) {
      return model;
    }
    stopRetries(model);
    held.stream().filter(other -> !WrappedModels.isGuarded(other)).forEach(this::stopRetries);
    Class<?> modelClass = ClassUtils.getUserClass(model);
    boolean keepsClass = !modelClass.isAnonymousClass() && ProxyRules.canSubclass(modelClass);
    if (!keepsClass && neverInjected.add(modelClass)) {
      new InjectionsByClass(beans, modelClass, type.api()).refuse(name);
    }
    proxied.put(name, type);
    ProxyFactory proxy = new ProxyFactory(model);
    proxy.setProxyTargetClass(keepsClass);
    proxy.addInterface(Guarded.class);
    proxy.addAdvice(advice(model, name, type));
    return proxy.getProxy(beans.getBeanClassLoader());
  }

  private List<Object> heldBy(Object model, ModelKind kind) {
    return WrappedModels.of(
        model,
        other ->
            types.stream().anyMatch(type -> type.kind() == kind && type.api().isInstance(other)),
        beans);
  }

  /** Whether it is guarded, or holds other models, which are then judged by themselves. */
  private boolean sendsNothing(Object model, ModelKind kind) {
    return WrappedModels.isGuarded(model) || !heldBy(model, kind).isEmpty();
  }

  private void stopRetries(Object model) {
    types.stream()
        .filter(type -> type.api().isInstance(model))
        .forEach(type -> type.stopRetries().accept(WrappedModels.targetOf(model)));
  }

  /** The guard is made at its first use, since the beans that it needs may need the model. */
  private MethodInterceptor advice(Object model, String name, ModelType type) {
    Predicate<@Nullable ToolSpec> isGuardedBy = tool -> guards.isGuardedBy(tool, name, type);
    Supplier<MethodInterceptor> guard =
        SingletonSupplier.of(
            () -> type.interceptors().of(model, guards.guardOf(name, type), isGuardedBy));
    Set<String> methods =
        Arrays.stream(type.api().getMethods()).map(Method::getName).collect(Collectors.toSet());
    return call ->
        methods.contains(call.getMethod().getName())
                && !isGuardedBy.test(CurrentOperation.onThisThread())
            ? guard.get().invoke(call)
            : call.proceed();
  }
}
