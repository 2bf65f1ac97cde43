package dev.agentresilience.http.tracking;

import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.restclient.RestClientCustomizer;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** Tracks the requests of every {@code RestClient} that Boot's builders make, or that is a bean. */
public final class RestClientTracking implements RestClientCustomizer, BeanPostProcessor {

  /** For builders that are no beans, such as those of HTTP service clients. */
  @Override
  public void customize(RestClient.Builder builder) {
    ClientHttpRequestFactory factory =
        PrivateFields.read(builder, "requestFactory", ClientHttpRequestFactory.class);
    if (factory != null) {
      builder.requestFactory(TrackedRequestFactory.around(factory));
    }
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof RestClient client
        && ClientBuilderProxy.isSprings(RestClient.class, client)) {
      // Its builder lacks the factory where that was chosen from the class path.
      ClientHttpRequestFactory factory =
          PrivateFields.read(client, "clientRequestFactory", ClientHttpRequestFactory.class);
      return factory == null
          ? client
          : client.mutate().requestFactory(TrackedRequestFactory.around(factory)).build();
    }
    return bean instanceof RestClient.Builder builder
        ? ClientBuilderProxy.around(RestClient.Builder.class, builder, this::customize)
        : bean;
  }
}
