package dev.agentresilience.http.tracking;

import dev.agentresilience.call.http.HttpRequestTracker;
import java.net.HttpURLConnection;
import org.springframework.http.client.ClientHttpRequest;

/**
 * Ends one request at its deadline and reports its redirects, in the way that its HTTP client
 * allows.
 */
interface Transport {
  /** A client that tells nothing afterwards. */
  Transport UNKNOWN = answered -> {};

  /** Reports the redirects that the client followed, once it has a response or has failed. */
  void reportSends(boolean answered);

  /** If so, its asking for the body does not show that the request has left. */
  default boolean takesBodyBeforeConnecting() {
    return false;
  }

  /**
   * Goes by name, because Spring's request classes are not public and each client is optional.
   *
   * @param bodyCountsSends whether a resend would show in the request's body being written again
   */
  static Transport watch(
      ClientHttpRequest request,
      HttpRequestTracker tracker,
      HttpRequestTracker.Request counted,
      boolean bodyCountsSends) {
    return switch (request.getClass().getSimpleName()) {
      case "HttpComponentsClientHttpRequest" ->
          ApacheTransport.watch(request, tracker, counted, bodyCountsSends);
      case "JdkClientHttpRequest" -> JdkTransport.watch(request, counted);
      case "JettyClientHttpRequest" ->
          JettyTransport.watch(PrivateFields.read(request, "request", Object.class), counted);
      case "ReactorClientHttpRequest" -> ReactorTransport.watch(request, counted);
      case "SimpleClientHttpRequest" -> watchUrlConnection(request, tracker);
      case "BufferingClientHttpRequestWrapper" -> {
        ClientHttpRequest inner = PrivateFields.read(request, "request", ClientHttpRequest.class);
        yield inner == null ? UNKNOWN : watch(inner, tracker, counted, false);
      }
      default -> UNKNOWN;
    };
  }

  /** It ignores interrupts. Spring lets it follow redirects only for a GET. */
  private static Transport watchUrlConnection(
      ClientHttpRequest request, HttpRequestTracker tracker) {
    HttpURLConnection connection =
        PrivateFields.read(request, "connection", HttpURLConnection.class);
    if (connection != null) {
      // Rounded up, because 0 means no limit, and so that the attempt is over when this ends.
      int left = (int) Math.min(Integer.MAX_VALUE, tracker.remaining().toMillis() + 1);
      connection.setConnectTimeout(capped(connection.getConnectTimeout(), left));
      connection.setReadTimeout(capped(connection.getReadTimeout(), left));
    }
    return UNKNOWN;
  }

  private static int capped(int ownMillis, int leftMillis) {
    return ownMillis == 0 ? leftMillis : Math.min(ownMillis, leftMillis);
  }
}
