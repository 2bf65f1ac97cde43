package dev.agentresilience.call;

import static dev.agentresilience.testing.CallStyle.inBackground;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Payments.RECEIPT;
import static dev.agentresilience.testing.Script.http;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.Gate;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SkippingTime;
import dev.agentresilience.testing.Tools;
import io.micrometer.context.ContextRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.MDC;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ResponseEntity;

/** The application's exceptions, results and thread-locals, where they behave unusually. */
class ApplicationFaultTest {
  @RegisterExtension final Apps apps = new Apps();
  private final IllegalStateException unsettable = new IllegalStateException("No session");
  private ManualTime time = new SkippingTime();
  private App app;
  private Tools tools;

  private void start(String... keys) {
    app =
        apps.of(Tools.class, Payments.class)
            .time(time)
            .settings("scheduler.enabled=false")
            .domain("service", keys)
            .domain("payments", keys)
            .start();
    tools = app.get(Tools.class);
  }

  @AfterEach
  void forgetThreadLocals() {
    MDC.clear();
    ContextRegistry.getInstance().removeThreadLocalAccessor("session");
  }

  private static final class Down extends IOException {
    private static final long serialVersionUID = 1L;

    @Override
    public boolean equals(Object other) {
      return other instanceof Down;
    }

    @Override
    public int hashCode() {
      return 1;
    }
  }

  @Test
  void anEqualExceptionOfAnUnrelatedCallSpendsNothing() throws Exception {
    start();
    Down others = new Down();
    Callable<Object> unrelated = () -> app.resilience().call("payments", Script.of(others));
    Callable<Object> failing =
        () -> {
          assertThatThrownBy(() -> outcomeOf(inBackground(unrelated))).isSameAs(others);
          throw new Down();
        };

    assertThat(tools.blocking(Script.of(failing, "retried"))).isEqualTo("retried");
  }

  private static final class Unreadable extends RuntimeException {
    private static final long serialVersionUID = 1L;

    @Override
    public synchronized Throwable getCause() {
      throw new IllegalStateException("The response is closed");
    }
  }

  private static final class UnreadableResponse extends ResponseEntity<String> {
    UnreadableResponse() {
      super(HttpStatusCode.valueOf(200));
    }

    @Override
    public HttpStatusCode getStatusCode() {
      throw new AssertionError("The response is closed");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"BLOCKING", "FUTURE"})
  void aProbeWhoseEndCannotBeClassifiedGivesItsPlaceBack(CallStyle style) throws Exception {
    start("retry.max-attempts=1", "breaker.consecutive-failures=1", "bulkhead.max-concurrent=1");
    for (Object end : List.of(new UnreadableResponse(), new Unreadable())) {
      assertThatThrownBy(() -> style.call(tools, Script.outage())).isInstanceOf(IOException.class);
      time.advance(Duration.ofMinutes(5));
      long failures = app.calls("failure");

      assertThat(catchThrowable(() -> style.call(tools, Script.of(end))) != null).isTrue();
      assertThat(style.call(tools, () -> "closed")).isEqualTo("closed");
      assertThat(app.calls("failure")).isEqualTo(failures + 1);
    }
  }

  @Test
  void aLateResultOfAnEffectThatCannotBeClassifiedGivesItsPermitBack() throws Exception {
    time = new ManualTime();
    start("timeout.isolation=thread", "bulkhead.max-concurrent=1");
    Payments payments = app.get(Payments.class);
    Gate body = payments.body(Gate.deaf());
    Future<Object> call = inBackground(() -> payments.blind("o-1", ""));
    body.awaitArrival();
    time.advance(Duration.ofSeconds(30));
    assertThatThrownBy(() -> outcomeOf(call)).isInstanceOf(OutcomeUnknownException.class);

    body.open(new UnreadableResponse());

    await().until(() -> app.domainNamed("payments").permits().available() == 1);
    assertThat(app.outcomes().unknown()).hasSize(1);
  }

  private void failToSetAThreadLocalOnOtherThreads() {
    Thread caller = Thread.currentThread();
    ContextRegistry.getInstance()
        .<String>registerThreadLocalAccessor(
            "session",
            () -> Thread.currentThread() == caller ? "open" : null,
            value -> {
              if (Thread.currentThread() != caller) {
                throw unsettable;
              }
            },
            () -> {});
  }

  @Test
  void aThreadLocalThatCannotBeSetAfterAWaitEndsTheCall() throws Exception {
    time = new ManualTime();
    start("bulkhead.max-concurrent=1");
    Payments payments = app.get(Payments.class);
    CompletableFuture<Object> running = new CompletableFuture<>();
    Script body = payments.body(Script.of(running, RECEIPT));
    payments.onceAsFuture("ahead", 1);
    failToSetAThreadLocalOnOtherThreads();
    CompletableFuture<?> queued = payments.onceAsFuture("o-1", 1);
    running.complete(RECEIPT);

    assertThatThrownBy(() -> queued.get(60, TimeUnit.SECONDS)).hasRootCause(unsettable);
    assertThat(body.runs()).isEqualTo(1);
    assertThat(payments.once("o-1", 2)).isEqualTo(RECEIPT);
  }

  @Test
  void aThreadLocalThatCannotBeSetAfterTheBodyCostsNoResult() throws Exception {
    start();
    Payments payments = app.get(Payments.class);
    CompletableFuture<Object> running = new CompletableFuture<>();
    Script body = payments.body(Script.of(running));
    failToSetAThreadLocalOnOtherThreads();
    CompletableFuture<?> call = payments.onceAsFuture("o-1", 1);
    inBackground(() -> running.complete(RECEIPT));

    assertThat(call.get(10, TimeUnit.SECONDS)).isEqualTo(RECEIPT);
    assertThat(outcomeOf(payments.onceAsFuture("o-1", 1))).isEqualTo(RECEIPT);
    assertThat(body.runs()).isEqualTo(1);
  }

  @Test
  void aThreadLocalThatCannotBeSetOnAWorkerLeavesNoDoubt() {
    start("timeout.isolation=thread");
    failToSetAThreadLocalOnOtherThreads();

    assertThatThrownBy(() -> app.get(Payments.class).once("o-1", 1)).isSameAs(unsettable);
    assertThat(app.outcomes().unknown()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void theMdcFollowsARetryAndStaysOnNoWorker(CallStyle style) throws Exception {
    start("timeout.isolation=thread", "rate-limit.max-cooldown=0");
    List<String> seen = new CopyOnWriteArrayList<>();
    Script answers = Script.of(http(503), "ok");
    Callable<Object> body =
        () -> {
          seen.add(MDC.get("ticket"));
          return answers.call();
        };

    MDC.put("ticket", "T-1");
    style.call(tools, body);
    assertThat(MDC.get("ticket")).isEqualTo("T-1");
    MDC.remove("ticket");
    style.call(tools, body);

    assertThat(seen).containsExactly("T-1", "T-1", null);
  }
}
