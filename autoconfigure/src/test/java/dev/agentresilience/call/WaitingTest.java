package dev.agentresilience.call;

import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Payments.RECEIPT;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static dev.agentresilience.testing.Script.http;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Payments.Receipt;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SkippingTime;
import dev.agentresilience.testing.Tools;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a call waits for before a body or a reconcile method, and how much time that must leave. */
class WaitingTest {
  @RegisterExtension final Apps apps = new Apps();
  private final SkippingTime time = new SkippingTime();
  private final List<Long> reconciledAt = new CopyOnWriteArrayList<>();
  private App app;
  private Payments payments;

  private void start(String... keys) {
    app =
        apps.of(Payments.class, Tools.class)
            .time(time)
            .settings("scheduler.enabled=false")
            .domain("payments", keys)
            .domain("service", keys)
            .start();
    payments = app.get(Payments.class);
  }

  private Callable<Object> taking(int seconds) {
    return () -> {
      time.advance(Duration.ofSeconds(seconds));
      Thread.sleep(0);
      return RECEIPT;
    };
  }

  private void reconcile(Object... steps) {
    Script script = Script.of(steps);
    payments.lookUp(
        () -> {
          reconciledAt.add(TimeUnit.NANOSECONDS.toSeconds(time.nanos()));
          return script.call();
        });
  }

  @Test
  void aQuotaThatWouldLeaveTooLittleTimeRejectsAtOnce() throws Exception {
    start("timeout.total=10s", "rate-limit.requests=1/9s");
    Script body = payments.body(Script.of(RECEIPT, taking(2)));
    CompletableFuture<Receipt> first = payments.onceAsFuture("o-1", 1);
    CompletableFuture<Receipt> second = payments.onceAsFuture("o-2", 1);

    assertThat(outcomeOf(first)).isEqualTo(RECEIPT);
    assertThat(second).isDone();
    assertRejected(RejectionReason.QUOTA, () -> outcomeOf(second));
    assertThat(body.runs()).isEqualTo(1);

    time.advance(Duration.ofSeconds(10));
    assertThat(payments.once("o-2", 1)).isEqualTo(RECEIPT);
  }

  @Test
  void aBulkheadThatWouldLeaveTooLittleTimeRejects() throws Exception {
    start("timeout.total=10s", "bulkhead.max-concurrent=1");
    CompletableFuture<Receipt> running = new CompletableFuture<>();
    Script body = payments.body(Script.of(running, RECEIPT));
    payments.onceAsFuture("o-1", 1);
    CompletableFuture<Receipt> second = payments.onceAsFuture("o-2", 1);
    time.advance(Duration.ofSeconds(9));
    running.complete(RECEIPT);

    assertRejected(RejectionReason.DEADLINE, () -> outcomeOf(second));
    assertThat(body.runs()).isEqualTo(1);
  }

