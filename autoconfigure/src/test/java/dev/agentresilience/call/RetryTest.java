package dev.agentresilience.call;

import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static dev.agentresilience.testing.Script.http;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.RejectionReason;
import dev.agentresilience.ToolCall;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SkippingTime;
import dev.agentresilience.testing.Tools;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.http.ResponseEntity;

@ExtendWith(OutputCaptureExtension.class)
class RetryTest {
  @RegisterExtension final Apps apps = new Apps();
  private final SkippingTime time = new SkippingTime();
  private App app;

  private Tools tools(String... keys) {
    app =
        apps.of(Tools.class)
            .time(time)
            .domain("service", "rate-limit.max-cooldown=0")
            .domain("service", keys)
            .start();
    return app.get(Tools.class);
  }

  @ParameterizedTest
  @EnumSource
  void byDefaultATransientFailureRunsFourTimesInAboutASecondAndAHalf(
      CallStyle style, CapturedOutput log) {
    Tools tools = tools();
    IOException down = new IOException("secret-argument");
    Script body = Script.of(down);

    assertThatThrownBy(() -> style.call(tools, body)).isSameAs(down);

    assertThat(body.runs()).isEqualTo(4);
    assertThat(time.sleeps()).hasSize(3);
    for (int retry = 0; retry < 3; retry++) {
      assertThat(time.sleeps().get(retry).toMillis()).isBetween(200L << retry, 260L << retry);
    }
    assertThat(app.attempts("transient")).isEqualTo(4);
    assertThat(app.calls("failure")).isEqualTo(1);
    assertThat(log.getOut().lines().filter(line -> line.contains("Retrying tool")))
        .hasSize(3)
        .allMatch(
            line ->
                line.matches(".*operation=\\S+ attempt=\\d cause=\".*IOException.*\" wait=\\d+ms"))
        .noneMatch(line -> line.contains("secret-argument"));
  }

  @ParameterizedTest
  @EnumSource
  void anUnrecognisedExceptionRunsOnceAndDoesNotFallBack(CallStyle style) {
    Tools tools = tools();
    Script body = Script.of(new IllegalArgumentException());

    assertThatThrownBy(
            () -> style.callWithFallbacks(tools, body, failure -> "cached", failure -> "cached"))
        .isInstanceOf(IllegalArgumentException.class);
    assertThat(body.runs()).isEqualTo(1);
  }

