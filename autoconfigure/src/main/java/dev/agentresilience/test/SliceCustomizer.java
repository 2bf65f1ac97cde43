package dev.agentresilience.test;

import java.util.List;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotatedBeanDefinitionReader;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.MergedContextConfiguration;

/** Adds the listed beans, and takes out the settings that would fail start-up without the rest. */
record SliceCustomizer(List<Class<?>> beans) implements ContextCustomizer {

  @Override
  public void customizeContext(
      ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
    // These name beans outside the slice, or secrets that a test does not have.
    FileSettings.leaveOut(context, "store", "alerts", "chat", "tasks", "tools");
    new AnnotatedBeanDefinitionReader((BeanDefinitionRegistry) context, context.getEnvironment())
        .register(beans.toArray(Class<?>[]::new));
  }
}
