package dev.agentresilience.http;

import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.webclient.WebClientCustomizer;
import org.springframework.web.reactive.function.client.WebClient;

/** Makes the wire count the last filter of every {@code WebClient} that Boot's builders make. */
public final class WebClientWiring implements WebClientCustomizer, BeanPostProcessor {

  @Override
  public void customize(WebClient.Builder builder) {
    builder.filters(
        filters -> {
          filters.removeIf(WireFilter.class::isInstance);
          filters.add(new WireFilter());
        });
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    return bean instanceof WebClient.Builder builder
        ? BuilderHook.around(WebClient.Builder.class, builder, this::customize)
        : bean;
  }
}