  @ParameterizedTest
  @EnumSource
  void attemptsShareAnOperationAndAreNumbered(CallStyle style) throws Exception {
    Tools tools = tools();
    Set<String> operations = ConcurrentHashMap.newKeySet();

    Object result =
        style.call(
            tools,
            () -> {
              operations.add(ToolCall.current().operationId());
              if (ToolCall.current().attempt() < 3) {
                throw new TransientToolException("again");
              }
              return ToolCall.current().remaining();
            });

    assertThat(result).isEqualTo(Duration.ofSeconds(30));
    assertThat(operations).hasSize(1);
    assertThat(
            app.get(MeterRegistry.class)
                .get("resilience4j.retry.calls")
                .tags("name", "agent.service", "kind", "successful_with_retry")
                .functionCounter()
                .count())
        .isEqualTo(1);
    assertThatThrownBy(ToolCall::current).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void jitterComesAfterTheCap() {
    Tools tools = tools("retry.max-attempts=15", "retry.max-delay=300ms", "breaker.enabled=false");
    assertThatThrownBy(() -> tools.blocking(Script.outage())).isInstanceOf(IOException.class);
    assertThat(time.sleeps().subList(1, 14))
        .allMatch(wait -> wait.toMillis() >= 300 && wait.toMillis() <= 390)
        .anyMatch(wait -> wait.toMillis() > 301);
  }

  @ParameterizedTest
  @EnumSource
  void theServersWaitComesFirstAndIsNotCapped(CallStyle style) throws Exception {
    assertThat(style.call(tools(), Script.of(http(429, "Retry-After", "7.5"), "ok")))
        .isEqualTo("ok");
    assertThat(time.sleeps()).containsExactly(Duration.ofMillis(7500));
  }

  @Test
  void aWaitOfZeroKeepsTheBackoff() throws Exception {
    tools().blocking(Script.of(http(429, "Retry-After", "0"), "ok"));
    assertThat(time.sleeps().get(0)).isGreaterThanOrEqualTo(Duration.ofMillis(200));
  }

  @ParameterizedTest
  @EnumSource
  void aWaitPastTheDeadlineEndsTheCallNow(CallStyle style) {
    Tools tools = tools();
    Exception throttled = http(429, "Retry-After", "86400");
    assertThatThrownBy(() -> style.call(tools, Script.of(throttled))).isSameAs(throttled);
    assertThat(time.sleeps()).isEmpty();
  }

  @Test
  void aServersWaitPausesTheWholeDomain() {
    Tools tools = tools("rate-limit.max-cooldown=5m");
    assertThatThrownBy(() -> tools.blocking(Script.of(http(429, "Retry-After", "200"))))
        .hasMessage("HTTP 429");
    Script next = Script.of("ok");

    assertThat(assertRejected(RejectionReason.COOLDOWN, () -> tools.blocking(next)).retryAfter())
        .isPresent();
    assertThat(next.runs()).isZero();
  }

  @Test
  void aShouldRetryHeaderOverridesTheStatus() throws Exception {
    Tools tools = tools();
    Script refused = Script.of(http(500, "x-should-retry", "false"));
    assertThatThrownBy(() -> tools.blocking(refused)).hasMessage("HTTP 500");
    assertThat(refused.runs()).isEqualTo(1);
    assertThat(tools.blocking(Script.of(http(400, "x-should-retry", "true"), "ok")))
        .isEqualTo("ok");
  }

  @Test
  void aFutureIsRetriedWhetherItsMethodThrowsOrItFails() throws Exception {
    Tools tools = tools();
    AtomicInteger runs = new AtomicInteger();
    CompletionStage<Object> result =
        tools.stageFrom(
            () ->
                switch (runs.incrementAndGet()) {
                  case 1 -> throw new UncheckedIOException(new IOException());
                  case 2 -> failedFuture(new CompletionException(new IOException()));
                  default -> completedFuture("ok");
                });
    assertThat(outcomeOf(result.toCompletableFuture())).isEqualTo("ok");
  }

  @ParameterizedTest
  @EnumSource
  void fallbacksRunInOrderWithTheCause(CallStyle style) throws Exception {
    Tools tools = tools();
    IOException down = new IOException();
    List<Throwable> seen = new CopyOnWriteArrayList<>();

    Object result =
        style.callWithFallbacks(
            tools,
            Script.of(down),
            failure -> {
              seen.add(failure);
              throw new IllegalStateException();
            },
            failure -> "second");

    assertThat(result).isEqualTo("second");
    assertThat(seen).containsExactly(down);
    assertThat(app.calls("fallback")).isEqualTo(1);
  }

  @ParameterizedTest
  @EnumSource
  void whenAllFallbacksFailTheFirstFailureIsThrown(CallStyle style) {
    Tools tools = tools();
    Exception noCredit = http(402);
    Exception first = new IllegalStateException();
    Exception second = new IOException();
    Script body = Script.of(noCredit);

    Throwable thrown =
        catchThrowable(
            () ->
                style.callWithFallbacks(
                    tools,
                    body,
                    failure -> {
                      throw first;
                    },
                    failure -> {
                      throw second;
                    }));

    assertThat(thrown).isSameAs(noCredit);
    assertThat(thrown.getSuppressed()).containsExactly(first, second);
    assertThat(body.runs()).isEqualTo(1);
  }

  private static final class Body extends ByteArrayInputStream {
    volatile boolean closed;

    Body() {
      super(new byte[0]);
    }

    @Override
    public void close() {
      closed = true;
    }

    ResponseEntity<InputStream> withStatus(int status) {
      return ResponseEntity.status(status).body(this);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"BLOCKING", "FUTURE", "MONO"})
  void responsesThatAreDroppedAreClosedAndTheReturnedOneIsOpen(CallStyle style) throws Exception {
    Tools tools = tools("retry.max-attempts=3");
    List<Body> bodies = Stream.generate(Body::new).limit(3).toList();
    ResponseEntity<?> last = bodies.get(2).withStatus(503);

    assertThat(
            style.call(
                tools,
                Script.of(bodies.get(0).withStatus(503), bodies.get(1).withStatus(503), last)))
        .isSameAs(last);
    assertThat(bodies).extracting(body -> body.closed).containsExactly(true, true, false);
    assertThat(app.calls("failure")).isEqualTo(1);
  }

  @Test
  void aResponseThatAFallbackReplacesIsClosed() throws Exception {
    Body body = new Body();
    assertThat(
            tools("retry.max-attempts=1")
                .blockingOrElse(Script.of(body.withStatus(503)), failure -> "cached", null))
        .isEqualTo("cached");
    assertThat(body.closed).isTrue();
  }

  @Test
  void theBudgetKeepsAnOutageToAboutOneRequestACall() {
    Tools tools = tools("breaker.enabled=false");
    Script body = Script.outage();
    for (int call = 0; call < 1_000; call++) {
      assertThatThrownBy(() -> tools.blocking(body)).isInstanceOf(IOException.class);
    }
    assertThat(body.runs()).isEqualTo(1_020);
  }

  @Test
  void successesEarnRetriesBack() throws Exception {
    Tools tools = tools("retry.budget.size=1", "breaker.enabled=false");
    Script outage = Script.outage();
    assertThatThrownBy(() -> tools.blocking(outage)).isInstanceOf(IOException.class);
    assertThatThrownBy(() -> tools.blocking(outage)).isInstanceOf(IOException.class);
    assertThat(outage.runs()).isEqualTo(3);

    tools.blocking(() -> "ok");
    assertThat(tools.blocking(Script.of(new IOException(), "ok"))).isEqualTo("ok");
    assertThat(app.domainNamed("service").budget().balance()).isEqualTo(0.2);
  }

  @Test
  void workWithoutAnAnnotationIsGuardedInItsDomain() throws Exception {
    tools();
    assertThat(app.resilience().call("service", Script.of(new IOException(), "ok")))
        .isEqualTo("ok");
    assertThatThrownBy(() -> app.resilience().call("elsewhere", () -> "ok"))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("elsewhere");
  }
}