  @Test
  void aBackoffThatWouldLeaveTooLittleTimeIsNotBegun() {
    start("timeout.total=10s", "rate-limit.max-cooldown=0");
    Exception throttled = http(429, "Retry-After", "9");
    payments.body(Script.of(throttled, taking(2)));

    assertThatThrownBy(() -> payments.once("o-1", 1)).isSameAs(throttled);
    assertThat(app.outcomes().unknown()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void onlyATimeoutThatNoWaitBroughtForwardCountsForTheBreaker(boolean nested) throws Exception {
    start("timeout.total=10s", "rate-limit.max-cooldown=0", "breaker.consecutive-failures=1");
    Callable<Object> slow = nested ? () -> app.resilience().call("payments", taking(8)) : taking(8);
    Tools tools = app.get(Tools.class);

    assertThat(catchThrowable(() -> tools.blocking(Script.of(http(429, "Retry-After", "3"), slow))))
        .isInstanceOf(ToolTimeoutException.class);
    assertThat(tools.blocking(() -> "closed")).isEqualTo("closed");
    assertThat(payments.once("o-1", 1)).isEqualTo(RECEIPT);

    assertThatThrownBy(() -> tools.blocking(taking(11))).isInstanceOf(ToolTimeoutException.class);
    assertRejected(RejectionReason.BREAKER_OPEN, () -> tools.blocking(() -> "open"));
  }

  @Test
  void aTimeoutAfterTheBulkheadsQueueDoesNotCountForTheBreaker() throws Exception {
    start("timeout.total=10s", "bulkhead.max-concurrent=1", "breaker.consecutive-failures=1");
    Tools tools = app.get(Tools.class);
    CompletableFuture<Object> ahead = new CompletableFuture<>();
    CompletableFuture<Object> started = new CompletableFuture<>();
    tools.stageFrom(() -> ahead);
    CompletableFuture<Object> queued =
        tools
            .stageFrom(
                () -> {
                  started.complete(true);
                  return new CompletableFuture<>();
                })
            .toCompletableFuture();
    time.advance(Duration.ofSeconds(4));
    ahead.complete("done");
    outcomeOf(started);
    time.advance(Duration.ofSeconds(6));

    assertThatThrownBy(() -> outcomeOf(queued)).isInstanceOf(ToolTimeoutException.class);
    assertThat(tools.blocking(() -> "closed")).isEqualTo("closed");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "1h"})
  void reconcileWaitsAsLongAsTheServerAsked(String maxCooldown) throws Exception {
    start("rate-limit.max-cooldown=" + maxCooldown);
    payments.body(Script.of(http(503, "Retry-After", "60")));
    reconcile(Reconciliation.applied(RECEIPT));

    assertThat(payments.once("o-1", 1)).isEqualTo(RECEIPT);
    assertThat(reconciledAt).containsExactly(60L);
  }

  @Test
  void aLaterCallsReconcileWaitsForWhatIsLeftOfTheCooldown() throws Exception {
    start("timeout.total=40s");
    payments.body(Script.of(http(503, "Retry-After", "60")));
    reconcile(Reconciliation.applied(RECEIPT));

    assertThatThrownBy(() -> payments.once("o-1", 1)).isInstanceOf(OutcomeUnknownException.class);
    time.advance(Duration.ofSeconds(30));
    assertThat(payments.once("o-1", 1)).isEqualTo(RECEIPT);
    assertThat(reconciledAt).containsExactly(60L);
  }

  @Test
  void reconcileWaitsForAnOperatorsPause() throws Exception {
    start();
    var pause = app.domainNamed("payments").pauseSwitch();
    payments.body(
        () -> {
          pause.set(true, "ops");
          time.schedule(TimeUnit.SECONDS.toNanos(20), () -> pause.set(false, "ops"));
          throw new IOException();
        });
    reconcile(Reconciliation.applied(RECEIPT));

    assertThat(payments.once("o-1", 1)).isEqualTo(RECEIPT);
    assertThat(reconciledAt).containsExactly(20L);
  }

  @EffectTest.InEachStyle
  void aReconcileThatFailsIsRetried(CallStyle style) throws Exception {
    start();
    Script body = payments.body(Script.outage());
    reconcile(new IOException(), http(429, "Retry-After", "5"), Reconciliation.applied(RECEIPT));

    assertThat(Payments.charge(style, payments, "o-1")).isEqualTo(RECEIPT);
    assertThat(reconciledAt).containsExactly(0L, 0L, 5L);
    assertThat(body.runs()).isEqualTo(1);
  }

  @Test
  void reconcileIsRetriedOnlyWithinItsAttemptsAndTheDeadline() {
    start();
    payments.body(Script.outage());
    reconcile(new IOException());
    assertThatThrownBy(() -> payments.once("o-1", 1)).isInstanceOf(OutcomeUnknownException.class);
    assertThat(reconciledAt).hasSize(4);

    reconcile(http(503, "Retry-After", "600"));
    assertThatThrownBy(() -> payments.once("o-2", 1)).isInstanceOf(OutcomeUnknownException.class);
    assertThat(reconciledAt).hasSize(5);
  }
}
