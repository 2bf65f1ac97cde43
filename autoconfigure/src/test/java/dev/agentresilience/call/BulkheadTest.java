package dev.agentresilience.call;

import static dev.agentresilience.testing.CallStyle.inBackground;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentRun;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.domain.BulkheadPermits;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class BulkheadTest {
  @RegisterExtension final Apps apps = new Apps();
  private final ManualTime time = new ManualTime();
  private App app;

  private Tools tools(String... keys) {
    app =
        apps.of(Tools.class)
            .time(time)
            .domain("service", "bulkhead.max-concurrent=1")
            .domain("service", keys)
            .start();
    return app.get(Tools.class);
  }

  private BulkheadPermits permits() {
    return app.domainNamed("service").permits();
  }

  @Test
  void waitersAreServedInOrderAndTheQueueIsBounded() throws Exception {
    Tools tools = tools("bulkhead.max-queued=20");
    CompletableFuture<Object> first = new CompletableFuture<>();
    tools.stageFrom(() -> first);
    List<Integer> order = new CopyOnWriteArrayList<>();
    List<CompletableFuture<Object>> waiting =
        IntStream.range(0, 20).mapToObj(number -> tools.future(() -> order.add(number))).toList();

    assertRejected(RejectionReason.BULKHEAD_FULL, () -> tools.blocking(() -> "one too many"));
    first.complete("done");

    outcomeOf(CompletableFuture.allOf(waiting.toArray(CompletableFuture[]::new)));
    assertThat(order).isSorted().hasSize(20);
  }

  @ParameterizedTest
  @EnumSource
  void aWaitEndsAtMaxWait(CallStyle style) {
    Tools tools = tools();
    tools.stageFrom(CompletableFuture::new);
    long timers = time.pendingTimers();
    Future<Object> waiting = inBackground(() -> style.call(tools, () -> "ok"));
    await().until(() -> time.pendingTimers() > timers);

    time.advance(Duration.ofSeconds(10));

    assertRejected(RejectionReason.BULKHEAD_FULL, () -> outcomeOf(waiting));
    assertThat(permits().queued()).isZero();
  }

  @Test
  void aCancelledWaiterLeavesTheQueue() {
    Tools tools = tools();
    CompletableFuture<Object> first = new CompletableFuture<>();
    tools.stageFrom(() -> first);
    Script body = Script.of("ok");
    tools.future(body).cancel(true);
    tools.mono(body).subscribe().dispose();

    assertThat(permits().queued()).isZero();
    first.complete("done");
    assertThat(permits().available()).isEqualTo(1);
    assertThat(body.runs()).isZero();
  }

  @Test
  void noPermitIsHeldDuringBackoff() throws Exception {
    Tools tools = tools();
    CompletableFuture<Object> retrying = tools.future(Script.of(new IOException(), "second try"));
    assertThat(tools.blocking(() -> "meanwhile")).isEqualTo("meanwhile");
    time.advance(Duration.ofSeconds(1));
    assertThat(outcomeOf(retrying)).isEqualTo("second try");
  }

  @ParameterizedTest
  @CsvSource({"BLOCKING,caller", "BLOCKING,thread", "FUTURE,caller", "MONO,caller", "FLUX,caller"})
  void aCallNestedInItsOwnDomainSharesThePermit(CallStyle style, String isolation)
      throws Exception {
    Tools tools = tools("bulkhead.max-wait=0", "timeout.isolation=" + isolation);
    assertThat(style.call(tools, () -> style.call(tools, () -> style.call(tools, () -> "deep"))))
        .isEqualTo("deep");
    await().until(() -> permits().available() == 1);
  }

  @Test
  void aNestedCallOnAnotherThreadNeedsItsOwnPermit() {
    Tools tools = tools("bulkhead.max-wait=0");
    try (AgentRun run = app.resilience().openRun("run")) {
      assertRejected(
          RejectionReason.BULKHEAD_FULL,
          () ->
              tools.blocking(
                  () -> outcomeOf(inBackground(run.wrap(() -> tools.blocking(() -> "inner"))))));
    }
  }

  @Test
  void aRetryThatQueuedIsNotSentOnceTheBudgetIsGone() {
    Tools tools = tools("retry.budget.size=1", "retry.jitter=0");
    Script first = Script.outage();
    Script second = Script.outage();
    List<CompletableFuture<Object>> calls = List.of(tools.future(first), tools.future(second));
    CompletableFuture<Object> ahead = new CompletableFuture<>();
    tools.stageFrom(() -> ahead);
    time.advance(Duration.ofMillis(200));
    await().until(() -> permits().queued() == 2);

    app.domainNamed("service").budget().spend();
    ahead.completeExceptionally(new IllegalStateException());

    calls.forEach(
        call -> assertThatThrownBy(() -> outcomeOf(call)).isInstanceOf(IOException.class));
    assertThat(first.runs() + second.runs()).isEqualTo(2);
    assertThat(permits().available()).isEqualTo(1);
  }
}
