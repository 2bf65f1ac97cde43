package dev.agentresilience.http.tracking;

import dev.agentresilience.call.http.HttpRequestTracker;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.http.client.ClientHttpRequest;
import reactor.netty.http.client.HttpClient;

/** Tracks a blocking request of Reactor Netty. An interrupt ends it, so it needs no deadline. */
final class ReactorTransport {
  private ReactorTransport() {}

  static Transport watch(ClientHttpRequest request, HttpRequestTracker.Request counted) {
    AtomicInteger sends = new AtomicInteger();
    PrivateFields.replace(
        request,
        "httpClient",
        HttpClient.class,
        client ->
            client.doOnRequest((sent, connection) -> counted.sentAtLeast(sends.incrementAndGet())));
    return Transport.UNKNOWN;
  }
}
