package dev.agentresilience.call;

import static dev.agentresilience.testing.CallStyle.inBackground;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Payments.RECEIPT;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.effect.Effects;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.Gate;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Payments.Receipt;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SkippingTime;
import dev.agentresilience.testing.Tools;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Twins, bodies that outlive their callers, and the shutdown. */
class ConcurrentEffectTest {
  @RegisterExtension final Apps apps = new Apps();
  private final ManualTime time = new ManualTime();
  private App app;
  private Payments payments;

  private void start(String... keys) {
    app =
        apps.of(Payments.class, Tools.class)
            .time(time)
            // Days pass here, which would be days of polls.
            .settings("scheduler.enabled=false")
            .domain("service")
            .domain("payments", keys)
            .start();
    payments = app.get(Payments.class);
  }

  /** Moves time on in steps that are short beside the timeouts, until the call has ended. */
  private <T> T whenTimeHasPassed(Future<T> call) throws Exception {
    await()
        .pollInterval(Duration.ofMillis(1))
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofSeconds(60))
        .until(
            () -> {
              time.advance(Duration.ofMillis(250));
              return call.isDone();
            });
    return outcomeOf(call);
  }

  private void awaitRecorded() {
    await().until(() -> app.get(Effects.class).activeClaims() == 0);
  }

  @Test
  void twinsWaitForTheOneThatRuns() throws Exception {
    start("timeout.total=1d");
    CompletableFuture<Receipt> running = new CompletableFuture<>();
    Script body = payments.body(Script.of(running));
    List<CompletableFuture<Receipt>> calls =
        Stream.generate(() -> payments.onceAsFuture("o-1", 1)).limit(50).toList();
    running.complete(RECEIPT);

    whenTimeHasPassed(CompletableFuture.allOf(calls.toArray(CompletableFuture[]::new)));
    assertThat(calls).extracting(CompletableFuture::join).containsOnly(RECEIPT);
    assertThat(body.runs()).isEqualTo(1);
  }

  @Test
  void aLiveOwnerKeepsItsLeaseAndItsTwinGivesUpAtTheDeadline() throws Exception {
    start("idempotency.lease=3s", "timeout.attempt=10s", "timeout.total=20s");
    Gate body = payments.body(Gate.deaf());
    Future<Receipt> owner = inBackground(() -> payments.once("o-1", 1));
    body.awaitArrival();

    assertRejected(
        RejectionReason.IN_PROGRESS,
        () -> whenTimeHasPassed(inBackground(() -> payments.once("o-1", 1))));
    assertThat(app.outcomes().unknown()).isEmpty();

    body.open(RECEIPT);
    assertThat(outcomeOf(owner)).isEqualTo(RECEIPT);
    assertThat(payments.once("o-1", 1)).isEqualTo(RECEIPT);
    assertThat(body.entered()).isEqualTo(1);
  }

  @Test
  void aBodyThatOutlivesItsCallIsNotTakenForNotAppliedAndItsSuccessIsStored() throws Exception {
    start(
        "timeout.isolation=thread",
        "timeout.attempt=1s",
        "timeout.total=10s",
        "idempotency.settle=1s",
        "idempotency.lease=1s");
    Gate body = payments.body(Gate.deaf());
    payments.lookUp(Reconciliation::notApplied);
    Future<Receipt> first = inBackground(() -> payments.once("o-1", 1));
    body.awaitArrival();

    assertThatThrownBy(() -> whenTimeHasPassed(first)).isInstanceOf(OutcomeUnknownException.class);
    time.advance(Duration.ofMinutes(5));
    assertThatThrownBy(() -> whenTimeHasPassed(inBackground(() -> payments.once("o-1", 1))))
        .isInstanceOf(OutcomeUnknownException.class);

    body.open(RECEIPT);
    awaitRecorded();
    assertThat(payments.once("o-1", 1)).isEqualTo(RECEIPT);
    assertThat(body.entered()).isEqualTo(1);
    assertThat(app.outcomes().unknown()).isEmpty();
  }

  @Test
  void aFutureThatSucceedsAfterItsTimeoutIsStored() throws Exception {
    start();
    CompletableFuture<Receipt> running = new CompletableFuture<>();
    payments.body(() -> running);
    CompletableFuture<Receipt> call = payments.onceAsFuture("o-1", 1);
    time.advance(Duration.ofSeconds(30));
    assertThatThrownBy(() -> outcomeOf(call))
        .isInstanceOf(OutcomeUnknownException.class)
        .hasCauseInstanceOf(ToolTimeoutException.class);

    time.advance(Duration.ofMinutes(5));
    await().until(() -> app.domainNamed("payments").permits().available() == 100);
    running.complete(RECEIPT);
    awaitRecorded();

    assertThat(outcomeOf(payments.onceAsFuture("o-1", 1))).isEqualTo(RECEIPT);
  }

  @Test
  void aMonoThatSucceedsAfterItsTimeoutIsNotRepeatedAndIsStored() throws Exception {
    start("timeout.attempt=1s", "timeout.total=1h", "idempotency.settle=1s");
    CompletableFuture<Receipt> running = new CompletableFuture<>();
    Script body = payments.body(Script.of(running, RECEIPT));
    Script lookUp = payments.lookUp(Script.of(Reconciliation.notApplied()));
    CompletableFuture<Receipt> call = payments.onceAsMono("o-1", 1).toFuture();
    time.advance(Duration.ofSeconds(1));
    // The look-up must have ended, or it would time out. What is left is the body and its claim.
    await().until(() -> lookUp.runs() == 1 && app.get(Engine.class).shutdown().underWay() == 2);
    time.advance(Duration.ofMinutes(1));

    assertThat(running.complete(RECEIPT)).as("it was not cancelled").isTrue();
    assertThat(whenTimeHasPassed(call)).isEqualTo(RECEIPT);
    assertThat(body.runs()).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anEffectThatOutlivesItsCallWithoutAThreadIsNotTakenForNotApplied(boolean mono)
      throws Exception {
    start("timeout.attempt=1s", "timeout.total=10s", "idempotency.settle=1s");
    CompletableFuture<Receipt> running = new CompletableFuture<>();
    Script body = payments.body(Script.of(running, RECEIPT));
    payments.lookUp(Reconciliation::notApplied);
    Supplier<Future<Receipt>> charge =
        () -> mono ? payments.onceAsMono("o-1", 1).toFuture() : payments.onceAsFuture("o-1", 1);

    assertThatThrownBy(() -> whenTimeHasPassed(charge.get()))
        .isInstanceOf(OutcomeUnknownException.class);
    time.advance(Duration.ofSeconds(10));
    awaitRecorded();
    time.advance(Duration.ofDays(30));

    assertThatThrownBy(() -> whenTimeHasPassed(charge.get()))
        .isInstanceOf(OutcomeUnknownException.class);
    assertThat(body.runs()).isEqualTo(1);
    assertThat(app.domainNamed("payments").permits().available()).isEqualTo(100);
    assertThat(running.isCancelled()).isEqualTo(mono);

    if (mono) {
      app.outcomes().markNotApplied(app.outcomes().unknown().get(0).id(), "operator");
    } else {
      running.completeExceptionally(new IOException());
      // Before the call, whose look-up a moving clock could time out.
      time.advance(Duration.ofSeconds(2));
    }
    assertThat(outcomeOf(charge.get())).isEqualTo(RECEIPT);
    assertThat(body.runs()).isEqualTo(2);
  }

  @Test
  void cancellingOnlyDetachesTheCaller() throws Exception {
    start();
    CompletableFuture<Receipt> running = new CompletableFuture<>();
    Script body = payments.body(Script.of(running));
    payments.onceAsFuture("o-1", 1).cancel(true);
    payments.onceAsMono("o-1", 1).subscribe().dispose();

    assertThat(running.complete(RECEIPT)).isTrue();

    assertThat(outcomeOf(payments.onceAsFuture("o-1", 1))).isEqualTo(RECEIPT);
    assertThat(payments.onceAsMono("o-1", 1).block()).isEqualTo(RECEIPT);
    assertThat(body.runs()).isEqualTo(2);
  }

  @Test
  void cancellingBeforeTheBodyFreesTheKey() throws Exception {
    start("bulkhead.max-concurrent=1");
    CompletableFuture<Receipt> running = new CompletableFuture<>();
    payments.body(Script.of(running, RECEIPT));
    payments.onceAsFuture("ahead", 1);
    payments.onceAsFuture("o-1", 1).cancel(true);
    running.complete(RECEIPT);
    awaitRecorded();

    assertThat(outcomeOf(payments.onceAsFuture("o-1", 2))).isEqualTo(RECEIPT);
  }

  @ParameterizedTest
  @ValueSource(strings = {"caller", "thread"})
  void anInterruptIsAmbiguous(String isolation) throws Exception {
    start("timeout.isolation=" + isolation);
    Gate body = payments.body(Gate.interruptible());
    CompletableFuture<Thread> caller = new CompletableFuture<>();
    Future<Boolean> flag =
        inBackground(
            () -> {
              caller.complete(Thread.currentThread());
              assertThatThrownBy(() -> payments.once("o-1", 1))
                  .isInstanceOf(OutcomeUnknownException.class);
              return Thread.currentThread().isInterrupted();
            });
    body.awaitArrival();
    caller.get().interrupt();
    assertThat(outcomeOf(flag)).isTrue();

    body.open(RECEIPT);
    awaitRecorded();
    // On its own thread the body was left to finish.
    assertThat(app.outcomes().unknown()).hasSize(isolation.equals("caller") ? 1 : 0);
  }

  @Test
  void atShutdownWaitingCallsAreReleasedAndRunningOnesFinish() throws Exception {
    App real =
        apps.of(Payments.class, Tools.class)
            .settings("shutdown.grace=60s")
            .domain("payments")
            .domain("service", "retry.initial-delay=1m", "retry.max-delay=1m")
            .start();
    Payments proxy = real.get(Payments.class);
    Tools tools = real.get(Tools.class);
    Effects effects = real.get(Effects.class);
    Gate gate = Gate.interruptible();
    proxy.body(
        () -> {
          gate.call();
          return tools.blocking(() -> RECEIPT);
        });
    Future<Receipt> running = inBackground(() -> proxy.onceAsFuture("o-1", 1).get());
    gate.awaitArrival();
    CompletableFuture<Receipt> twin = proxy.onceAsFuture("o-1", 1);
    CompletableFuture<Object> inBackoff = tools.future(Script.outage());

    Future<Integer> leftAtClose =
        inBackground(
            () -> {
              real.close();
              return effects.activeClaims();
            });

    assertRejected(RejectionReason.SHUTTING_DOWN, () -> outcomeOf(twin));
    assertRejected(RejectionReason.SHUTTING_DOWN, () -> outcomeOf(inBackoff));
    assertRejected(RejectionReason.SHUTTING_DOWN, () -> tools.blocking(() -> "new"));
    assertThat(leftAtClose.isDone()).isFalse();
    gate.open("go");
    assertThat(outcomeOf(running)).isEqualTo(RECEIPT);
    assertThat(outcomeOf(leftAtClose)).isZero();
  }

  @Test
  void theShutdownEndsWithItsGracePeriod() throws Exception {
    SkippingTime skipping = new SkippingTime();
    App stuck =
        apps.of(Payments.class)
            .time(skipping)
            .settings("shutdown.grace=20s")
            .domain("payments")
            .start();
    stuck.get(Payments.class).body(CompletableFuture::new);
    stuck.get(Payments.class).onceAsFuture("o-1", 1);
    stuck.close();
    assertThat(Duration.ofNanos(skipping.nanos())).isEqualTo(Duration.ofSeconds(20));
  }
}
