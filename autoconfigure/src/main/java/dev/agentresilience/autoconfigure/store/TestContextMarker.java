package dev.agentresilience.autoconfigure.store;

import java.util.List;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;

/**
 * Marks the contexts that Spring's test framework starts. Only that framework loads this class, so
 * a test jar on a production class path marks nothing.
 */
final class TestContextMarker implements ContextCustomizerFactory {

  /** A constant, so that reading it needs no test library. */
  static final String BEAN_NAME = "agentResilienceTestContext";

  @Override
  public ContextCustomizer createContextCustomizer(
      Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
    return new Mark();
  }

  /** All are equal, so that tests go on sharing their contexts. */
  private record Mark() implements ContextCustomizer {
    @Override
    public void customizeContext(
        ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
      context.getBeanFactory().registerSingleton(BEAN_NAME, this);
    }
  }
}
