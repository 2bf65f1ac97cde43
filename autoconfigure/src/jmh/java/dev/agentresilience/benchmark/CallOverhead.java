package dev.agentresilience.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTool;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.TransientToolException;
import io.github.resilience4j.bulkhead.annotation.Bulkhead;
import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import io.github.resilience4j.retry.annotation.Retry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.resilience.annotation.ConcurrencyLimit;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import reactor.core.publisher.Mono;

/**
 * One successful call, and one that an open breaker rejects, beside Resilience4j's and Spring's
 * annotations, in one application with Boot's metrics and tools of every kind.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(2)
@Warmup(iterations = 5, time = 1)
@Measurement(iterations = 5, time = 1)
public class CallOverhead {
  private ConfigurableApplicationContext context;
  private Ours ours;
  private Theirs theirs;
  private Springs springs;
  private String sku;

  /** Retry, breaker, bulkhead and timeout. */
  public static class Ours {
    @AgentTool(effect = Effect.NONE)
    public String price(String sku) {
      return sku;
    }

    @AgentTool(domain = "down", effect = Effect.NONE)
    public String stock(String sku) {
      throw new TransientToolException(sku);
    }
  }

  /** One tool for each kind of plan. */
  public static class Mixed {
    @AgentTool(effect = Effect.ONCE, key = "#order")
    public String charge(String order) {
      return order;
    }

    @AgentTool(effect = Effect.NONE, approveWhen = "#cents > 100")
    public long quote(long cents) {
      return cents;
    }

    @AgentTool(domain = "hedged", effect = Effect.NONE)
    public CompletableFuture<String> search(String words) {
      return CompletableFuture.completedFuture(words);
    }

    @AgentTool(effect = Effect.NONE)
    public Mono<String> track(String order) {
      return Mono.just(order);
    }

    @AgentTool(domain = "down", effect = Effect.NONE, fallback = "cachedRate")
    public String rate(String currency) {
      throw new TransientToolException(currency);
    }

    public String cachedRate(String currency) {
      return currency;
    }
  }

  /** Retry and a limit on concurrency, with no metrics. */
  public static class Springs {
    @Retryable
    @ConcurrencyLimit(100)
    public String price(String sku) {
      return sku;
    }
  }

  /** Retry, breaker and bulkhead. */
  public static class Theirs {
    @Retry(name = "catalog")
    @CircuitBreaker(name = "catalog")
    @Bulkhead(name = "catalog")
    public String price(String sku) {
      return sku;
    }

    @CircuitBreaker(name = "down")
    public String stock(String sku) {
      return sku;
    }
  }

  @EnableResilientMethods
  @EnableAutoConfiguration
  @Import({Ours.class, Mixed.class, Theirs.class, Springs.class})
  @Configuration(proxyBeanMethods = false)
  static class Application {}

  @Setup
  public void start() {
    context =
        new SpringApplicationBuilder(Application.class)
            .web(WebApplicationType.NONE)
            .properties(
                "agent.resilience.store.type=memory",
                "agent.resilience.domains.down.retry.max-attempts=1",
                "agent.resilience.domains.down.breaker.consecutive-failures=1",
                "agent.resilience.domains.down.breaker.open-for=1h",
                "agent.resilience.domains.hedged.hedge.delay=1s",
                "spring.main.banner-mode=off",
                "logging.level.root=warn")
            .run();
    ours = context.getBean(Ours.class);
    theirs = context.getBean(Theirs.class);
    springs = context.getBean(Springs.class);
    sku = "A-100";
    assertThatThrownBy(() -> ours.stock(sku)).isInstanceOf(TransientToolException.class);
    context.getBean(CircuitBreakerRegistry.class).circuitBreaker("down").transitionToOpenState();
    callEveryPlan(context.getBean(Mixed.class), context.getBean(AgentResilience.class));
  }

  /** With one plan alone, the compiler would inline what an application's mix makes polymorphic. */
  private void callEveryPlan(Mixed mixed, AgentResilience resilience) {
    for (int round = 0; round < 20_000; round++) {
      String order = "o-" + round % 10_000;
      assertThat(mixed.charge(order)).isEqualTo(order);
      assertThat(mixed.quote(1)).isOne();
      assertThat(mixed.search(order).join()).isEqualTo(order);
      assertThat(mixed.track(order).block()).isEqualTo(order);
      assertThat(mixed.rate(order)).isEqualTo(order);
      try (AgentRun ignored = resilience.openRun(order)) {
        assertThat(ours.price(order)).isEqualTo(order);
      }
    }
  }

  /** A figure counts only if the calls were guarded and measured. */
  private void checkMeasured(String breaker, Runnable call) {
    call.run();
    Timer calls =
        context
            .getBean(MeterRegistry.class)
            .get("resilience4j.circuitbreaker.calls")
            .tags("name", breaker, "kind", "successful")
            .timer();
    assertThat(calls.count()).isPositive();
  }

  @TearDown
  public void stop() {
    checkMeasured("agent.price", this::agentTool);
    checkMeasured("catalog", this::resilience4jAnnotations);
    context.close();
  }

  @Benchmark
  public String agentTool() {
    return ours.price(sku);
  }

  @Benchmark
  public String resilience4jAnnotations() {
    return theirs.price(sku);
  }

  @Benchmark
  public String springAnnotations() {
    return springs.price(sku);
  }

  @Benchmark
  public Exception agentToolRejected() {
    try {
      ours.stock(sku);
    } catch (CallRejectedException rejected) {
      return rejected;
    }
    throw new IllegalStateException("The breaker is not open");
  }

  @Benchmark
  public Exception resilience4jRejected() {
    try {
      theirs.stock(sku);
    } catch (CallNotPermittedException rejected) {
      return rejected;
    }
    throw new IllegalStateException("The breaker is not open");
  }

  public static void main(String[] arguments) throws RunnerException {
    Map<String, RunResult> results =
        new Runner(
                new OptionsBuilder()
                    .include(CallOverhead.class.getName())
                    .addProfiler(GCProfiler.class)
                    .shouldFailOnError(true)
                    .build())
            .run().stream()
                .collect(Collectors.toMap(run -> run.getPrimaryResult().getLabel(), run -> run));
    compare(results.get("agentTool"), results.get("resilience4jAnnotations"));
    compare(results.get("agentTool"), results.get("springAnnotations"));
    compare(results.get("agentToolRejected"), results.get("resilience4jRejected"));
  }

  private static void compare(RunResult ours, RunResult theirs) {
    System.out.printf(
        Locale.ROOT,
        "%s is %.1f times as fast as %s, and allocates %.0f bytes a call%n",
        ours.getPrimaryResult().getLabel(),
        theirs.getPrimaryResult().getScore() / ours.getPrimaryResult().getScore(),
        theirs.getPrimaryResult().getLabel(),
        ours.getSecondaryResults().get("gc.alloc.rate.norm").getScore());
  }
}
