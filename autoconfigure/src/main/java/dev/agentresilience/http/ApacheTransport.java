package dev.agentresilience.http;

import dev.agentresilience.call.Wire;
import java.util.function.BooleanSupplier;
import org.apache.hc.client5.http.impl.classic.HttpRequestRetryExec;
import org.apache.hc.client5.http.protocol.HttpClientContext;
import org.apache.hc.client5.http.protocol.RedirectLocations;
import org.apache.hc.core5.concurrent.Cancellable;
import org.jspecify.annotations.Nullable;
import org.springframework.http.client.ClientHttpRequest;

/** Apache HttpClient, whoever built it. */
final class ApacheTransport {
  private ApacheTransport() {}

  static Transport watch(
      ClientHttpRequest request, Wire wire, Wire.Request counted, boolean bodyCountsSends) {
    // Unlike a timeout, this covers the pool, the connect and a reply that trickles.
    Cancellable cancellable = Internals.read(request, "httpRequest", Cancellable.class);
    if (cancellable != null) {
      counted.abortAtDeadline(cancellable::cancel);
    }
    if (retriesInAttempts(Internals.read(request, "httpClient", Object.class))) {
      wire.warnOfUnseenRetries(
          "an Apache HttpClient that the application built",
          "Call disableAutomaticRetries() on its builder");
      if (!bodyCountsSends) {
        counted.distrustRefusal();
      }
    }
    HttpClientContext context = Internals.read(request, "httpContext", HttpClientContext.class);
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
      Object request, Wire.Request counted, BooleanSupplier countsSends) {
    HttpClientContext context = Internals.read(request, "context", HttpClientContext.class);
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
          && Internals.read(request, "byteBufferFlux", Object.class) == null) {
        counted.distrustRefusal();
      }
    };
  }

  private static void reportRedirects(
      HttpClientContext context, Wire.Request counted, boolean answered) {
    RedirectLocations redirects = context.getRedirectLocations();
    if (redirects != null && redirects.size() > 0) {
      // Without an answer, the last redirect may never have connected.
      counted.sentAtLeast(redirects.size() + (answered ? 1 : 0));
    }
  }

  private static boolean retriesInAttempts(@Nullable Object client) {
    for (Object link = Internals.read(client, "execChain", Object.class);
        link != null;
        link = Internals.read(link, "next", Object.class)) {
      Object handler = Internals.read(link, "handler", Object.class);
      if (handler instanceof ApacheRetrySwitch.Landing) {
        return false;
      }
      if (handler instanceof HttpRequestRetryExec) {
        return true;
      }
    }
    return false;
  }
}
