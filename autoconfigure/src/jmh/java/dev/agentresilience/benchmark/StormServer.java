package dev.agentresilience.benchmark;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** A loopback service that fails or dawdles at seeded random, and counts what arrives. */
final class StormServer implements AutoCloseable {
  /** The shares of requests that get a 503, and that take 20 times the usual milliseconds. */
  record Weather(double failing, double slow, int millis) {}

  private volatile Weather weather;
  private final Random random = new Random(1);
  private final AtomicInteger requests = new AtomicInteger();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;

  StormServer(Weather weather) throws IOException {
    this.weather = weather;
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 2048);
    server.setExecutor(threads);
    server.createContext("/", this::answer);
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  void change(Weather next) {
    weather = next;
  }

  int requests() {
    return requests.get();
  }

  private void answer(HttpExchange exchange) throws IOException {
    requests.incrementAndGet();
    try (exchange) {
      Thread.sleep(weather.millis() * (random.nextDouble() < weather.slow() ? 20L : 1L));
      exchange.sendResponseHeaders(random.nextDouble() < weather.failing() ? 503 : 204, -1);
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
