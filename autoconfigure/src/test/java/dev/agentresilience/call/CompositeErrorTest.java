package dev.agentresilience.call;

import static dev.agentresilience.testing.Script.http;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.AgentTool;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.Failure;
import dev.agentresilience.FailureClassifier;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SkippingTime;
import dev.agentresilience.testing.Tools;
import java.io.IOException;
import java.net.ConnectException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.retry.RetryException;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Exceptions that stand for several failures. */
class CompositeErrorTest {
  @RegisterExtension final Apps apps = new Apps();
  private final Script outage = Script.outage();
  private final AtomicInteger attempts = new AtomicInteger();
  private App app;
  private Tools tools;

  static class Shipping {
    private Exception failure;

    public void failWith(Exception next) {
      failure = next;
    }

    @AgentTool(effect = Effect.ONCE, key = "#order", notAppliedOn = RuntimeException.class)
    public Object ship(String order) throws Exception {
      throw failure;
    }
  }

  @BeforeEach
  void start() {
    FailureClassifier declines =
        thrown -> thrown instanceof Payments.Declined ? Failure.permanent().notApplied() : null;
    app =
        apps.of(Tools.class, Payments.class, Shipping.class)
            .time(new SkippingTime())
            .bean(FailureClassifier.class, declines)
            .domain("service", "retry.max-attempts=3")
            .domain("inner", "retry.max-attempts=3", "breaker.enabled=false")
            .domain("payments")
            .start();
    tools = app.get(Tools.class);
  }

  private Mono<Object> inner() {
    return Mono.fromCallable(() -> app.resilience().call("inner", outage));
  }

  private static Mono<Void> all(Throwable... failures) {
    return Mono.whenDelayError(List.of(failures).stream().map(Mono::error).toList());
  }

  /** Calls a tool that falls back, and says whether it did. */
  private boolean fallsBackAfter(Callable<Object> body) {
    Callable<Object> counted =
        () -> {
          attempts.incrementAndGet();
          return body.call();
        };
    return catchThrowable(() -> tools.blockingOrElse(counted, why -> "first", why -> "second"))
        == null;
  }

  @ParameterizedTest
  @ValueSource(strings = {"when", "zip", "flatMap", "first", "mixed", "exhausted"})
  void aSpentFailureStaysSpentInsideOne(String operator) {
    Mono<?> both =
        switch (operator) {
          case "when" -> Mono.whenDelayError(inner(), inner());
          case "zip" -> Mono.zipDelayError(inner(), inner());
          case "flatMap" -> Flux.range(0, 2).flatMapDelayError(n -> inner(), 2, 2).then();
          case "first" -> Mono.firstWithValue(inner(), inner());
          case "mixed" -> Mono.whenDelayError(Mono.error(new IOException()), inner(), inner());
          default -> inner().retryWhen(Retry.max(1));
        };

    assertThat(fallsBackAfter(both::block)).isTrue();
    assertThat(outage.runs()).isEqualTo(6);

    Mono<Object> wrapped =
        both.cast(Object.class).onErrorMap(all -> new TransientToolException("again", all));
    assertThatThrownBy(() -> tools.monoFrom(() -> wrapped).block())
        .isInstanceOf(TransientToolException.class);
    assertThat(outage.runs()).isEqualTo(12);
    assertThat(app.attempts("spent")).isEqualTo(2);
  }

  @Test
  void itIsRetriedOnlyIfEveryMemberWouldBe() {
    assertThat(fallsBackAfter(() -> all(new IOException(), http(503)).checkpoint().block()))
        .isTrue();
    assertThat(attempts.getAndSet(0)).isEqualTo(3);

    assertThat(fallsBackAfter(() -> all(http(503), http(402)).block())).isTrue();
    assertThat(fallsBackAfter(() -> all(http(503), http(400)).block())).isFalse();
    assertThat(fallsBackAfter(() -> all(http(503), new ArithmeticException()).block())).isFalse();
    assertThat(attempts).hasValue(3);
  }

  @Test
  void anUnknownOutcomeInsideOneOutweighsARejectionBeforeIt() {
    Payments payments = app.get(Payments.class);
    payments.body(Script.outage());
    Throwable full = new CallRejectedException(RejectionReason.BULKHEAD_FULL, "full");

    assertThat(fallsBackAfter(() -> all(full, new IOException()).block())).isTrue();
    assertThat(
            fallsBackAfter(
                () ->
                    Mono.whenDelayError(
                            Mono.error(full), Mono.fromCallable(() -> payments.blind("7", "")))
                        .block()))
        .isFalse();
    assertThat(attempts).hasValue(2);
  }

  @Test
  void refusalsInsideOneDoNotProveThatNothingHappened() {
    Payments payments = app.get(Payments.class);
    RetryException retried = new RetryException("Retries exhausted", http(429));
    retried.addSuppressed(http(500));
    List<Exception> failures =
        List.of(
            Exceptions.multiple(new ConnectException(), http(400)),
            Exceptions.retryExhausted("Retries exhausted", new ConnectException()),
            Exceptions.retryExhausted("Retries exhausted", new Payments.Declined()),
            retried);

    for (Exception failure : failures) {
      String order = "order-" + failures.indexOf(failure);
      Script body = payments.body(Script.of(failure));
      assertThatThrownBy(() -> payments.blind(order, ""), "%s", failure)
          .isInstanceOf(OutcomeUnknownException.class);
      assertThat(body.runs()).isEqualTo(1);

      app.get(Shipping.class).failWith(failure);
      assertThatThrownBy(() -> app.get(Shipping.class).ship(order), "%s", failure)
          .isInstanceOf(OutcomeUnknownException.class);
    }
  }
}
