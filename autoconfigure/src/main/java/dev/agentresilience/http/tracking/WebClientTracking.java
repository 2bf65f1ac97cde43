package dev.agentresilience.http.tracking;

import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.webclient.WebClientCustomizer;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;

/**
 * Makes {@link TrackingFilter} the last filter of every {@code WebClient} that Boot's builders
 * make, or that is a bean.
 */
public final class WebClientTracking implements WebClientCustomizer, BeanPostProcessor {

  @Override
  public void customize(WebClient.Builder builder) {
    SubscriptionHook.install();
    useConnectorOf(builder, builder);
    builder.filters(
        filters -> {
          filters.removeIf(TrackingFilter.class::isInstance);
          filters.add(new TrackingFilter());
        });
  }

  private static void useConnectorOf(@Nullable Object owner, WebClient.Builder builder) {
    ClientHttpConnector connector =
        PrivateFields.read(owner, "connector", ClientHttpConnector.class);
    if (connector != null) {
      builder.clientConnector(TrackedJdkConnector.around(connector));
    }
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof WebClient client && ClientBuilderProxy.isSprings(WebClient.class, client)) {
      WebClient.Builder builder = client.mutate();
      // The builder lacks the connector where that was chosen from the class path.
      useConnectorOf(PrivateFields.read(client, "exchangeFunction", Object.class), builder);
      return builder.apply(this::customize).build();
    }
    return bean instanceof WebClient.Builder builder
        ? ClientBuilderProxy.around(WebClient.Builder.class, builder, this::customize)
        : bean;
  }
}
