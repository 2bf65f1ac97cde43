package dev.agentresilience.springai.conversation;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.tool.ProxyRules;
import dev.agentresilience.tool.listed.ModelTools;
import dev.agentresilience.tool.listed.ToolTargets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.ai.chat.model.ToolContext;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.ToolCallbackProvider;
import org.springframework.ai.tool.method.MethodToolCallbackProvider;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/**
 * Guards the callbacks that are beans or come from one, so that it does not matter who calls them.
 * Each keeps its class where that can be subclassed, since Spring AI tells MCP's by their class.
 */
public final class CallbackBeans implements BeanPostProcessor {
  private final ConfigurableListableBeanFactory beans;
  private final Supplier<ModelTools> tools;

  public CallbackBeans(ConfigurableListableBeanFactory beans, Supplier<ModelTools> tools) {
    this.beans = beans;
    this.tools = tools;
  }

  /** Marks a proxy of this class's making. */
  public interface Guarded {}

  /** A list is told by its declared type, because reading any could load it from a database. */
  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof ToolCallback[] callbacks) {
      return guardAll(callbacks);
    }
    if (bean instanceof List<?> list) {
      Class<?> element = BeanMethodTypes.of(name, beans).asCollection().getGeneric(0).toClass();
      if (ToolCallback.class.isAssignableFrom(element)
          || ToolCallbackProvider.class.isAssignableFrom(element)) {
        List<Object> guarded = new ArrayList<>(list.stream().map(this::guard).toList());
        return guarded.equals(list) ? bean : guarded;
      }
    }
    return guard(bean);
  }

  /** Whether a call of the tool meets a guard for this listed name further in. */
  public static boolean guardsItself(Object tool, String name) {
    return ToolTargets.endsInListedBean(tool, name)
        || ToolTargets.layersOf(tool).stream()
            .anyMatch(
                layer ->
                    layer instanceof Guarded
                        && layer instanceof ToolCallback callback
                        && callback.getToolDefinition().name().equals(name));
  }

  private Object guard(Object bean) {
    if (bean instanceof ToolCallback callback) {
      return guardCallback(callback);
    }
    return bean instanceof ToolCallbackProvider provider && needsProxy(provider)
        ? proxy(
            provider,
            call ->
                call.getMethod().getName().equals("getToolCallbacks")
                    ? guardAll((ToolCallback[]) requireNonNull(call.proceed()))
                    : call.proceed())
        : bean;
  }

  /** Any other provider is not asked, since it may ask a server, and answer differently later. */
  private boolean needsProxy(ToolCallbackProvider provider) {
    return provider instanceof MethodToolCallbackProvider
        ? Stream.of(provider.getToolCallbacks())
            .anyMatch(callback -> tools.get().targets().useBeans(callback) || lacksGuard(callback))
        : !(provider instanceof Guarded) && tools.get().hasListed();
  }

  private ToolCallback[] guardAll(ToolCallback[] callbacks) {
    return Stream.of(callbacks).map(this::guardCallback).toArray(ToolCallback[]::new);
  }

  private ToolCallback guardCallback(ToolCallback callback) {
    tools.get().targets().useBeans(callback);
    if (!lacksGuard(callback)) {
      return callback;
    }
    ToolCallback guarded = ConversationCallback.wrap(callback, null, tools.get());
    return (ToolCallback)
        proxy(
            callback,
            call -> {
              var given = call.getArguments();
              return call.getMethod().getName().equals("call")
                      && ClassUtils.hasMethod(ToolCallback.class, call.getMethod())
                  ? guarded.call(
                      (String) requireNonNull(given[0]),
                      given.length > 1 ? (ToolContext) given[1] : null)
                  : call.proceed();
            });
  }

  private boolean lacksGuard(ToolCallback callback) {
    if (!tools.get().hasListed()) {
      return false;
    }
    String name = callback.getToolDefinition().name();
    return tools.get().isListed(name) && !guardsItself(callback, name);
  }

  private Object proxy(Object target, MethodInterceptor advice) {
    ProxyFactory proxy = new ProxyFactory(target);
    proxy.setProxyTargetClass(ProxyRules.canSubclass(ClassUtils.getUserClass(target)));
    proxy.addInterface(Guarded.class);
    proxy.addAdvice(advice);
    return proxy.getProxy(beans.getBeanClassLoader());
  }
}
