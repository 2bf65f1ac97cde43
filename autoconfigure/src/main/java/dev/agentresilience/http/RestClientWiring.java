package dev.agentresilience.http;

import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.restclient.RestClientCustomizer;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** Puts the wire count under every {@code RestClient} that Boot's builders make. */
public final class RestClientWiring implements RestClientCustomizer, BeanPostProcessor {

  /** For builders that are no beans, such as those of HTTP service clients. */
  @Override
  public void customize(RestClient.Builder builder) {
    ClientHttpRequestFactory factory =
        Internals.read(builder, "requestFactory", ClientHttpRequestFactory.class);
    if (factory != null) {
      builder.requestFactory(WiredRequestFactory.around(factory));
    }
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    return bean instanceof RestClient.Builder builder
        ? BuilderHook.around(RestClient.Builder.class, builder, this::customize)
        : bean;
  }
}
