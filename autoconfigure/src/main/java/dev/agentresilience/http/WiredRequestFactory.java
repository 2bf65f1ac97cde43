package dev.agentresilience.http;

import dev.agentresilience.call.Wire;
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
final class WiredRequestFactory extends AbstractClientHttpRequestFactoryWrapper {
  private WiredRequestFactory(ClientHttpRequestFactory factory) {
    super(factory);
  }

  static ClientHttpRequestFactory around(ClientHttpRequestFactory factory) {
    for (ClientHttpRequestFactory layer = factory;
        layer instanceof AbstractClientHttpRequestFactoryWrapper wrapper;
        layer = wrapper.getDelegate()) {
      if (layer instanceof WiredRequestFactory) {
        return factory;
      }
    }
    return new WiredRequestFactory(factory);
  }

  @Override
  protected ClientHttpRequest createRequest(
      URI uri, HttpMethod method, ClientHttpRequestFactory factory) throws IOException {
    ClientHttpRequest request = factory.createRequest(uri, method);
    Wire wire = Wire.current();
    return wire == null ? request : new WiredRequest(request, wire);
  }
}
