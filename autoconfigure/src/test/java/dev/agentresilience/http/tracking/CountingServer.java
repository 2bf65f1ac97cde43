package dev.agentresilience.http.tracking;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A loopback server that keeps what arrives, and answers as the path says. */
final class CountingServer implements AutoCloseable {
  record Arrival(String method, String path, Headers headers, String body) {}

  final List<Arrival> arrivals = new CopyOnWriteArrayList<>();
  final CountDownLatch finish = new CountDownLatch(1);
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;

  /** Bound and not listening, so that its port refuses connections and is nobody else's. */
  private final Socket refusing = new Socket();

  CountingServer() throws IOException {
    InetSocketAddress anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    refusing.bind(anyPort);
    server = HttpServer.create(anyPort, 0);
    server.setExecutor(threads);
    server.createContext("/", this::answer);
    server.start();
  }

  String url(String path) {
    return "http://127.0.0.1:" + server.getAddress().getPort() + path;
  }

  String refusingUrl() {
    return "http://127.0.0.1:" + refusing.getLocalPort() + "/";
  }

  List<String> header(String name) {
    return arrivals.stream().map(arrival -> arrival.headers().getFirst(name)).toList();
  }

  private void answer(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath();
    String body = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
    arrivals.add(
        new Arrival(exchange.getRequestMethod(), path, exchange.getRequestHeaders(), body));
    Headers headers = exchange.getResponseHeaders();
    switch (path) {
      case "/drop" -> throw new IOException("closes the connection");
      case "/hang" -> awaitFinish();
      case "/half" -> {
        exchange.sendResponseHeaders(200, 2);
        exchange.getResponseBody().write('o');
        exchange.getResponseBody().flush();
        awaitFinish();
        exchange.getResponseBody().write('k');
      }
      case "/then404", "/thenRefused" -> {
        headers.set("Location", path.equals("/then404") ? url("/404") : refusingUrl());
        exchange.sendResponseHeaders(303, -1);
      }
      case "/503then400" -> {
        headers.set("Retry-After", "1");
        exchange.sendResponseHeaders(arrivals.size() == 1 ? 503 : 400, -1);
      }
      case "/spent" -> {
        headers.add("RateLimit", "\"minute\";r=50;t=60");
        headers.add("RateLimit", "\"day\";r=0;t=3600");
        exchange.sendResponseHeaders(200, -1);
      }
      default -> exchange.sendResponseHeaders(Integer.parseInt(path.substring(1, 4)), -1);
    }
    exchange.close();
  }

  private void awaitFinish() {
    try {
      finish.await();
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() throws IOException {
    finish.countDown();
    server.stop(0);
    threads.shutdownNow();
    refusing.close();
  }
}
