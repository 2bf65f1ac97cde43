package dev.agentresilience.benchmark.quota;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.agentresilience.quota.ServerLimit;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** A loopback server that enforces each cell's real quota and counts what arrives. */
public final class LimitedServer implements AutoCloseable {

  private static final long SERVICE_MILLIS = 20;

  /** What a 429 says of when to come back. No other rate-limit header is sent. */
  public enum Advice {
    SECONDS,
    MILLIS,
    NONE
  }

  /** What arrived for one cell during the measured time. */
  public static final class Tally {
    private final Cell cell;
    private final ServerLimit limit;
    private final long from;
    private final int seconds;
    private final long phase = ThreadLocalRandom.current().nextLong(1_000_000_000);
    private final long[] acceptedByProcess;
    private long requests;
    private long throttled;

    private Tally(Cell cell, long from, int seconds) {
      this.cell = cell;
      this.limit = cell.server().of(cell.situation().real);
      this.from = from;
      this.seconds = seconds;
      this.acceptedByProcess = new long[cell.situation().processes];
    }

    private synchronized long arrive(int process, long cost) {
      long elapsed = System.nanoTime() - from;
      long wait = limit.take(Math.max(0, elapsed) + phase, cost);
      if (elapsed < TimeUnit.SECONDS.toNanos(seconds)) {
        requests++;
        throttled += wait > 0 ? 1 : 0;
        acceptedByProcess[process] += wait > 0 ? 0 : cost;
      }
      return wait;
    }

    public synchronized double throttledPercent() {
      return 100.0 * throttled / requests;
    }

    /** Of the real rate times the measured time. A full bucket at the start can pass 100. */
    public synchronized double usedPercent() {
      return 100.0 * Arrays.stream(acceptedByProcess).sum() / (cell.situation().real * seconds);
    }

    public synchronized double smallestSharePercent() {
      return 100.0
          * Arrays.stream(acceptedByProcess).min().orElseThrow()
          / Arrays.stream(acceptedByProcess).sum();
    }
  }

  private final ScheduledExecutorService replies = Executors.newSingleThreadScheduledExecutor();
  private final Map<String, Tally> tallies = new ConcurrentHashMap<>();
  private final HttpServer server;
  private final Advice advice;

  public LimitedServer(Advice advice) throws IOException {
    this.advice = advice;
    System.setProperty("sun.net.httpserver.nodelay", "true");
    System.setProperty("sun.net.httpserver.maxIdleConnections", "1000");
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 1_000);
    server.createContext("/", this::handle);
    server.start();
  }

  public int port() {
    return server.getAddress().getPort();
  }

  /** Gives the cell an unused quota, and counts from its start. */
  public Tally count(Cell cell, Instant start, int seconds) {
    Duration untilStart =
        Duration.between(Instant.now(), start).plusMillis(cell.startOffsetMillis());
    Tally tally = new Tally(cell, System.nanoTime() + untilStart.toNanos(), seconds);
    tallies.put(cell.name(), tally);
    return tally;
  }

  /** The path is {@code /cell/process/cost}. */
  private void handle(HttpExchange exchange) {
    String[] path = exchange.getRequestURI().getPath().split("/", -1);
    long wait = tallies.get(path[1]).arrive(Integer.parseInt(path[2]), Long.parseLong(path[3]));
    if (wait == 0) {
      replies.schedule(() -> reply(exchange, 204), SERVICE_MILLIS, TimeUnit.MILLISECONDS);
      return;
    }
    switch (advice) {
      case SECONDS -> exchange.getResponseHeaders().set("Retry-After", "1");
      case MILLIS ->
          exchange.getResponseHeaders().set("retry-after-ms", Long.toString(wait / 1_000_000 + 1));
      case NONE -> {}
    }
    reply(exchange, 429);
  }

  private static void reply(HttpExchange exchange, int status) {
    try (exchange) {
      exchange.sendResponseHeaders(status, -1);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  @Override
  public void close() {
    server.stop(0);
    replies.shutdownNow();
  }
}
