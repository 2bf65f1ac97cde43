package dev.agentresilience.http.tracking;

import java.io.IOException;
import org.apache.hc.client5.http.impl.DefaultHttpRequestRetryStrategy;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.springframework.boot.http.client.autoconfigure.reactive.ClientHttpConnectorBuilderCustomizer;
import org.springframework.boot.http.client.reactive.HttpComponentsClientHttpConnectorBuilder;
import org.springframework.core.Ordered;

/**
 * Makes Apache HttpClient under a {@code WebClient} count every send, and not retry inside an
 * attempt.
 */
public final class ApacheConnectorTracking
    implements ClientHttpConnectorBuilderCustomizer<HttpComponentsClientHttpConnectorBuilder>,
        Ordered {

  @Override
  public HttpComponentsClientHttpConnectorBuilder customize(
      HttpComponentsClientHttpConnectorBuilder builder) {
    return builder.withHttpClientCustomizer(
        client ->
            client
                .setRetryStrategy(new OutsideAttempts())
                .addResponseInterceptorFirst(
                    (response, entity, context) -> {
                      if (context.getAttribute(TrackingFilter.ON_SEND) instanceof Runnable onSend) {
                        onSend.run();
                      }
                    }));
  }

  /** First, so that a retry strategy of the application's replaces this one. */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  private static final class OutsideAttempts extends DefaultHttpRequestRetryStrategy {
    @Override
    public boolean retryRequest(
        HttpRequest request, IOException failure, int tries, HttpContext context) {
      return context.getAttribute(TrackingFilter.ON_SEND) == null
          && super.retryRequest(request, failure, tries, context);
    }

    @Override
    public boolean retryRequest(HttpResponse response, int tries, HttpContext context) {
      return context.getAttribute(TrackingFilter.ON_SEND) == null
          && super.retryRequest(response, tries, context);
    }
  }
}
