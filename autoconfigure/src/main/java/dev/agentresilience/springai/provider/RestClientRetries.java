package dev.agentresilience.springai.provider;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.http.HttpRequest;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.web.client.RestClient;

/**
 * The last interceptor of a model's {@code RestClient}. In a round trip it sends a body that no
 * client can resend, and keeps the headers of a refusal, which Spring AI's exceptions lack.
 */
record RestClientRetries(ClientHttpRequestFactory factory) implements ClientHttpRequestInterceptor {

  static Object stopped(Object client) {
    DirectFieldAccessor fields = new DirectFieldAccessor(client);
    String name = "clientRequestFactory";
    if (!fields.isReadableProperty(name)) {
      return client;
    }
    ClientHttpRequestFactory factory =
        (ClientHttpRequestFactory) requireNonNull(fields.getPropertyValue(name));
    return ((RestClient) client)
        .mutate()
        .requestFactory(factory)
        // Several models may share the client.
        .requestInterceptors(all -> all.removeIf(RestClientRetries.class::isInstance))
        .requestInterceptor(new RestClientRetries(factory))
        .build();
  }

  @Override
  public ClientHttpResponse intercept(
      HttpRequest request, byte[] body, ClientHttpRequestExecution execution) throws IOException {
    RoundTrip trip = RoundTrip.onThisThread();
    if (trip == null || body.length == 0) {
      return execution.execute(request, body);
    }
    ClientHttpRequest once = factory.createRequest(request.getURI(), request.getMethod());
    once.getHeaders().addAll(request.getHeaders());
    once.getHeaders().setContentLength(body.length);
    once.getAttributes().putAll(request.getAttributes());
    if (once instanceof StreamingHttpOutputMessage streaming) {
      streaming.setBody(out -> out.write(body));
    } else {
      once.getBody().write(body);
    }
    ClientHttpResponse response = once.execute();
    if (response.getStatusCode().isError()) {
      Map<String, List<String>> headers = new HashMap<>();
      response.getHeaders().forEach(headers::put);
      trip.refusedWith(headers);
    }
    return response;
  }
}
