package dev.agentresilience.call;

import static dev.agentresilience.testing.CallStyle.inBackground;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.Tools;
import dev.agentresilience.time.SystemTimekeeper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;
import org.springframework.test.util.ReflectionTestUtils;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

/** Real time and real threads: what is checked is what is left afterwards, not how fast it went. */
class LeakTest {
  private static final int CALLERS = 16;
  private static final int CALLS = 10_000;

  @RegisterExtension final Apps apps = new Apps();
  private final ScheduledExecutorService chaos = Executors.newScheduledThreadPool(2);
  private final Logger logger = (Logger) LoggerFactory.getLogger("dev.agentresilience");

  @BeforeEach
  void quiet() {
    logger.setLevel(Level.ERROR);
    Hooks.onErrorDropped(afterCancellation -> {});
  }

  @AfterEach
  void restore() {
    chaos.shutdownNow();
    logger.setLevel(null);
    Hooks.resetOnErrorDropped();
  }

  @ParameterizedTest
  @CsvSource({
    "BLOCKING,caller,off",
    "BLOCKING,thread,2ms",
    "FUTURE,caller,2ms",
    "MONO,caller,off",
    "FLUX,caller,off"
  })
  void afterTenThousandTroubledCallsNothingIsLeft(CallStyle style, String isolation, String hedge)
      throws Exception {
    App app =
        apps.of(Tools.class)
            .settings("scheduler.enabled=false")
            .domain(
                "service",
                "timeout.attempt=5ms",
                "timeout.total=1s",
                "timeout.isolation=" + isolation,
                "hedge.delay=" + hedge,
                "retry.initial-delay=1ms",
                "retry.max-delay=2ms",
                "retry.max-attempts=2",
                "retry.budget.ratio=1",
                "bulkhead.max-concurrent=12",
                "bulkhead.max-queued=3",
                "bulkhead.max-wait=5ms",
                "breaker.failure-rate=80",
                "breaker.open-for=1ms",
                "rate-limit.requests=1000000/s",
                "rate-limit.max-cooldown=0")
            .start();
    Tools tools = app.get(Tools.class);
    Set<Thread> threadsBefore = libraryThreads();

    List<Future<Object>> callers =
        IntStream.range(0, CALLERS)
            .mapToObj(
                seed ->
                    inBackground(
                        () -> {
                          Random random = new Random(seed);
                          for (int call = 0; call < CALLS / CALLERS; call++) {
                            troubledCall(style, tools, random);
                          }
                          return (Object) seed;
                        }))
            .toList();
    for (Future<Object> caller : callers) {
      outcomeOf(caller);
    }

    Domain domain = app.domainNamed("service");
    ThreadPoolExecutor timer =
        (ThreadPoolExecutor) ReflectionTestUtils.getField(app.get(SystemTimekeeper.class), "timer");
    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(
            () -> {
              assertThat(Stream.of("success", "failure", "rejected").mapToLong(app::calls).sum())
                  .isEqualTo(CALLS);
              assertThat(domain.permits().available()).isEqualTo(12);
              assertThat(domain.permits().queued()).isZero();
              assertThat(app.get(Engine.class).shutdown().underWay()).isZero();
              assertThat(timer.getQueue()).isEmpty();
            });
    assertThat(
            Stream.of("success", "transient", "permanent", "timeout", "cancelled")
                .map(app::attempts))
        .allMatch(count -> count > 0);
    await("the probe's place is free")
        .ignoreExceptions()
        .until(() -> "ok".equals(tools.blocking(() -> "ok")));

    app.close();
    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(() -> assertThat(libraryThreads()).isSubsetOf(threadsBefore));
  }

  private static Set<Thread> libraryThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("agent-"))
        .collect(Collectors.toSet());
  }

  private void troubledCall(CallStyle style, Tools tools, Random callers) throws Exception {
    Random random = new Random(callers.nextLong());
    Supplier<CompletableFuture<Object>> body = () -> trouble(random);
    long leaveAfterMicros = callers.nextInt(4) == 0 ? callers.nextInt(2_000) : -1;
    if (style == CallStyle.BLOCKING) {
      blockingCall(tools, body, leaveAfterMicros);
      return;
    }
    CompletableFuture<Object> call =
        switch (style) {
          case FUTURE -> tools.stageFrom(body::get).toCompletableFuture();
          case MONO -> tools.monoFrom(() -> Mono.fromFuture(body.get())).toFuture();
          default ->
              tools
                  .fluxFrom(() -> Mono.fromFuture(body.get()).concatWith(Mono.fromFuture(body)))
                  .last()
                  .toFuture();
        };
    if (leaveAfterMicros >= 0) {
      chaos.schedule(() -> call.cancel(true), leaveAfterMicros, TimeUnit.MICROSECONDS);
    }
    outcomeOf(call.handle((value, failure) -> "ended"));
  }

  private void blockingCall(
      Tools tools, Supplier<CompletableFuture<Object>> body, long interruptAfterMicros) {
    CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
    Thread caller = Thread.currentThread();
    if (interruptAfterMicros >= 0) {
      chaos.schedule(
          () -> {
            caller.interrupt();
            interrupted.complete(true);
          },
          interruptAfterMicros,
          TimeUnit.MICROSECONDS);
    }
    var unused = catchThrowable(() -> tools.blocking(() -> body.get().get()));
    if (interruptAfterMicros >= 0) {
      interrupted.join();
      Thread.interrupted();
    }
    assertThat(Thread.interrupted()).as("an interrupt of the library's own is left").isFalse();
  }

  private CompletableFuture<Object> trouble(Random random) {
    CompletableFuture<Object> result = new CompletableFuture<>();
    switch (random.nextInt(12)) {
      case 0 -> throw new UncheckedIOException(new IOException());
      case 1 -> throw new AssertionError();
      case 2 -> result.completeExceptionally(new IOException());
      case 3 -> result.completeExceptionally(new IllegalStateException());
      case 4 -> {
        /* It never answers. */
      }
      case 5 ->
          chaos.schedule(
              () -> result.complete("near the timeout"),
              4_000 + random.nextInt(2_000),
              TimeUnit.MICROSECONDS);
      default -> result.complete("ok");
    }
    return result;
  }
}
