package dev.agentresilience.call;

import static dev.agentresilience.testing.CallStyle.inBackground;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.RejectionReason;
import dev.agentresilience.ToolCall;
import dev.agentresilience.ToolInterruptedException;
import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.Gate;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@ExtendWith(OutputCaptureExtension.class)
class TimeoutTest {
  private static final Duration ATTEMPT = Duration.ofSeconds(30);

  @RegisterExtension final Apps apps = new Apps();
  private final ManualTime time = new ManualTime();
  private App app;

  private Tools tools(String... keys) {
    app =
        apps.of(Tools.class)
            .time(time)
            .domain("service", "retry.max-attempts=1")
            .domain("service", keys)
            .domain("outer", "timeout.attempt=5s", "retry.max-attempts=1")
            .start();
    return app.get(Tools.class);
  }

  private int permits() {
    return app.domainNamed("service").permits().available();
  }

  @ParameterizedTest
  @EnumSource
  void theCallersThreadIsInterruptedAndItsFlagCleared(CallStyle style) throws Exception {
    Tools tools = tools();
    Gate body = Gate.interruptible();
    Future<Boolean> flag =
        inBackground(
            () -> {
              assertThatThrownBy(() -> style.call(tools, body))
                  .isInstanceOf(ToolTimeoutException.class);
              return Thread.currentThread().isInterrupted();
            });
    body.awaitArrival();
    time.advance(ATTEMPT);

    assertThat(outcomeOf(flag)).isFalse();
    assertThat(permits()).isEqualTo(100);
    assertThat(app.attempts("timeout")).isEqualTo(1);
  }

  @Test
  void aBodyThatIgnoresTheInterruptIsNamedAndItsLateResultReturned(CapturedOutput log)
      throws Exception {
    Tools tools = tools();
    Gate body = Gate.deaf();
    Future<List<Object>> call =
        inBackground(() -> List.of(tools.blocking(body), Thread.currentThread().isInterrupted()));
    body.awaitArrival();

    time.advance(ATTEMPT.plusSeconds(1));
    assertThat(log)
        .contains("still holds its caller's thread")
        .contains("service.timeout.isolation=thread");

    body.open("late");
    assertThat(outcomeOf(call)).containsExactly("late", false);
    assertThat(log).contains("succeeded after its timeout");
  }

  @ParameterizedTest
  @EnumSource
  void threadIsolationReturnsOnTimeAndKeepsThePermit(CallStyle style) throws Exception {
    Tools tools = tools("timeout.isolation=thread");
    Gate body = Gate.deaf();
    Future<Object> call = inBackground(() -> style.call(tools, body));
    body.awaitArrival();

    time.advance(ATTEMPT);

    assertThatThrownBy(() -> outcomeOf(call)).isInstanceOf(ToolTimeoutException.class);
    assertThat(permits()).isEqualTo(99);
    body.open("late");
    await().until(() -> permits() == 100);
  }

  @Test
  void aFutureAndAMonoAreCancelledAtTheTimeout() {
    Tools tools = tools();
    CompletableFuture<Object> source = new CompletableFuture<>();
    AtomicBoolean monoCancelled = new AtomicBoolean();
    Future<Object> future = tools.stageFrom(() -> source).toCompletableFuture();
    Future<Object> mono =
        tools.monoFrom(() -> Mono.never().doOnCancel(() -> monoCancelled.set(true))).toFuture();

    time.advance(ATTEMPT);

    assertThatThrownBy(() -> outcomeOf(future)).isInstanceOf(ToolTimeoutException.class);
    assertThatThrownBy(() -> outcomeOf(mono)).isInstanceOf(ToolTimeoutException.class);
    assertThat(source).isCancelled();
    assertThat(monoCancelled).isTrue();
  }

  @Test
  void aCallersCancellationIsPassedOn() {
    Tools tools = tools();
    CompletableFuture<Object> source = new CompletableFuture<>();
    AtomicInteger cancelled = new AtomicInteger();

    tools.stageFrom(() -> source).toCompletableFuture().cancel(true);
    tools.monoFrom(() -> Mono.never().doOnCancel(cancelled::incrementAndGet)).subscribe().dispose();
    tools.fluxFrom(() -> Flux.never().doOnCancel(cancelled::incrementAndGet)).subscribe().dispose();

    assertThat(source).isCancelled();
    assertThat(cancelled).hasValue(2);
    assertThat(permits()).isEqualTo(100);
  }

