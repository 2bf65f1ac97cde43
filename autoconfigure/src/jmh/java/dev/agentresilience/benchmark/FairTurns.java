package dev.agentresilience.benchmark;

import com.sun.net.httpserver.HttpServer;
import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.RedisServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * A quiet tenant's calls beside another tenant that offers ten times the quota, and beside 10,000
 * of its own tasks. On Redis the load is in a second application. All is counted from the load's
 * first moment. Arguments: requests a second, seconds measured in each row, seconds in the rate's
 * period.
 */
public final class FairTurns {
  private static final int BACKLOG = 10_000;
  private static final long SECOND = 1_000_000_000;
  private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

  private final Queue<Long> arrivals = new ConcurrentLinkedQueue<>();
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Random random = new Random(1);
  private final HttpServer server;
  private final int rate;
  private final int seconds;
  private final int period;
  private int refused;

  static class Api {
    private final HttpClient http;
    private final HttpRequest request;

    Api(HttpClient http, HttpRequest request) {
      this.http = http;
      this.request = request;
    }

    @AgentTool(domain = "api", effect = Effect.NONE)
    public CompletableFuture<Integer> send() {
      return http.sendAsync(request, HttpResponse.BodyHandlers.discarding())
          .thenApply(HttpResponse::statusCode);
    }
  }

  static class Batch {
    private final Api api;
    private final CountDownLatch allSubmitted;

    Batch(Api api, CountDownLatch allSubmitted) {
      this.api = api;
      this.allSubmitted = allSubmitted;
    }

    @AgentTask
    public void item() throws InterruptedException {
      allSubmitted.await();
      api.send().join();
    }
  }

  private FairTurns(int rate, int seconds, int period) throws Exception {
    this.period = period;
    this.rate = rate;
    this.seconds = seconds;
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 256);
    server.createContext(
        "/",
        exchange -> {
          arrivals.add(System.nanoTime());
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    server.start();
  }

  public static void main(String[] args) throws Exception {
    LoggingSystem.get(FairTurns.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
    FairTurns benchmark =
        new FairTurns(
            args.length > 0 ? Integer.parseInt(args[0]) : 50,
            args.length > 1 ? Integer.parseInt(args[1]) : 10,
            args.length > 2 ? Integer.parseInt(args[2]) : 1);
    System.out.println(
        "| store | load | idle median, ms | calls | median | p99 | bound | refused | quota used | longest |");
    try (RedisServer redis = RedisServer.start()) {
      for (boolean ofTasks : List.of(false, true)) {
        benchmark.row(null, ofTasks);
        benchmark.row(redis, ofTasks);
      }
    } finally {
      benchmark.server.stop(0);
    }
  }

  private App application(@Nullable RedisServer redis, String prefix, CountDownLatch allSubmitted) {
    URI address = URI.create("http://127.0.0.1:" + server.getAddress().getPort());
    App app =
        App.of(Batch.class)
            .bean(Api.class, new Api(http, HttpRequest.newBuilder(address).build()))
            .bean(CountDownLatch.class, allSubmitted)
            .bean(AgentScope.class, TENANT::get)
            .settings("store.key-prefix=" + prefix, "scheduler.workers=32", "shutdown.grace=0")
            .domain("api", "rate-limit.requests=" + rate * period + "/" + period + "s");
    return redis == null ? app : app.bean(RedisConnectionFactory.class, redis.connectionFactory());
  }

  private void row(@Nullable RedisServer redis, boolean ofTasks) throws Exception {
    String prefix = "fair" + UUID.randomUUID();
    CountDownLatch allSubmitted = new CountDownLatch(1);
    ScheduledExecutorService flood = Executors.newSingleThreadScheduledExecutor();
    try (App busy = application(redis, prefix, allSubmitted).startConnected();
        App second =
            redis == null
                ? null
                : application(redis, prefix, allSubmitted)
                    .settings("scheduler.enabled=false")
                    .startConnected()) {
      Api quiet = (second == null ? busy : second).get(Api.class);
      callFor(quiet, 1);
      double idle = percentile(callFor(quiet, 1), 0.5);
      if (ofTasks) {
        submitBacklog(busy.get(AgentTasks.class));
        allSubmitted.countDown();
      } else {
        Api api = busy.get(Api.class);
        flood.execute(() -> TENANT.set("busy"));
        flood.scheduleAtFixedRate(api::send, 0, SECOND / rate / 10, TimeUnit.NANOSECONDS);
      }
      refused = 0;
      long from = System.nanoTime();
      List<Double> loaded = callFor(quiet, seconds);
      long arrived =
          arrivals.stream().filter(at -> at >= from && at < from + seconds * SECOND).count();
      flood.shutdownNow();
      System.out.printf(
          "| %s | %s | %.1f | %d | %.1f | %.1f | %.1f | %d | %.1f%% | %.0f |%n",
          redis == null ? "memory" : "Redis",
          ofTasks ? "10,000 tasks" : "ten times the quota",
          idle,
          loaded.size(),
          percentile(loaded, 0.5),
          percentile(loaded, 0.99),
          idle + 2_000.0 / rate,
          refused,
          100.0 * arrived / rate / seconds,
          percentile(loaded, 1));
    } finally {
      flood.shutdownNow();
    }
  }

  private static void submitBacklog(AgentTasks tasks) {
    IntStream.range(0, BACKLOG)
        .parallel()
        .forEach(
            number -> {
              TENANT.set("quiet");
              tasks.submit("item", "item-" + number, null);
            });
  }

  /** One call at a time, with pauses of up to five intervals. Gives their milliseconds. */
  private List<Double> callFor(Api api, int span) throws InterruptedException {
    TENANT.set("quiet");
    List<Double> times = new ArrayList<>();
    for (long end = System.nanoTime() + span * SECOND; System.nanoTime() < end; ) {
      TimeUnit.NANOSECONDS.sleep(random.nextLong(5 * SECOND / rate));
      long began = System.nanoTime();
      try {
        api.send().join();
      } catch (RuntimeException failure) {
        if (!(failure.getCause() instanceof CallRejectedException)) {
          throw failure;
        }
        refused++;
      }
      times.add((System.nanoTime() - began) / 1e6);
    }
    return times;
  }

  private static double percentile(List<Double> times, double share) {
    Collections.sort(times);
    return times.get((int) Math.ceil(times.size() * share) - 1);
  }
}
