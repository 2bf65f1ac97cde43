package dev.agentresilience.test.sweep;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** A user's own stub server and its client. It books each POST whose key it has not seen. */
final class Bank implements AutoCloseable {

  private final List<String> booked = new ArrayList<>();
  private final Set<String> keys = new HashSet<>();
  private final HttpServer server;
  private final RestClient client;

  Bank() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::serve);
    server.start();
    client =
        RestClient.builder()
            .requestFactory(new SimpleClientHttpRequestFactory())
            .baseUrl("http://127.0.0.1:" + server.getAddress().getPort())
            .build();
  }

  void book(String entry, @Nullable String key) {
    client
        .post()
        .uri("/{entry}", entry)
        .headers(headers -> headers.set("Idempotency-Key", key == null ? "" : key))
        .retrieve()
        .toBodilessEntity();
  }

  boolean has(String entry) {
    return Boolean.parseBoolean(client.get().uri("/{entry}", entry).retrieve().body(String.class));
  }

  synchronized List<String> booked() {
    return List.copyOf(booked);
  }

  synchronized void reset() {
    booked.clear();
    keys.clear();
  }

  private synchronized void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      String entry = exchange.getRequestURI().getPath().substring(1);
      String key = exchange.getRequestHeaders().getFirst("Idempotency-Key");
      if (exchange.getRequestMethod().equals("POST") && (key.isEmpty() || keys.add(key))) {
        booked.add(entry);
      }
      byte[] body = String.valueOf(booked.contains(entry)).getBytes(StandardCharsets.UTF_8);
      exchange.getResponseHeaders().set("Connection", "close");
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
