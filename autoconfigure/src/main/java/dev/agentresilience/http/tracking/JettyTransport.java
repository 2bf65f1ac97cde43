package dev.agentresilience.http.tracking;

import dev.agentresilience.call.http.HttpRequestTracker;
import org.eclipse.jetty.client.transport.HttpRequest;
import org.jspecify.annotations.Nullable;

/** Tracks a request of Jetty's client, made by a blocking client or a {@code WebClient}. */
record JettyTransport(HttpRequest request, HttpRequestTracker.Request counted)
    implements Transport {

  static Transport watch(@Nullable Object nativeRequest, HttpRequestTracker.Request counted) {
    if (!(nativeRequest instanceof HttpRequest request)) {
      return UNKNOWN;
    }
    request.onRequestBegin(connected -> counted.sentAtLeast(1));
    return new JettyTransport(request, counted);
  }

  @Override
  public void reportSends(boolean answered) {
    // Without an answer, the last redirect may never have connected.
    counted.sentAtLeast(
        (int)
            request.getConversation().getExchanges().stream()
                .filter(exchange -> answered || exchange.getRequest().getConnection() != null)
                .count());
  }

  @Override
  public boolean takesBodyBeforeConnecting() {
    return true;
  }
}
