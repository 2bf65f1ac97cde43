package dev.agentresilience.test.script;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.DefaultSingletonBeanRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;

/**
 * Adds the models that an application lacks, and keeps what only real ones need from being made.
 */
record ModelDefinitions(ConfigurableListableBeanFactory beans)
    implements BeanDefinitionRegistryPostProcessor, Ordered {

  /** For an application that has no bean of the type. */
  private static final Map<String, String> DEFAULT_BEANS =
      Map.of(
          ModelReplacer.SPRING_AI,
          "scriptedModel",
          ModelReplacer.LANGCHAIN4J,
          "scriptedLangChain4jModel",
          "dev.langchain4j.model.chat.StreamingChatModel",
          "scriptedStreamingModel");

  private static final List<String> PROVIDERS_STARTERS =
      List.of("org.springframework.ai.model.", "dev.langchain4j.");

  @Override
  public int getOrder() {
    return Ordered.LOWEST_PRECEDENCE;
  }

  @Override
  public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
    ClassLoader loader = beans.getBeanClassLoader();
    DEFAULT_BEANS.forEach(
        (type, name) -> {
          Class<?> api =
              ClassUtils.isPresent(type, loader) ? ClassUtils.resolveClassName(type, loader) : null;
          if (api != null && beans.getBeanNamesForType(api, true, false).length == 0) {
            RootBeanDefinition definition = new RootBeanDefinition(api);
            definition.setLazyInit(true);
            registry.registerBeanDefinition(name, definition);
          }
        });
  }

  /** A provider's client refuses to be made without a key, and now nothing may need it. */
  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory same) {
    for (String name : beans.getBeanDefinitionNames()) {
      if (beans.getSingleton(name) instanceof StandIn.Marker) {
        // A condition of Google's starter asks for its model, before there is a guard to wrap it.
        ((DefaultSingletonBeanRegistry) beans).destroySingleton(name);
      }
      // This also resolves the factory method.
      Class<?> type = beans.getType(name, false);
      Method factory =
          beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition definition
              ? definition.getResolvedFactoryMethod()
              : null;
      if (type == null || factory == null) {
        continue;
      }
      if (ModelReplacer.isModel(type)) {
        Stream.of(factory.getParameterTypes())
            .flatMap(needed -> Stream.of(beans.getBeanNamesForType(needed, true, false)))
            .forEach(this::makeLazy);
      } else if (PROVIDERS_STARTERS.stream()
          .anyMatch(factory.getDeclaringClass().getName()::startsWith)) {
        makeLazy(name);
      }
    }
  }

  private void makeLazy(String name) {
    if (beans.containsBeanDefinition(name)) {
      beans.getBeanDefinition(name).setLazyInit(true);
    }
  }
}
