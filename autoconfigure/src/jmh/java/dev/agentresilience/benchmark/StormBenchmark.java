package dev.agentresilience.benchmark;

import dev.agentresilience.AgentTool;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.autoconfigure.AgentResilienceHttpAutoConfiguration;
import dev.agentresilience.benchmark.StormServer.Weather;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.testing.App;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.core.IntervalFunction;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.http.client.autoconfigure.HttpClientAutoConfiguration;
import org.springframework.boot.http.client.autoconfigure.imperative.ImperativeHttpClientAutoConfiguration;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.boot.restclient.autoconfigure.RestClientAutoConfiguration;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestClient;

/**
 * Counts at a loopback server what failures and slow replies make of a call, for this library and
 * for Resilience4j. Both use Boot's {@code RestClient} on the JDK's client, which retries no 503.
 */
public final class StormBenchmark {
  private static final String ROW = "%-50s | %-48s | %-48s | %s%n";
  private static final Duration BACKOFF = Duration.ofMillis(200);

  private StormBenchmark() {}

  public static void main(String[] args) throws Exception {
    LoggingSystem.get(StormBenchmark.class.getClassLoader())
        .setLogLevel(LoggingSystem.ROOT_LOGGER_NAME, LogLevel.ERROR);
    System.out.printf(ROW, "situation", "Resilience4j", "Agent Resilience", "target");
    nestedLayers();
    outage(1, 0);
    outage(50, 0);
    outage(50, 100);
    outage(1000, 0);
    outage(1000, 100);
    randomFailures(20);
    randomFailures(100);
    slowReplies();
  }

  private static void nestedLayers() throws Exception {
    Load load = new Load(new Weather(1, 0, 0), 1, 1);
    Result peer =
        load.put(
            stage -> retrying(3, BACKOFF, retrying(3, BACKOFF, retrying(3, BACKOFF, stage::get))));
    Result ours =
        load.put(
            stage ->
                () ->
                    stage.tools.outer(
                        () -> stage.tools.middle(() -> stage.tools.service(stage::get))),
            "defaults.retry.max-attempts=3");
    print(
        "3 nested layers of 3 attempts, outage",
        peer,
        ours,
        result -> result.requests + " requests",
        "at most 3",
        ours.requests <= 3);
  }

  private static void outage(int callers, int millis) throws Exception {
    Load load = new Load(new Weather(1, 0, millis), 1000, callers);
    // The peer's count does not depend on its waits, which for few callers would take 23 minutes.
    Result peer =
        load.put(stage -> retrying(4, callers < 1000 ? Duration.ofMillis(1) : BACKOFF, stage::get));
    Result ours = load.put(StormBenchmark::guarded, "domains.service.breaker.enabled=false");
    print(
        "1,000 calls, outage, %d at once, 503 after %d ms".formatted(callers, millis),
        peer,
        ours,
        result -> "%.3f requests a call".formatted(result.perCall()),
        "at most 1.1",
        ours.perCall() <= 1.1);
  }

  private static void randomFailures(int callers) throws Exception {
    Load load = new Load(new Weather(0.2, 0, 0), 10_000, callers);
    Result peer =
        load.put(
            stage -> {
              CircuitBreaker breaker = CircuitBreaker.ofDefaults("peer");
              breaker.getEventPublisher().onStateTransition(event -> stage.breakerOpened.set(true));
              return retrying(4, BACKOFF, breaker.decorateRunnable(stage::get));
            });
    Result ours = load.put(StormBenchmark::guarded);
    print(
        "10,000 calls, 20% of requests fail, " + callers + " at once",
        peer,
        ours,
        result ->
            "%.2f%% succeed, %.2f a call, breaker %s"
                .formatted(
                    100 * result.succeeded,
                    result.perCall(),
                    result.breakerOpened ? "opened" : "closed"),
        "99.5%, closed",
        ours.succeeded >= 0.995 && !ours.breakerOpened);
  }

  private static void slowReplies() throws Exception {
    Load load = new Load(new Weather(0, 0.05, 20), 2000, 10);
    Result peer = load.put(stage -> retrying(4, BACKOFF, stage::get));
    Result plain = load.put(StormBenchmark::guarded);
    Result hedged = load.put(StormBenchmark::guarded, "domains.service.hedge.delay=40ms");
    Function<Result, String> cell =
        result -> "p99 %.0f ms, %.3f requests a call".formatted(result.p99Millis, result.perCall());
    System.out.printf(
        ROW,
        "2,000 calls, 20 ms, 5% take 400 ms, 10 at once",
        cell.apply(peer),
        cell.apply(plain),
        "");
    double gain = plain.p99Millis / hedged.p99Millis;
    System.out.printf(
        ROW,
        "the same with hedge.delay 40ms",
        "not run",
        cell.apply(hedged) + ", %.1f times".formatted(gain),
        verdict(
            "5 times, at most 1.1", gain >= 5 && hedged.perCall() <= 1.1 && hedged.succeeded == 1));
  }

