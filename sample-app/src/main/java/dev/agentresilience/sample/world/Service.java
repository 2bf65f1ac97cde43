package dev.agentresilience.sample.world;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** A real HTTP server on loopback that fails on demand and counts what reaches it. */
public final class Service implements AutoCloseable {
  private final HttpServer server;
  private final Function<HttpExchange, Reply> work;
  private final Map<String, Long> answers = new LinkedHashMap<>();
  private Fault fault = Fault.DOWN;
  private int faultsLeft;

  /** The work is done for one request at a time. */
  Service(String path, Function<HttpExchange, Reply> work) throws IOException {
    this.work = work;
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(path, this::handle);
    server.start();
  }

  URI url() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
  }

  /** Applies the fault to the next requests, in place of any earlier one. */
  public synchronized void fail(Fault fault, int requests) {
    this.fault = fault;
    faultsLeft = requests;
  }

  public synchronized void heal() {
    faultsLeft = 0;
  }

  /** The requests since the start, by method and answer, such as {@code GET 503}. */
  public synchronized Map<String, Long> counts() {
    return new LinkedHashMap<>(answers);
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      Reply reply = serve(exchange);
      if (reply == null) {
        return;
      }
      if (reply.equals(Reply.TOO_MANY)) {
        exchange.getResponseHeaders().set("Retry-After", "1");
      }
      byte[] body = JsonMapper.shared().writeValueAsBytes(reply.body());
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(reply.status(), body.length);
      exchange.getResponseBody().write(body);
    }
  }

  /** Null for a reply that is lost. */
  private synchronized @Nullable Reply serve(HttpExchange exchange) {
    Reply reply = faultsLeft > 0 ? misbehave(exchange) : work.apply(exchange);
    String answer = reply == null ? "reply lost" : Integer.toString(reply.status());
    answers.merge(exchange.getRequestMethod() + " " + answer, 1L, Long::sum);
    return reply;
  }

  private @Nullable Reply misbehave(HttpExchange exchange) {
    faultsLeft--;
    return switch (fault) {
      case DOWN -> Reply.DOWN;
      case THROTTLE -> Reply.TOO_MANY;
      case LOSE_REPLY -> {
        Reply unused = work.apply(exchange);
        yield null;
      }
    };
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
