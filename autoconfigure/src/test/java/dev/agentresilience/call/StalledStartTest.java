package dev.agentresilience.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.Tools;
import io.micrometer.context.ContextRegistry;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What goes wrong after an attempt is admitted, and before its body begins, costs no permit. */
class StalledStartTest {
  @RegisterExtension final Apps apps = new Apps();
  private final StallingTime time = new StallingTime();

  /** Holds up the thread that sets an attempt's timer until the timeout has been acted on. */
  private static final class StallingTime extends ManualTime {
    private volatile Runnable stall;

    @Override
    public synchronized Future<?> schedule(long delayNanos, Runnable task) {
      Future<?> timer = super.schedule(delayNanos, task);
      Runnable once = stall;
      stall = null;
      if (once != null) {
        once.run();
      }
      return timer;
    }
  }

  private App start(String... keys) {
    return apps.of(Tools.class)
        .time(time)
        .settings("scheduler.enabled=false")
        .domain("service", "retry.max-attempts=1", "timeout.attempt=1s")
        .domain("service", keys)
        .start();
  }

  private void stallPastTheTimeout() {
    Set<Thread> others = Thread.getAllStackTraces().keySet();
    time.stall =
        () -> {
          time.advance(Duration.ofSeconds(1));
          await().atMost(Duration.ofSeconds(60)).until(() -> workersRest(others));
        };
  }

  private static boolean workersRest(Set<Thread> others) {
    return Thread.getAllStackTraces().entrySet().stream()
        .filter(thread -> !others.contains(thread.getKey()))
        .filter(thread -> thread.getKey().getName().startsWith("agent-resume-"))
        .allMatch(
            thread ->
                Stream.of(thread.getValue())
                    .anyMatch(frame -> frame.getMethodName().equals("getTask")));
  }

  private static void assertNothingIsHeld(App app) {
    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(
            () -> {
              assertThat(app.domainNamed("service").permits().available()).isEqualTo(100);
              assertThat(app.get(Engine.class).shutdown().underWay()).isZero();
            });
  }

  @ParameterizedTest
  @CsvSource({"BLOCKING,caller", "BLOCKING,thread", "FUTURE,caller", "MONO,caller", "FLUX,thread"})
  void anAttemptThatTimesOutBeforeItsBodyStarts(CallStyle style, String isolation) {
    App app = start("timeout.isolation=" + isolation);
    AtomicInteger runs = new AtomicInteger();
    stallPastTheTimeout();

    assertThatThrownBy(() -> style.call(app.get(Tools.class), runs::incrementAndGet))
        .isInstanceOf(ToolTimeoutException.class);

    assertNothingIsHeld(app);
    assertThat(runs).hasValue(0);
  }

  @Test
  void aThreadLocalThatCannotBeRead() {
    App app = start("timeout.isolation=thread");
    Thread caller = Thread.currentThread();
    IllegalStateException unreadable = new IllegalStateException("No request is active");
    ContextRegistry registry = ContextRegistry.getInstance();
    registry.<String>registerThreadLocalAccessor(
        "unreadable",
        () -> {
          if (Thread.currentThread() == caller) {
            throw unreadable;
          }
          return null;
        },
        value -> {},
        () -> {});
    try {
      assertThatThrownBy(() -> app.get(Tools.class).blocking(() -> "ran")).isSameAs(unreadable);
    } finally {
      registry.removeThreadLocalAccessor("unreadable");
    }

    assertNothingIsHeld(app);
  }
}
