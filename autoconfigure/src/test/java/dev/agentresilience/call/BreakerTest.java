package dev.agentresilience.call;

import static dev.agentresilience.testing.CallStyle.inBackground;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static dev.agentresilience.testing.Script.http;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.Gate;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.web.client.RestClientResponseException;
import reactor.core.publisher.Mono;

class BreakerTest {
  private static final Duration OPEN_FOR = Duration.ofSeconds(10);

  @RegisterExtension final Apps apps = new Apps();
  private final ManualTime time = new ManualTime();
  private App app;

  private Tools tools(String... keys) {
    app =
        apps.of(Tools.class)
            .time(time)
            .domain("service", "retry.max-attempts=1", "breaker.consecutive-failures=3")
            .domain("service", keys)
            .start();
    return app.get(Tools.class);
  }

  private static void open(Tools tools) {
    for (int call = 0; call < 3; call++) {
      assertThatThrownBy(() -> tools.blocking(Script.outage())).isInstanceOf(IOException.class);
    }
  }

  private String state() {
    return app.domainNamed("service").breaker().state();
  }

  @ParameterizedTest
  @EnumSource
  void theFourthCallIsRejectedAndThenOneOfFiftyProbes(CallStyle style) throws Exception {
    Tools tools = tools();
    open(tools);
    Gate probe = Gate.interruptible();
    assertThat(
            assertRejected(RejectionReason.BREAKER_OPEN, () -> style.call(tools, probe))
                .retryAfter())
        .contains(OPEN_FOR);

    time.advance(OPEN_FOR);
    CyclicBarrier together = new CyclicBarrier(50);
    List<Future<Object>> callers =
        Stream.generate(
                () ->
                    inBackground(
                        () -> {
                          together.await();
                          return style.call(tools, probe);
                        }))
            .limit(50)
            .toList();
    await().until(() -> callers.stream().filter(Future::isDone).count() == 49);
    probe.awaitArrival();
    probe.open("ok");

    await().until(() -> state().equals("CLOSED"));
    assertThat(probe.entered()).isEqualTo(1);
    assertThat(app.calls("rejected")).isEqualTo(50);
  }

  @Test
  void aFailedProbeOpensItAgain() {
    Tools tools = tools();
    open(tools);
    time.advance(OPEN_FOR);
    assertThatThrownBy(() -> tools.blocking(Script.outage())).isInstanceOf(IOException.class);
    time.advance(OPEN_FOR.minusMillis(1));
    assertRejected(RejectionReason.BREAKER_OPEN, () -> tools.blocking(() -> "ok"));
  }

  @Test
  void throttlesAndPermanentFailuresCountNeitherWay() {
    Tools tools = tools("rate-limit.max-cooldown=0");
    for (Exception failure :
        List.of(
            new IOException(),
            http(400),
            new IOException(),
            http(429),
            new IllegalStateException())) {
      assertThatThrownBy(() -> tools.blocking(Script.of(failure))).isSameAs(failure);
    }
    assertThat(state()).isEqualTo("CLOSED");
    assertThatThrownBy(() -> tools.blocking(Script.of(http(402))))
        .isInstanceOf(RestClientResponseException.class);
    assertThat(state()).isEqualTo("OPEN");
  }

  @Test
  void aProbeThatThrowsAnErrorFreesItsPlace() throws Exception {
    Tools tools = tools();
    open(tools);
    time.advance(OPEN_FOR);
    assertThatThrownBy(
            () ->
                tools.blocking(
                    () -> {
                      throw new StackOverflowError();
                    }))
        .isInstanceOf(StackOverflowError.class);
    assertThat(tools.blocking(() -> "ok")).isEqualTo("ok");
  }

  @Test
  void aProbeThatAZipCancelsFreesItsPlace() throws Exception {
    Tools tools = tools();
    open(tools);
    time.advance(OPEN_FOR);

    assertRejected(
        RejectionReason.BREAKER_OPEN,
        () ->
            Mono.zip(tools.monoFrom(Mono::never), tools.mono(() -> "b"), tools.mono(() -> "c"))
                .block());

    assertThat(tools.blocking(() -> "ok")).isEqualTo("ok");
    assertThat(state()).isEqualTo("CLOSED");
  }

