package dev.agentresilience.tool.listed;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.MistakesException;
import dev.agentresilience.tool.ProxyRules;
import dev.agentresilience.tool.ToolMethods;
import dev.agentresilience.value.TypeNames;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the object and the method that an AI library's tool invokes. The libraries keep that in
 * private fields, and have no other way to it.
 */
public final class ToolTargets {
  /** The types of the fields through which one tool passes a call on to another. */
  private static final Set<String> LAYERS =
      Set.of(
          "org.springframework.ai.tool.ToolCallback",
          "org.springframework.ai.mcp.McpToolUtils$SharedSyncToolSpecification",
          "io.modelcontextprotocol.server.McpServerFeatures$SyncToolSpecification",
          "io.modelcontextprotocol.server.McpStatelessServerFeatures$SyncToolSpecification",
          "dev.langchain4j.service.tool.ToolExecutor",
          BiFunction.class.getName());

  private static final ClassValue<List<Field>> INNER =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          List<Field> fields = new ArrayList<>();
          ReflectionUtils.doWithFields(
              type,
              fields::add,
              field ->
                  !Modifier.isStatic(field.getModifiers())
                      && TypeNames.isAnyOf(field.getType(), LAYERS)
                      && field.trySetAccessible());
          return fields;
        }
      };

  private final ConfigurableListableBeanFactory beans;

  ToolTargets(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  /** A layer that calls a method by reflection, with the names of its two fields. */
  private record Invoker(DirectFieldAccessor fields, String objectField, String methodField) {
    static Stream<Invoker> behind(Object tool) {
      return layersOf(tool).stream().flatMap(layer -> Stream.ofNullable(of(layer)));
    }

    private static @Nullable Invoker of(Object layer) {
      String type = layer.getClass().getName();
      if (type.equals("dev.langchain4j.service.tool.DefaultToolExecutor")) {
        return new Invoker(new DirectFieldAccessor(layer), "object", "methodToInvoke");
      }
      return type.startsWith("org.springframework.ai.")
              && ReflectionUtils.findField(layer.getClass(), "toolMethod") != null
          ? new Invoker(new DirectFieldAccessor(layer), "toolObject", "toolMethod")
          : null;
    }

    @Nullable Object object() {
      return fields.getPropertyValue(objectField);
    }

    Method method() {
      return (Method) requireNonNull(fields.getPropertyValue(methodField));
    }
  }

  /** The tool, and all that it wraps, outermost first. */
  public static List<Object> layersOf(Object tool) {
    List<Object> layers = new ArrayList<>();
    collect(tool, layers);
    return layers;
  }

  private static void collect(@Nullable Object layer, List<Object> layers) {
    if (layer != null && layers.stream().noneMatch(known -> known == layer)) {
      layers.add(layer);
      collect(AopProxyUtils.getSingletonTarget(layer), layers);
      INNER
          .get(layer.getClass())
          .forEach(field -> collect(ReflectionUtils.getField(field, layer), layers));
    }
  }

  /** Whether it ends in a method that the bean's proxy guards under this listed name. */
  public static boolean endsInListedBean(Object tool, String name) {
    return Invoker.behind(tool)
        .anyMatch(
            invoker ->
                invoker.object() instanceof Advised proxy
                    && ToolMethods.offeredNames(invoker.method()).contains(name)
                    && Stream.of(proxy.getAdvisors())
                        .anyMatch(ListedMethodAdvisor.class::isInstance)
                    && ProxyRules.canGuardListed(invoker.method(), AopUtils.getTargetClass(proxy)));
  }

  /**
   * Makes a tool that was given {@code this} call the bean's proxy instead.
   *
   * @return whether it had to be changed
   * @throws MistakesException if it would call an annotated method of an object that is no bean
   */
  public boolean useBeans(Object tool) {
    boolean changed = false;
    for (Invoker invoker : Invoker.behind(tool).toList()) {
      Object object = invoker.object();
      if (object != null && !AopUtils.isAopProxy(object) && isAnnotated(invoker.method(), object)) {
        Object bean = beanOf(object, invoker.method());
        Method onBean = AopUtils.selectInvocableMethod(invoker.method(), bean.getClass());
        invoker.fields.setPropertyValue(invoker.methodField, onBean);
        invoker.fields.setPropertyValue(invoker.objectField, bean);
        changed |= bean != object;
      }
      // Spring AI looks at the proxy's class, which is public even where the bean's is not.
      ReflectionUtils.makeAccessible(invoker.method());
    }
    return changed;
  }

  private static boolean isAnnotated(Method method, Object object) {
    return ToolMethods.isAnnotated(ProxyRules.declarationOf(method, object.getClass()));
  }

  /** A test's mock is a bean that has no proxy, and stays so. */
  private Object beanOf(Object object, Method method) {
    for (String name : beans.getSingletonNames()) {
      Object bean = beans.containsSingleton(name) ? beans.getSingleton(name) : null;
      for (Object at = bean; at != null; at = AopProxyUtils.getSingletonTarget(at)) {
        if (at == object) {
          return requireNonNull(bean);
        }
      }
    }
    throw new MistakesException(
        List.of(
            new Mistake(
                "Method " + ToolMethods.describe(ClassUtils.getUserClass(object), method),
                "A model is offered this tool on an object that is no singleton bean and no proxy,"
                    + " so it would run unguarded.",
                "Make the class a bean, and give the model the injected one. For an object with"
                    + " state of its own, use a prototype bean.")));
  }
}
