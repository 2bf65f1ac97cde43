package dev.agentresilience.clients;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.SkippingTime;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;

/** Runs a client's call as a tool, in one application whose waits take no time. */
public final class GuardedCalls implements AutoCloseable {
  public static final int MAX_ATTEMPTS = 3;

  /**
   * How a call ended.
   *
   * @param result what the caller got: a value or an exception
   * @param attempts how often the tool's body ran
   * @param waits the library's sleeps
   */
  public record Ending(Object result, int attempts, List<Duration> waits) {
    public boolean isUnknown() {
      return result instanceof OutcomeUnknownException;
    }
  }

  static class Tools {
    @AgentTool(domain = "service", effect = Effect.NONE)
    public Object read(Callable<?> body) throws Exception {
      return body.call();
    }

    @AgentTool(domain = "service", effect = Effect.ONCE, key = "#id", ignoreArguments = "body")
    public Object once(String id, Callable<?> body) throws Exception {
      return body.call();
    }
  }

  private final SkippingTime time = new SkippingTime();
  private final App app;

  /** The settings are further keys of the tools' domain. */
  public GuardedCalls(String... settings) {
    app =
        App.of(Tools.class)
            .time(time)
            .settings("shutdown.grace=0")
            .domain(
                "service",
                "retry.max-attempts=" + MAX_ATTEMPTS,
                "retry.initial-delay=10ms",
                "retry.max-delay=2m",
                "retry.budget.enabled=false",
                "timeout.total=10m",
                "breaker.enabled=false")
            .domain("service", settings)
            .start();
  }

  /** As a tool without an effect. */
  public Ending read(Callable<?> body) {
    AtomicInteger attempts = new AtomicInteger();
    return ending(() -> app.get(Tools.class).read(counted(body, attempts)), attempts);
  }

  /** As an {@code Effect.ONCE} tool with a new key. */
  public Ending once(Callable<?> body) {
    AtomicInteger attempts = new AtomicInteger();
    String id = UUID.randomUUID().toString();
    return ending(() -> app.get(Tools.class).once(id, counted(body, attempts)), attempts);
  }

  /** The status that the library reads from the exception that ended the call. */
  public int statusIn(Ending ending) {
    return app.get(FailureRules.class).statusIn((Throwable) ending.result());
  }

  private static Callable<?> counted(Callable<?> body, AtomicInteger attempts) {
    return () -> {
      attempts.incrementAndGet();
      return body.call();
    };
  }

  private Ending ending(Callable<?> call, AtomicInteger attempts) {
    // A throttle pauses the whole domain, which must not hold up the next case.
    time.advance(Duration.ofMinutes(5));
    int before = time.sleeps().size();
    Object result;
    try {
      result = call.call();
    } catch (Exception failure) {
      result = failure;
    }
    return new Ending(result, attempts.get(), time.sleeps().stream().skip(before).toList());
  }

  @Override
  public void close() {
    app.close();
  }
}
