package dev.agentresilience.http.tracking;

import dev.agentresilience.call.http.HttpRequestTracker;
import java.util.function.BooleanSupplier;
import org.apache.hc.client5.http.impl.classic.HttpRequestRetryExec;
import org.apache.hc.client5.http.protocol.HttpClientContext;
import org.apache.hc.client5.http.protocol.RedirectLocations;
import org.apache.hc.core5.concurrent.Cancellable;
import org.jspecify.annotations.Nullable;
import org.springframework.http.client.ClientHttpRequest;

/** Tracks a request of Apache HttpClient, whoever built the client. */
final class ApacheTransport {
  private ApacheTransport() {}

  static Transport watch(
      ClientHttpRequest request,
      HttpRequestTracker tracker,
      HttpRequestTracker.Request counted,
      boolean bodyCountsSends) {
    // Unlike a timeout, this covers the pool, the connect and a reply that trickles.
    Cancellable cancellable = PrivateFields.read(request, "httpRequest", Cancellable.class);
    if (cancellable != null) {
      counted.abortAtDeadline(cancellable::cancel);
    }
    if (retriesInAttempts(PrivateFields.read(request, "httpClient", Object.class))) {
      tracker.warnOfUnseenRetries(
          "an Apache HttpClient that the application built",
          "Call disableAutomaticRetries() on its builder");
      if (!bodyCountsSends) {
        counted.distrustRefusal();
      }
    }
    HttpClientContext context = PrivateFields.read(request, "httpContext", HttpClientContext.class);
    return context == null
        ? Transport.UNKNOWN
        : answered -> reportRedirects(context, counted, answered);
  }

  /**
   * Under a {@code WebClient}. It cannot send a body twice, so only a write without one is retried.
   *
   * @param countsSends whether it reports each response, as a client that Boot built does
   */
  static Transport watchReactive(
      Object request, HttpRequestTracker.Request counted, BooleanSupplier countsSends) {
    HttpClientContext context = PrivateFields.read(request, "context", HttpClientContext.class);
    if (context == null) {
      return Transport.UNKNOWN;
    }
    return answered -> {
      reportRedirects(context, counted, answered);
      if (context.getResponse() != null) {
        counted.sentAtLeast(1);
      }
      if (answered
          && !countsSends.getAsBoolean()
          && PrivateFields.read(request, "byteBufferFlux", Object.class) == null) {
        counted.distrustRefusal();
      }
    };
  }

  private static void reportRedirects(
      HttpClientContext context, HttpRequestTracker.Request counted, boolean answered) {
    RedirectLocations redirects = context.getRedirectLocations();
    if (redirects != null && redirects.size() > 0) {
      // Without an answer, the last redirect may never have connected.
      counted.sentAtLeast(redirects.size() + (answered ? 1 : 0));
    }
  }

  private static boolean retriesInAttempts(@Nullable Object client) {
    for (Object link = PrivateFields.read(client, "execChain", Object.class);
        link != null;
        link = PrivateFields.read(link, "next", Object.class)) {
      Object handler = PrivateFields.read(link, "handler", Object.class);
      if (handler instanceof ApacheRetryDisabler.Landing) {
        return false;
      }
      if (handler instanceof HttpRequestRetryExec) {
        return true;
      }
    }
    return false;
  }
}
