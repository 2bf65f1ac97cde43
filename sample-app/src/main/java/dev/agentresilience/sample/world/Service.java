package dev.agentresilience.sample.world;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A real HTTP server on loopback that fails on demand and counts what reaches it. */
public final class Service implements AutoCloseable {
  private final HttpServer server;
  private final Work work;
  private final Map<String, Long> answers = new LinkedHashMap<>();
  private Fault fault = Fault.DOWN;
  private int faultsLeft;

  /** The work is done for one request at a time. */
  Service(String path, Work work) throws IOException {
    this.work = work;
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(path, this::handle);
    server.start();
  }

  URI url() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
  }

  Set<Fault> faults() {
    return work.faults();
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
      reply.headers().forEach(exchange.getResponseHeaders()::set);
      exchange.sendResponseHeaders(reply.status(), 0);
      for (String part : reply.body()) {
        exchange.getResponseBody().write(part.getBytes(StandardCharsets.UTF_8));
        exchange.getResponseBody().flush();
      }
    }
  }

  /** Null for a reply that is lost. */
  private synchronized @Nullable Reply serve(HttpExchange exchange) throws IOException {
    Reply reply = faultsLeft > 0 ? misbehave(exchange) : work.answer(exchange);
    String answer = reply == null ? "reply lost" : Integer.toString(reply.status());
    answers.merge(exchange.getRequestMethod() + " " + answer, 1L, Long::sum);
    return reply;
  }

  private @Nullable Reply misbehave(HttpExchange exchange) throws IOException {
    faultsLeft--;
    Reply reply = work.answer(exchange, fault);
    return fault == Fault.LOSE_REPLY ? null : reply;
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
