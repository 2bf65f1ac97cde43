package dev.agentresilience.benchmark;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import io.github.resilience4j.bulkhead.annotation.Bulkhead;
import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import io.github.resilience4j.retry.annotation.Retry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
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

/**
 * One successful call beside Resilience4j's three annotations, in one application with Boot's
 * metrics.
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
  private String sku;

  /** Retry, breaker, bulkhead and timeout. */
  public static class Ours {
    @AgentTool(effect = Effect.NONE)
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
  }

  @EnableAutoConfiguration
  @Import({Ours.class, Theirs.class})
  @Configuration(proxyBeanMethods = false)
  static class Application {}

  @Setup
  public void start() {
    context =
        new SpringApplicationBuilder(Application.class)
            .web(WebApplicationType.NONE)
            .properties(
                "agent.resilience.store.type=memory",
                "spring.main.banner-mode=off",
                "logging.level.root=warn")
            .run();
    ours = context.getBean(Ours.class);
    theirs = context.getBean(Theirs.class);
    sku = "A-100";
  }

  /** A figure counts only if the calls were guarded and measured. */
  @TearDown
  public void stop() {
    long recorded =
        context
            .getBean(MeterRegistry.class)
            .get("resilience4j.circuitbreaker.calls")
            .timers()
            .stream()
            .mapToLong(Timer::count)
            .sum();
    context.close();
    if (recorded == 0) {
      throw new IllegalStateException("No call reached a breaker's metrics");
    }
  }

  @Benchmark
  public String agentTool() {
    return ours.price(sku);
  }

  @Benchmark
  public String resilience4jAnnotations() {
    return theirs.price(sku);
  }

  public static void main(String[] arguments) throws RunnerException {
    List<RunResult> results =
        List.copyOf(
            new Runner(
                    new OptionsBuilder()
                        .include(CallOverhead.class.getName())
                        .addProfiler(GCProfiler.class)
                        .shouldFailOnError(true)
                        .build())
                .run());
    RunResult ours = results.get(0);
    System.out.printf(
        Locale.ROOT,
        "%n@AgentTool is %.1f times as fast, and allocates %.0f bytes a call%n",
        results.get(1).getPrimaryResult().getScore() / ours.getPrimaryResult().getScore(),
        ours.getSecondaryResults().get("gc.alloc.rate.norm").getScore());
  }
}
