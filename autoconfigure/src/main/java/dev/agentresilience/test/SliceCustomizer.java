package dev.agentresilience.test;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.env.OriginTrackedMapPropertySource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotatedBeanDefinitionReader;
import org.springframework.core.env.MutablePropertySources;
import org.springframework.core.env.PropertySource;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.MergedContextConfiguration;

/** Adds the listed beans, and takes out the settings that would fail start-up without the rest. */
record SliceCustomizer(List<Class<?>> beans) implements ContextCustomizer {

  /** These name beans outside the slice, or secrets that a test does not have. */
  private static final List<ConfigurationPropertyName> LEFT_OUT =
      Stream.of("store", "alerts", "chat", "tasks", "tools")
          .map(section -> ConfigurationPropertyName.of("agent.resilience." + section))
          .toList();

  @Override
  public void customizeContext(
      ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
    MutablePropertySources sources = context.getEnvironment().getPropertySources();
    for (PropertySource<?> source : sources) {
      if (source instanceof OriginTrackedMapPropertySource file) {
        Map<String, Object> kept = new LinkedHashMap<>(file.getSource());
        kept.keySet().removeIf(SliceCustomizer::isLeftOut);
        sources.replace(
            file.getName(), new OriginTrackedMapPropertySource(file.getName(), kept, true));
      }
    }
    new AnnotatedBeanDefinitionReader((BeanDefinitionRegistry) context, context.getEnvironment())
        .register(beans.toArray(Class<?>[]::new));
  }

  private static boolean isLeftOut(String key) {
    ConfigurationPropertyName name = ConfigurationPropertyName.adapt(key, '.');
    return LEFT_OUT.stream().anyMatch(section -> section.isAncestorOf(name));
  }
}
