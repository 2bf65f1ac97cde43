package dev.agentresilience.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.testing.App;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/** The threads and the memory that calls hold, measured in a JVM with a heap of 128 MB. */
public final class Footprint {
  private static final int CALLS = 5_000_000;

  private Footprint() {}

  /** Tools that fail on demand. */
  public static class Lookups {
    @AgentTool(domain = "waiting", effect = Effect.NONE)
    public CompletableFuture<String> later(String sku) {
      return CompletableFuture.failedFuture(new IOException(sku));
    }

    @AgentTool(domain = "busy", effect = Effect.NONE)
    public String now(String sku, boolean fails) {
      if (fails) {
        throw new IllegalArgumentException(sku);
      }
      return sku;
    }
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments.length == 0) {
      List<String> command =
          List.of(
              ProcessHandle.current().info().command().orElseThrow(),
              "-Xmx128m",
              "-cp",
              System.getProperty("java.class.path"),
              Footprint.class.getName(),
              "measure");
      assertThat(new ProcessBuilder(command).inheritIO().start().waitFor()).isZero();
      return;
    }
    LoggingSystem.get(Footprint.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
    try (App app =
        App.of(Lookups.class)
            .domain("busy", "rate-limit.requests=1000000000/d")
            .domain(
                "waiting", "breaker.enabled=false", "retry.initial-delay=1m", "retry.max-delay=1m")
            .start()) {
      // As where the console is exposed.
      app.get(Engine.class).recentRuns().startRecording();
      distinctCalls(app);
      inBackoff(app.get(Lookups.class));
    }
  }

  private static void distinctCalls(App app) {
    Lookups lookups = app.get(Lookups.class);
    for (int call = 1; call <= CALLS; call++) {
      try (AgentRun ignored = app.resilience().openRun("run-" + call)) {
        lookups.now("sku-" + call, call % 100 == 0);
      } catch (IllegalArgumentException everyHundredth) {
        assertThat(call % 100).isZero();
      }
      if (call % (CALLS / 5) == 0) {
        System.out.printf(Locale.ROOT, "after %,d calls: %.2f MB%n", call, liveBytes() / 1e6);
      }
    }
  }

  private static void inBackoff(Lookups lookups) {
    List<CompletableFuture<String>> waiting = new ArrayList<>();
    for (int count : new int[] {100, 10_000}) {
      long before = liveBytes();
      int added = count - waiting.size();
      while (waiting.size() < count) {
        waiting.add(lookups.later("sku-" + waiting.size()));
      }
      System.out.printf(
          Locale.ROOT,
          "%,d calls in backoff: %d threads, %,d bytes for each added%n",
          count,
          ManagementFactory.getThreadMXBean().getThreadCount(),
          (liveBytes() - before) / added);
      assertThat(waiting).noneMatch(CompletableFuture::isDone);
    }
  }

  private static long liveBytes() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }
}
