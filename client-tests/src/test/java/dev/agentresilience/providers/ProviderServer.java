package dev.agentresilience.providers;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.agentresilience.providers.Protocol.Body;
import dev.agentresilience.providers.Protocol.Call;
import dev.agentresilience.providers.Protocol.Reading;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Providers on loopback, each under its name. All are down but the one whose turn it is. */
final class ProviderServer implements AutoCloseable {

  /** As a status: the connection is closed with no response. */
  static final int DROP = 0;

  record Request(Provider provider, String body, Reading reading) {}

  private record Turn(Provider provider, List<Call> calls) {}

  private final HttpServer server;
  private final Queue<Turn> turns = new ConcurrentLinkedQueue<>();
  final List<Request> requests = new CopyOnWriteArrayList<>();
  volatile int statusWhenDown = 503;

  ProviderServer(List<Provider> providers) throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    for (Provider provider : providers) {
      server.createContext("/" + provider.name() + "/", exchange -> serve(provider, exchange));
    }
    server.start();
  }

  String url(Provider provider) {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/" + provider.name();
  }

  /** The next turn is this provider's, which makes these calls or else says "Done". */
  void then(Provider provider, Call... calls) {
    turns.add(new Turn(provider, List.of(calls)));
  }

  void reset() {
    turns.clear();
    requests.clear();
    statusWhenDown = 503;
  }

  Request last() {
    return requests.get(requests.size() - 1);
  }

  private void serve(Provider provider, HttpExchange exchange) throws IOException {
    try (exchange) {
      Protocol protocol = provider.protocol();
      String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      JsonNode json = JsonMapper.shared().readTree(body);
      Reading reading = protocol.read(json);
      requests.add(new Request(provider, body, reading));
      Turn turn = turns.peek();
      if (turn == null || !turn.provider().equals(provider)) {
        if (statusWhenDown == 429 && !(protocol instanceof GeminiProtocol)) {
          exchange.getResponseHeaders().add("Retry-After", "60");
        }
        if (statusWhenDown != DROP) {
          send(exchange, statusWhenDown, Protocol.json(protocol.error(statusWhenDown, "Down")));
        }
      } else if (!reading.refusals.isEmpty()) {
        send(exchange, 400, Protocol.json(protocol.error(400, reading.refusals.toString())));
      } else {
        boolean stream =
            json.path("stream").asBoolean(false)
                || exchange.getRequestURI().getPath().toLowerCase(Locale.ROOT).contains("stream");
        send(exchange, 200, protocol.answer(turns.remove().calls(), stream));
      }
    }
  }

  private static void send(HttpExchange exchange, int status, Body body) throws IOException {
    exchange.getResponseHeaders().add("Content-Type", body.type());
    // On a connection that is kept, this server's body waits 40 ms for the head to be acknowledged.
    exchange.getResponseHeaders().add("Connection", "close");
    exchange.sendResponseHeaders(status, body.bytes().length);
    exchange.getResponseBody().write(body.bytes());
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