  private static Runnable guarded(Stage stage) {
    Domain domain = stage.app.domainNamed("service");
    return () -> {
      try {
        stage.tools.service(stage::get);
      } finally {
        // It stays open for 10 s, so a look after each call cannot miss it.
        if (domain.breaker().isOpen()) {
          stage.breakerOpened.set(true);
        }
      }
    };
  }

  /** As Resilience4j's guide has it: named exceptions, and exponential backoff with jitter. */
  private static Runnable retrying(int attempts, Duration firstWait, Runnable work) {
    RetryConfig config =
        RetryConfig.custom()
            .maxAttempts(attempts)
            .intervalFunction(IntervalFunction.ofExponentialRandomBackoff(firstWait, 2))
            .retryExceptions(HttpServerErrorException.class, ResourceAccessException.class)
            .build();
    return Retry.decorateRunnable(Retry.of("peer", config), work);
  }

  private static void print(
      String situation,
      Result peer,
      Result ours,
      Function<Result, String> cell,
      String target,
      boolean met) {
    System.out.printf(ROW, situation, cell.apply(peer), cell.apply(ours), verdict(target, met));
  }

  private static String verdict(String target, boolean met) {
    return target + (met ? ": met" : ": MISSED");
  }

  private record Result(
      int calls, int requests, double succeeded, double p99Millis, boolean breakerOpened) {
    double perCall() {
      return (double) requests / calls;
    }
  }

  private record Stage(App app, Layers tools, RestClient client, AtomicBoolean breakerOpened) {
    void get() {
      client.get().retrieve().toBodilessEntity();
    }
  }

  /** Each caller makes its next call when its last has ended. */
  private record Load(Weather weather, int calls, int callers) {

    /** On a new server and a new application, so that no budget or connection carries over. */
    Result put(Function<Stage, Runnable> contender, String... settings) throws Exception {
      try (StormServer server = new StormServer(weather);
          App app =
              App.of(Layers.class, Clients.class)
                  .properties("spring.http.clients.imperative.factory=jdk")
                  .domain("outer", "calls=middle")
                  .domain("middle", "calls=service")
                  .domain("service")
                  .settings(settings)
                  .start()) {
        Stage stage =
            new Stage(
                app,
                app.get(Layers.class),
                app.get(RestClient.Builder.class).baseUrl(server.url()).build(),
                new AtomicBoolean());
        AtomicInteger succeeded = new AtomicInteger();
        long[] nanos = time(contender.apply(stage), succeeded);
        Arrays.sort(nanos);
        return new Result(
            calls,
            server.requests(),
            (double) succeeded.get() / calls,
            nanos[calls * 99 / 100] / 1e6,
            stage.breakerOpened.get());
      }
    }

    private long[] time(Runnable call, AtomicInteger succeeded) throws Exception {
      long[] nanos = new long[calls];
      AtomicInteger next = new AtomicInteger();
      CyclicBarrier start = new CyclicBarrier(callers);
      Callable<Object> caller =
          () -> {
            int index = next.getAndIncrement();
            start.await();
            for (; index < calls; index = next.getAndIncrement()) {
              long began = System.nanoTime();
              if (succeeds(call)) {
                succeeded.incrementAndGet();
              }
              nanos[index] = System.nanoTime() - began;
            }
            return null;
          };
      ExecutorService threads = Executors.newFixedThreadPool(callers);
      try {
        for (Future<Object> done : threads.invokeAll(Collections.nCopies(callers, caller))) {
          done.get();
        }
      } finally {
        threads.shutdownNow();
      }
      return nanos;
    }

    /** Any other failure ends the run: a request that never arrived would flatter the count. */
    private static boolean succeeds(Runnable call) {
      try {
        call.run();
        return true;
      } catch (HttpServerErrorException
          | CallRejectedException
          | io.github.resilience4j.circuitbreaker.CallNotPermittedException failed) {
        return false;
      }
    }
  }

  /** One tool in each of three domains. */
  public static class Layers {
    @AgentTool(domain = "outer", effect = Effect.NONE)
    public void outer(Runnable work) {
      work.run();
    }

    @AgentTool(domain = "middle", effect = Effect.NONE)
    public void middle(Runnable work) {
      work.run();
    }

    @AgentTool(domain = "service", effect = Effect.NONE)
    public void service(Runnable work) {
      work.run();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ImportAutoConfiguration({
    AgentResilienceHttpAutoConfiguration.class,
    HttpClientAutoConfiguration.class,
    ImperativeHttpClientAutoConfiguration.class,
    RestClientAutoConfiguration.class
  })
  static class Clients {}
}
