package dev.agentresilience.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.benchmark.StormBenchmark.Layers;
import dev.agentresilience.benchmark.StormServer.Weather;
import dev.agentresilience.testing.App;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.github.resilience4j.core.IntervalFunction;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.core.retry.RetryPolicy;
import org.springframework.core.retry.RetryTemplate;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.RestClient;

/** Draws the requests that a server gets each second from steady callers, through an outage. */
public final class OutagePlot {
  private static final int CALLS_A_SECOND = 50;
  private static final int SECONDS = 45;
  private static final int OUTAGE_FROM = 8;
  private static final int OUTAGE_UNTIL = 23;
  private static final int TOP = 250;
  private static final Duration BACKOFF = Duration.ofMillis(200);

  @SuppressWarnings("ArrayRecordComponent") // Lines are never compared.
  private record Line(
      String name,
      String colour,
      Consumer<Runnable> guard,
      StormServer server,
      int[] requests,
      AtomicInteger failedCalls) {
    Line(String name, String colour, Consumer<Runnable> guard) throws IOException {
      this(
          name,
          colour,
          guard,
          new StormServer(new Weather(0, 0, 0)),
          new int[SECONDS + 1],
          new AtomicInteger());
    }
  }

  private OutagePlot() {}

  /** Writes the plot to {@code docs/outage.svg}. */
  public static void main(String[] arguments) throws Exception {
    LoggingSystem.get(OutagePlot.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
    try (App app =
        App.of(Layers.class).domain("outer").domain("middle").domain("service").start()) {
      Layers tools = app.get(Layers.class);
      RetryTemplate spring =
          new RetryTemplate(
              RetryPolicy.builder()
                  .maxRetries(3)
                  .delay(BACKOFF)
                  .multiplier(2)
                  .jitter(BACKOFF.dividedBy(4))
                  .build());
      Retry retry =
          Retry.of(
              "peer",
              RetryConfig.custom()
                  .maxAttempts(4)
                  .intervalFunction(IntervalFunction.ofExponentialRandomBackoff(BACKOFF, 2))
                  .retryExceptions(HttpServerErrorException.class)
                  .build());
      CircuitBreaker breaker =
          CircuitBreaker.of(
              "peer",
              CircuitBreakerConfig.custom()
                  .waitDurationInOpenState(Duration.ofSeconds(10))
                  .build());
      List<Line> lines =
          List.of(
              new Line("Spring's retry", "#c0302b", spring::invoke),
              new Line(
                  "Resilience4j's retry and breaker",
                  "#d08a00",
                  get -> retry.executeRunnable(breaker.decorateRunnable(get))),
              new Line("Agent Resilience", "#2457c5", tools::service));
      play(lines);
      Files.writeString(Path.of("../docs/outage.svg"), svg(lines));
      for (Line line : lines) {
        System.out.printf(
            "%-34s %,5d requests in the outage, %,5d calls failed%n",
            line.name(),
            line.requests()[OUTAGE_UNTIL] - line.requests()[OUTAGE_FROM],
            line.failedCalls().get());
        line.server().close();
      }
    }
  }

  private static void play(List<Line> lines) throws InterruptedException {
    RestClient client =
        RestClient.builder().requestFactory(new JdkClientHttpRequestFactory()).build();
    Consumer<Line> get =
        line -> client.get().uri(line.server().url()).retrieve().toBodilessEntity();
    lines.forEach(line -> line.guard().accept(() -> get.accept(line)));
    ExecutorService callers = Executors.newCachedThreadPool();
    long start = System.nanoTime();
    for (int tick = 0; tick <= SECONDS * CALLS_A_SECOND; tick++) {
      TimeUnit.NANOSECONDS.sleep(
          start + tick * 1_000_000_000L / CALLS_A_SECOND - System.nanoTime());
      int second = tick / CALLS_A_SECOND;
      for (Line line : lines) {
        if (tick % CALLS_A_SECOND == 0) {
          line.requests()[second] = line.server().requests();
          line.server()
              .change(new Weather(second >= OUTAGE_FROM && second < OUTAGE_UNTIL ? 1 : 0, 0, 0));
        }
        callers.execute(
            () -> {
              try {
                line.guard().accept(() -> get.accept(line));
              } catch (RuntimeException failed) {
                line.failedCalls().incrementAndGet();
              }
            });
      }
    }
    callers.shutdown();
    assertThat(callers.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
  }

  private static String svg(List<Line> lines) {
    StringBuilder svg =
        new StringBuilder(
            """
        <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 330" font-family="sans-serif" font-size="13">
        <rect width="800" height="330" fill="#fff"/>
        <text x="50" y="20">Requests a second at the server, from %d calls a second</text>
        <rect x="%d" y="%d" width="%d" height="%d" fill="#f3f3f3"/>
        <text x="%d" y="%d" fill="#666">outage</text>
        """
                .formatted(
                    CALLS_A_SECOND,
                    x(OUTAGE_FROM),
                    y(TOP),
                    x(OUTAGE_UNTIL) - x(OUTAGE_FROM),
                    TOP,
                    x(OUTAGE_FROM) + 6,
                    y(TOP) + 16));
    for (int rate = 0; rate <= TOP; rate += 50) {
      svg.append(
          "<path d='M50,%dH770' stroke='#ddd'/><text x='42' y='%d' text-anchor='end'>%d</text>%n"
              .formatted(y(rate), y(rate) + 4, rate));
    }
    for (int second = 0; second <= SECONDS; second += 5) {
      svg.append(
          "<text x='%d' y='312' text-anchor='middle'>%d s</text>%n".formatted(x(second), second));
    }
    for (int index = 0; index < lines.size(); index++) {
      Line line = lines.get(index);
      String steps =
          IntStream.range(0, SECONDS)
              .mapToObj(
                  second ->
                      "V%dH%d"
                          .formatted(
                              y(line.requests()[second + 1] - line.requests()[second]),
                              x(second + 1)))
              .collect(Collectors.joining());
      svg.append(
          "<path d='M50,%d%s' fill='none' stroke='%s' stroke-width='2'/><text x='540' y='%d' fill='%s'>%s</text>%n"
              .formatted(
                  y(CALLS_A_SECOND),
                  steps,
                  line.colour(),
                  58 + 18 * index,
                  line.colour(),
                  line.name()));
    }
    return svg.append("</svg>\n").toString();
  }

  private static int x(int second) {
    return 50 + 16 * second;
  }

  private static int y(int rate) {
    return 290 - rate;
  }
}
