package dev.agentresilience.scope;

import static dev.agentresilience.RejectionReason.BREAKER_OPEN;
import static dev.agentresilience.RejectionReason.COOLDOWN;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.Alert;
import dev.agentresilience.AlertCause;
import dev.agentresilience.TaskState;
import dev.agentresilience.actuate.ResilienceHealthIndicator;
import dev.agentresilience.testing.Script;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OwnCredentialsTest extends ScopesFixture {

  private void startWith(String... keys) {
    start(
        prepare("credentials=per-scope", "retry.max-attempts=1", "breaker.consecutive-failures=2")
            .domain("service", keys));
  }

  private void fail(String tenant, int calls) {
    for (int i = 0; i < calls; i++) {
      assertThatThrownBy(() -> as(tenant).blocking(Script.outage()));
    }
  }

  private void throttle(String tenant, String seconds) {
    assertThatThrownBy(
        () -> as(tenant).blocking(Script.of(Script.http(429, "Retry-After", seconds))));
  }

  private String health() {
    return app.get(ResilienceHealthIndicator.class).health().getStatus().getCode();
  }

  @Test
  void oneTenantsOpenBreakerTouchesNoOtherAndRaisesNoAlert() throws Exception {
    startWith("breaker.open-for=1m");
    fail("tenant-one", 2);

    assertRejected(BREAKER_OPEN, () -> as("tenant-one").blocking(() -> "ok"));
    assertThat(admitted("b", 3) + admitted((String) null, 3)).isEqualTo(6);
    sweepAfter(ofSeconds(10));
    assertThat(domain.scopes().status())
        .isEqualTo(new ScopesStatus(2, 1, List.of("tenant-one"), false));
    assertThat(health()).isEqualTo("UP");
    assertThat(alerts).isEmpty();
    assertThat(app.get(MeterRegistry.class).getMeters())
        .noneMatch(meter -> meter.getId().toString().matches(".*(tenant-one|account).*"));
    time.advance(ofMinutes(1));
    assertThat(admitted("tenant-one", 3)).isEqualTo(3);
  }

  public static class Jobs {
    @AgentTask
    public void sync() {}
  }

  @Test
  void theBreakerOfCallsWithNoTenantHoldsBackNoTenantsTask() {
    start(
        prepare("credentials=per-scope", "retry.max-attempts=1", "breaker.consecutive-failures=2")
            .domain("service", "breaker.open-for=1d")
            .bean(Jobs.class, new Jobs())
            .settings("tasks.sync.domain=service"));
    fail(null, 2);
    AgentTasks tasks = callers.as("a", app.get(AgentTasks.class));
    tasks.submit("sync", "one", null);

    assertThat(domain.breaker().isOpen()).isTrue();
    advanceUntil(ofMillis(100), () -> tasks.find("one").orElseThrow().state() == TaskState.DONE);
  }

  @Test
  void anOutageForMostTenantsIsOneAlert() throws Exception {
    startWith();
    IntStream.range(0, 50).forEach(n -> fail("t" + n, 2));
    sweepAfter(ofSeconds(10));

    advanceUntil(ofMillis(100), () -> !alerts.isEmpty());
    assertThat(alerts).extracting(Alert::cause).containsExactly(AlertCause.BREAKER_OPEN);
    assertThat(health()).isEqualTo("DEGRADED");
    for (int n = 0; n < 50; n++) {
      assertThat(admitted("t" + n, 1)).isEqualTo(1);
    }
    advanceUntil(ofSeconds(1), () -> health().equals("UP"));
  }

  @Test
  void aCooldownIsOneTenantsAndItsWaitersHoldNoPermit() throws Exception {
    startWith("bulkhead.max-concurrent=2");
    throttle("a", "20");
    CompletableFuture<Object> waiting = as("a").future(() -> "ok");

    assertThat(domain.permits().available()).isEqualTo(2);
    assertThat(admitted("b", 3) + admitted((String) null, 3)).isEqualTo(6);
    time.advance(ofSeconds(19));
    assertThat(waiting).isNotDone();
    time.advance(ofSeconds(7));
    assertThat(outcomeOf(waiting)).isEqualTo("ok");
  }

  @Test
  void aCooldownThatBeginsWhileACallQueuesStillStopsIt() throws Exception {
    startWith("bulkhead.max-concurrent=2", "rate-limit.max-wait=0", "bulkhead.max-wait=1m");
    CompletableFuture<Object> ofA = new CompletableFuture<>();
    CompletableFuture<Object> first = as("a").stageFrom(() -> ofA).toCompletableFuture();
    as("b").stageFrom(CompletableFuture::new);
    CompletableFuture<Object> ahead = new CompletableFuture<>();
    as("c").stageFrom(() -> ahead);
    CompletableFuture<Object> queued = as("a").future(() -> "sent");

    ofA.completeExceptionally(Script.http(429, "Retry-After", "20"));
    await().until(first::isDone);
    ahead.complete("done");

    assertRejected(COOLDOWN, () -> outcomeOf(queued));
    await().until(() -> domain.permits().available() == 1);
  }

  @Test
  void theDomainsRatesAreEachTenantsOwnWithItsShareInside() throws Exception {
    start(
        prepare("credentials=per-scope", "rate-limit.requests=3/m", "rate-limit.max-wait=0")
            .settings("plans.free.domains.service.rate-limit.requests=1/m"));
    callers.plans.put("c", "free");

    assertThat(List.of(admitted("a", 9), admitted("b", 9), admitted("c", 9)))
        .containsExactly(3, 3, 1);
  }

  @Test
  void theRetryBudgetIsEachTenantsOwn() {
    start(
        prepare(
            "credentials=per-scope",
            "retry.budget.size=1",
            "retry.initial-delay=0",
            "retry.max-attempts=4"));

    assertThat(List.of(attempts("a"), attempts("a"), attempts("b"))).containsExactly(2, 1, 2);
  }

  private int attempts(String tenant) {
    Script outage = Script.outage();
    advanceUntil(ofMillis(1), as(tenant).future(outage)::isDone);
    return outage.runs();
  }

  @Test
  void droppingEndsNeitherAnOpenBreakerNorACooldownNorARunOfFailures() throws Exception {
    startWith("breaker.open-for=3h", "rate-limit.max-cooldown=2h");
    fail("open", 2);
    fail("failing", 1);
    throttle("paused", "7200");
    admitted("well", 1);

    advanceUntil(ofSeconds(10), () -> held() == 3);
    fail("failing", 1);
    sweepAfter(ofMinutes(90));
    assertRejected(BREAKER_OPEN, () -> as("open").blocking(() -> "ok"));
    assertRejected(BREAKER_OPEN, () -> as("failing").blocking(() -> "ok"));
    assertRejected(COOLDOWN, () -> as("paused").blocking(() -> "ok"));
    sweepAfter(ofMinutes(100));
    advanceUntil(ofSeconds(10), () -> held() == 0);
  }
}
