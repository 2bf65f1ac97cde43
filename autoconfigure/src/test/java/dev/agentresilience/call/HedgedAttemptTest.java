package dev.agentresilience.call;

import static dev.agentresilience.testing.CallStyle.inBackground;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentRun;
import dev.agentresilience.ToolCall;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.quota.Quota;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.Gate;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.ResponseEntity;

class HedgedAttemptTest {
  private static final Duration DELAY = Duration.ofMillis(100);

  @RegisterExtension final Apps apps = new Apps();
  private final ManualTime time = new ManualTime();
  private App app;

  private Tools tools(String... keys) {
    app =
        apps.of(Tools.class, Payments.class)
            .time(time)
            .settings("defaults.hedge.delay=100ms")
            .domain("payments")
            .domain("service", keys)
            .start();
    return app.get(Tools.class);
  }

  private Domain domain() {
    return app.domainNamed("service");
  }

  @ParameterizedTest
  @EnumSource(names = {"BLOCKING", "FUTURE", "MONO"})
  void theFirstSuccessWinsAndTheLoserIsStopped(CallStyle style) throws Exception {
    Tools tools = tools("timeout.isolation=thread");
    Gate slow = Gate.interruptible();
    Future<Object> call = inBackground(() -> style.call(tools, Script.of(slow, "copy")));
    slow.awaitArrival();

    time.advance(DELAY);

    assertThat(outcomeOf(call)).isEqualTo("copy");
    await().until(() -> domain().permits().available() == 100);
    assertThat(domain().budget().balance()).isEqualTo(19.1);
    assertThat(app.attempts("cancelled")).isEqualTo(1);
  }

  @Test
  void aQuickCallSendsNoCopy() throws Exception {
    Script body = Script.of("quick");
    assertThat(tools().blocking(body)).isEqualTo("quick");
    time.advance(Duration.ofSeconds(2));
    assertThat(body.runs()).isEqualTo(1);
    assertThat(time.pendingTimers()).as("only the polls for outcomes and alerts").isEqualTo(2);
  }

  private List<CompletableFuture<Object>> copiesOf(
      Tools tools, AtomicReference<Future<Object>> call) {
    List<CompletableFuture<Object>> copies = new CopyOnWriteArrayList<>();
    call.set(
        tools
            .stageFrom(
                () -> {
                  CompletableFuture<Object> copy = new CompletableFuture<>();
                  copies.add(copy);
                  return copy;
                })
            .toCompletableFuture());
    return copies;
  }

  @Test
  void aFailedCopyLeavesTheOthersRunningUpToMaxCopies() throws Exception {
    AtomicReference<Future<Object>> call = new AtomicReference<>();
    List<CompletableFuture<Object>> copies = copiesOf(tools("hedge.max-copies=3"), call);
    for (int count = 2; count <= 3; count++) {
      time.advance(DELAY);
      int expected = count;
      await().until(() -> copies.size() == expected);
    }
    time.advance(Duration.ofSeconds(5));

    copies.get(1).completeExceptionally(new IOException());
    copies.get(0).complete("original");

    assertThat(outcomeOf(call.get())).isEqualTo("original");
    assertThat(copies).hasSize(3);
    await().until(() -> copies.get(2).isCancelled());
  }

  @ParameterizedTest
  @ValueSource(strings = {"bulkhead.max-concurrent=1", "rate-limit.requests=1/m"})
  void aCopyPaysBulkheadAndQuota(String limit) throws Exception {
    AtomicReference<Future<Object>> call = new AtomicReference<>();
    List<CompletableFuture<Object>> copies = copiesOf(tools(limit), call);
    await().until(() -> copies.size() == 1);
    time.advance(DELAY);
    Quota quota = app.domainNamed("service").quota();
    await().until(() -> domain().permits().queued() + quota.status().queued() == 1);

    call.get().cancel(true);

    await().until(() -> domain().permits().queued() + quota.status().queued() == 0);
    assertThat(copies).singleElement().satisfies(original -> assertThat(original).isCancelled());
  }

  @Test
  void whenAllCopiesFailTheAttemptIsRetried() throws Exception {
    Tools tools = tools();
    AtomicInteger runs = new AtomicInteger();
    Future<Object> call =
        tools
            .stageFrom(
                () ->
                    runs.incrementAndGet() == 1
                        ? failedFuture(new IOException())
                        : completedFuture((Object) ToolCall.current().attempt()))
            .toCompletableFuture();
    time.advance(Duration.ofMillis(300));
    assertThat(outcomeOf(call)).isEqualTo(2);
    assertThat(runs).hasValue(2);
  }

  @Test
  void theLongestWaitThatAnyCopyWasGivenIsKept() throws Exception {
    AtomicReference<Future<Object>> call = new AtomicReference<>();
    List<CompletableFuture<Object>> copies = copiesOf(tools("rate-limit.max-cooldown=0"), call);
    time.advance(DELAY);
    await().until(() -> copies.size() == 2 && copies.get(1).getNumberOfDependents() > 0);

    Exception throttle = Script.http(429, "Retry-After", "600");
    copies.get(0).completeExceptionally(new IOException());
    copies.get(1).completeExceptionally(throttle);

    assertThat(call.get())
        .as("ended, because the wait is past the deadline")
        .failsWithin(Duration.ofSeconds(10))
        .withThrowableOfType(ExecutionException.class)
        .havingCause()
        .isSameAs(throttle);
  }

  @Test
  void aCopyThatTheRunCannotPayForCostsTheDomainNothing() throws Exception {
    app =
        apps.of(Tools.class)
            .time(time)
            .settings("run.max-retries=0")
            .domain("service", "hedge.delay=100ms", "rate-limit.requests=10/m")
            .start();
    List<CompletableFuture<Object>> copies;
    try (AgentRun ignored = app.resilience().openRun("run")) {
      copies = copiesOf(app.get(Tools.class), new AtomicReference<>());
    }
    time.advance(DELAY);
    Timer admitted =
        app.get(MeterRegistry.class).get("agent.quota.wait").tag("result", "admitted").timer();
    await().until(() -> admitted.count() == 2 && domain().permits().available() == 99);

    assertThat(copies).hasSize(1);
    assertThat(domain().budget().balance()).isEqualTo(20);
  }

  @Test
  void aLosersResponseIsClosed() throws Exception {
    Tools tools = tools();
    Gate slow = Gate.deaf();
    Future<Object> call = inBackground(() -> tools.blocking(Script.of(slow, "copy")));
    slow.awaitArrival();
    time.advance(DELAY);
    assertThat(outcomeOf(call)).isEqualTo("copy");

    AtomicBoolean closed = new AtomicBoolean();
    slow.open(
        ResponseEntity.ok(
            new ByteArrayInputStream(new byte[0]) {
              @Override
              public void close() {
                closed.set(true);
              }
            }));
    await().untilTrue(closed);
  }

  @Test
  void anEffectIsNeverHedged() throws Exception {
    tools();
    Payments payments = app.get(Payments.class);
    Gate slow = payments.body(Gate.interruptible());
    Future<Object> call =
        inBackground(
            () -> {
              payments.body(
                  () -> {
                    slow.call();
                    return new Payments.Receipt(Thread.currentThread().getName(), BigDecimal.ONE);
                  });
              return payments.keyed("o-1").id();
            });
    slow.awaitArrival();
    time.advance(Duration.ofSeconds(5));
    slow.open("go");

    assertThat(outcomeOf(call)).isEqualTo("test-caller");
    assertThat(slow.entered()).isEqualTo(1);
  }
}