  @Test
  void theLastAttemptGetsOnlyWhatIsLeftOfTheTotal() throws Exception {
    Tools tools =
        tools(
            "retry.max-attempts=2",
            "retry.jitter=0",
            "retry.initial-delay=1s",
            "timeout.total=40s");
    CompletableFuture<Object> call =
        tools.future(
            Script.of(
                (Callable<Object>)
                    () -> {
                      time.advance(Duration.ofSeconds(25));
                      throw new IOException();
                    },
                (Callable<Object>) () -> ToolCall.current().remaining()));
    time.advance(Duration.ofSeconds(1));
    assertThat(outcomeOf(call)).isEqualTo(Duration.ofSeconds(14));
  }

  @Test
  void anInnerDeadlineNeverPassesAnOuterOne() throws Exception {
    Tools tools = tools();
    assertThat(
            app.resilience()
                .call("outer", () -> tools.blocking(() -> ToolCall.current().remaining())))
        .isEqualTo(Duration.ofSeconds(5));
  }

  @Test
  void anOuterTimeoutEndsTheInnerCallWithoutItsFallback() throws Exception {
    Tools tools = tools("retry.max-attempts=4");
    Gate body = Gate.deaf();
    Script fallback = Script.of("cached");
    Future<Boolean> flag =
        inBackground(
            () -> {
              assertThatThrownBy(
                      () ->
                          app.resilience()
                              .call(
                                  "outer",
                                  () ->
                                      tools.blockingOrElse(body, failure -> fallback.call(), null)))
                  .isInstanceOf(ToolTimeoutException.class);
              return Thread.currentThread().isInterrupted();
            });
    body.awaitArrival();
    time.advance(Duration.ofSeconds(5));
    body.open(new IOException());

    assertThat(outcomeOf(flag)).isFalse();
    assertThat(body.entered()).isEqualTo(1);
    assertThat(fallback.runs()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"caller", "thread"})
  void anInterruptEndsTheCallAndKeepsTheFlag(String isolation) throws Exception {
    Tools tools = tools("retry.max-attempts=4", "timeout.isolation=" + isolation);
    Gate body = Gate.interruptible();
    Script fallback = Script.of("cached");
    CompletableFuture<Thread> caller = new CompletableFuture<>();
    Future<Boolean> flag =
        inBackground(
            () -> {
              caller.complete(Thread.currentThread());
              assertThatThrownBy(() -> tools.blockingOrElse(body, failure -> fallback.call(), null))
                  .isInstanceOfAny(InterruptedException.class, ToolInterruptedException.class);
              return Thread.currentThread().isInterrupted();
            });
    body.awaitArrival();
    caller.get().interrupt();

    assertThat(outcomeOf(flag)).isTrue();
    assertThat(fallback.runs()).isZero();
    await().until(() -> permits() == 100);
  }

  @Test
  void anInterruptInTheBackoffThrowsTheLastFailure(CapturedOutput log) throws Exception {
    Tools tools = tools("retry.max-attempts=4");
    Script body = Script.outage();
    CompletableFuture<Thread> caller = new CompletableFuture<>();
    Future<Boolean> flag =
        inBackground(
            () -> {
              caller.complete(Thread.currentThread());
              assertThatThrownBy(() -> tools.blockingOrElse(body, failure -> "cached", null))
                  .isInstanceOf(IOException.class);
              return Thread.currentThread().isInterrupted();
            });
    await().until(() -> log.getOut().contains("Retrying tool"));
    caller.get().interrupt();

    assertThat(outcomeOf(flag)).isTrue();
    assertThat(body.runs()).isEqualTo(1);
  }

  @Test
  void aThreadThatIsAlreadyInterruptedRunsNothing() {
    Tools tools = tools();
    Thread.currentThread().interrupt();
    assertRejected(RejectionReason.INTERRUPTED, () -> tools.blocking(() -> "ok"));
    assertThat(Thread.interrupted()).isTrue();
  }
}
