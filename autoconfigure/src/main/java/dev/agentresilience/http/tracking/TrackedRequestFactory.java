package dev.agentresilience.http.tracking;

import dev.agentresilience.call.http.HttpRequestTracker;
import java.io.IOException;
import java.net.URI;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.AbstractClientHttpRequestFactoryWrapper;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;

/**
 * Watches requests made inside an attempt, and hands out the others untouched. It is no interceptor
 * because a client that has one holds every request body in memory.
 */
final class TrackedRequestFactory extends AbstractClientHttpRequestFactoryWrapper {
  private TrackedRequestFactory(ClientHttpRequestFactory factory) {
    super(factory);
  }

  static ClientHttpRequestFactory around(ClientHttpRequestFactory factory) {
    for (ClientHttpRequestFactory layer = factory;
        layer instanceof AbstractClientHttpRequestFactoryWrapper wrapper;
        layer = wrapper.getDelegate()) {
      if (layer instanceof TrackedRequestFactory) {
        return factory;
      }
    }
    return new TrackedRequestFactory(factory);
  }

  @Override
  protected ClientHttpRequest createRequest(
      URI uri, HttpMethod method, ClientHttpRequestFactory factory) throws IOException {
    ClientHttpRequest request = factory.createRequest(uri, method);
    HttpRequestTracker tracker = HttpRequestTracker.current();
    return tracker == null ? request : new TrackedRequest(request, tracker);
  }
}
