package dev.agentresilience.langchain4j;

import dev.agentresilience.model.GuardedModel;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Proxies each of LangChain4j's chat model beans, so that it keeps its name and its class. */
public final class ModelProxies implements BeanPostProcessor {
  /** A router only passes a request on to other models, and a disabled model sends none. */
  private static final List<String> NOT_MODELS =
      List.of("dev.langchain4j.model.chat.router.", "dev.langchain4j.model.chat.Disabled");

  private final ListableBeanFactory beans;
  private final BiFunction<String, Boolean, GuardedModel> guards;

  /**
   * Creates it.
   *
   * @param guards makes the guard of a bean, given its name and whether it is the only of its kind
   */
  public ModelProxies(ListableBeanFactory beans, BiFunction<String, Boolean, GuardedModel> guards) {
    this.beans = beans;
    this.guards = guards;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (!(bean instanceof ChatModel || bean instanceof StreamingChatModel)
        || bean instanceof Guarded
        || NOT_MODELS.stream().anyMatch(bean.getClass().getName()::startsWith)) {
      return bean;
    }
    Class<?> kind = bean instanceof ChatModel ? ChatModel.class : StreamingChatModel.class;
    boolean isOnly = beans.getBeanNamesForType(kind, true, false).length <= 1;
    turnOffRetries(bean);
    ProxyFactory proxy = new ProxyFactory(bean);
    proxy.setProxyTargetClass(canSubclass(ClassUtils.getUserClass(bean)));
    proxy.addInterface(Guarded.class);
    proxy.addAdvice(new ModelInterceptor(guards.apply(name, isOnly)));
    return proxy.getProxy(bean.getClass().getClassLoader());
  }

  private static boolean canSubclass(Class<?> type) {
    return !Modifier.isFinal(type.getModifiers())
        && !type.isAnonymousClass()
        && Arrays.stream(type.getDeclaredConstructors())
            .anyMatch(constructor -> !Modifier.isPrivate(constructor.getModifiers()));
  }

  /** The models take the number only from their builders, and every call is now an attempt. */
  private static void turnOffRetries(Object bean) {
    Object target = AopProxyUtils.getSingletonTarget(bean);
    Object model = target == null ? bean : target;
    ReflectionUtils.doWithFields(
        model.getClass(),
        field -> {
          ReflectionUtils.makeAccessible(field);
          field.set(model, 0);
        },
        ModelProxies::isRetryCount);
  }

  private static boolean isRetryCount(Field field) {
    return field.getName().equals("maxRetries")
        && field.getDeclaringClass().getName().startsWith("dev.langchain4j.")
        && !Modifier.isStatic(field.getModifiers())
        && ClassUtils.isAssignable(field.getType(), int.class);
  }

  /** Keeps a bean that returns another model bean from being guarded twice. */
  public interface Guarded {}
}
