package dev.agentresilience.http.tracking;

import org.springframework.http.client.ClientHttpRequestFactory;

/** Tracks the requests of every {@code RestTemplate} that Boot's builder makes. */
@SuppressWarnings({"deprecation", "removal"}) // Applications still use it.
public final class RestTemplateTracking
    implements org.springframework.boot.restclient.RestTemplateCustomizer {

  @Override
  public void customize(org.springframework.web.client.RestTemplate template) {
    // The getter's factory includes the interceptors, which would then run twice.
    ClientHttpRequestFactory factory =
        PrivateFields.read(template, "requestFactory", ClientHttpRequestFactory.class);
    if (factory != null) {
      template.setRequestFactory(TrackedRequestFactory.around(factory));
    }
  }
}
