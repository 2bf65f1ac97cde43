package dev.agentresilience.autoconfigure;

import io.micrometer.core.instrument.observation.MeterObservationHandler;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Finds out whether the application traces. The actuator always brings an observation registry, and
 * an observation costs several times the rest of a call, so the registry alone is not enough.
 */
final class TracingDetector {
  private TracingDetector() {}

  /** The registry, if it has handlers beyond Boot's for metrics or is the application's own. */
  static @Nullable ObservationRegistry find(ConfigurableListableBeanFactory beans) {
    ObservationRegistry registry = beans.getBeanProvider(ObservationRegistry.class).getIfUnique();
    if (registry == null) {
      return null;
    }
    // Spring AI brings handlers that take only its own observations.
    Observation.Context ours = new Observation.Context();
    ours.setName("agent.tool.call");
    boolean handled =
        beans.getBeanProvider(ObservationHandler.class).stream()
            .anyMatch(
                handler ->
                    !(handler instanceof MeterObservationHandler) && handler.supportsContext(ours));
    return handled
            || Arrays.stream(beans.getBeanNamesForType(ObservationRegistry.class))
                .anyMatch(name -> !isBoots(beans, name))
        ? registry
        : null;
  }

  private static boolean isBoots(ConfigurableListableBeanFactory beans, String name) {
    String declaredBy =
        beans.containsBeanDefinition(name)
            ? beans.getBeanDefinition(name).getFactoryBeanName()
            : null;
    return declaredBy != null && declaredBy.startsWith("org.springframework.boot.");
  }
}