  @Test
  void aSlowCallFromBeforeTheOpeningIsNotTheProbe() throws Exception {
    Tools tools = tools();
    CompletableFuture<Object> old = new CompletableFuture<>();
    CompletionStage<Object> oldCall = tools.stageFrom(() -> old);
    open(tools);
    time.advance(OPEN_FOR);
    tools.stageFrom(CompletableFuture::new);

    old.complete("late");

    assertThat(outcomeOf(oldCall.toCompletableFuture())).isEqualTo("late");
    assertThat(state()).isEqualTo("HALF_OPEN");
  }

  @Test
  void aProbeThatHangsOpensItAgainAtItsTimeout() throws Exception {
    Tools tools = tools();
    open(tools);
    time.advance(OPEN_FOR);
    Gate hung = Gate.deaf();
    inBackground(() -> tools.blocking(hung));
    hung.awaitArrival();

    time.advance(Duration.ofSeconds(30).plus(OPEN_FOR));

    assertThat(tools.blocking(() -> "ok")).isEqualTo("ok");
    hung.open("late");
  }

  @Test
  void aProbeMayCallItsOwnDomain() throws Exception {
    Tools tools = tools();
    open(tools);
    time.advance(OPEN_FOR);
    assertThat(tools.blocking(() -> tools.blocking(() -> "inner"))).isEqualTo("inner");
    assertThat(state()).isEqualTo("CLOSED");
  }

  @Test
  void slowSuccessesOpenIt() throws Exception {
    Tools tools = tools("breaker.slow-call=2s");
    for (int call = 0; call < 3; call++) {
      assertThat(
              tools.blocking(
                  () -> {
                    time.advance(Duration.ofSeconds(3));
                    return "slow";
                  }))
          .isEqualTo("slow");
    }
    assertThat(state()).isEqualTo("OPEN");
  }

  @Test
  void aCallThatHasQueuedChecksItAgain() throws Exception {
    Tools tools =
        tools(
            "breaker.consecutive-failures=1",
            "bulkhead.max-concurrent=1",
            "timeout.attempt=1s",
            "timeout.isolation=thread");
    Gate first = Gate.deaf();
    Future<Object> running = inBackground(() -> tools.blocking(first));
    first.awaitArrival();
    Script body = Script.of("ok");
    CompletableFuture<Object> queued = tools.future(body);

    time.advance(Duration.ofSeconds(1));
    assertThatThrownBy(() -> outcomeOf(running)).isInstanceOf(ToolTimeoutException.class);
    first.open("late");

    assertRejected(RejectionReason.BREAKER_OPEN, () -> outcomeOf(queued));
    assertThat(body.runs()).isZero();
  }

  @Test
  void aRejectionFallsBack() throws Exception {
    Tools tools = tools();
    open(tools);
    assertThat(
            tools.blockingOrElse(
                () -> "live", failure -> ((CallRejectedException) failure).reason(), null))
        .isEqualTo(RejectionReason.BREAKER_OPEN);
  }

  @Test
  void aLongRowOfSuccessesIsTimedAndHidesNoFailure() throws Exception {
    Tools tools = tools();
    for (int round = 0; round < 2; round++) {
      for (int call = 0; call < 50; call++) {
        tools.blocking(() -> "well");
      }
      for (int call = 0; call < 2; call++) {
        assertThatThrownBy(() -> tools.blocking(Script.outage())).isInstanceOf(IOException.class);
      }
    }
    tools.blocking(() -> "well");
    open(tools);

    assertThat(state()).isEqualTo("OPEN");
    assertThat(
            app.get(MeterRegistry.class)
                .get("resilience4j.circuitbreaker.calls")
                .tag("kind", "successful")
                .timers())
        .singleElement()
        .satisfies(timer -> assertThat(timer.count()).isEqualTo(101));
  }
}
