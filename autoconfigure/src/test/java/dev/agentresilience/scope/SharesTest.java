package dev.agentresilience.scope;

import static dev.agentresilience.RejectionReason.BREAKER_OPEN;
import static dev.agentresilience.RejectionReason.BULKHEAD_FULL;
import static dev.agentresilience.RejectionReason.QUOTA;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.ToolCall;
import dev.agentresilience.domain.DomainSettings.BulkheadSettings;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import dev.agentresilience.turn.Party;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SharesTest extends ScopesFixture {
  private static final String NO_WAIT = "rate-limit.max-wait=0";

  @Test
  void eachTenantHasItsShareInsideTheDomainsRate() throws Exception {
    start(prepare("rate-limit.requests=5/m", "per-scope.rate-limit.requests=2/m", NO_WAIT));

    assertThat(admitted("a", 9)).isEqualTo(2);
    CallRejectedException refusal = assertRejected(QUOTA, () -> as("a").blocking(() -> "ok"));
    assertThat(refusal).hasMessageContainingAll("tenant's share", "2/m", "service");
    assertThat(refusal.retryAfter()).contains(ofMinutes(1));
    assertThat(admitted("b", 9)).isEqualTo(2);
    assertThat(admitted("c", 9)).isEqualTo(1);
  }

  @Test
  void callsWithNoTenantHaveTheShareOfOne() throws Exception {
    start(prepare("rate-limit.requests=5/m", "per-scope.rate-limit.requests=2/m", NO_WAIT));

    assertThat(admitted((String) null, 9)).isEqualTo(2);
  }

  @Test
  void aDomainWithNoSuchKeysHoldsNothingForTenants() throws Exception {
    start(prepare().settings("plans.gold.domains.model.rate-limit.requests=1/m"));

    assertThat(admitted("a", 9)).isEqualTo(9);
    assertThat(domain.scopes().status()).isNull();
  }

  @Test
  void aCallThatTheDomainRefusesUsesNoShare() throws Exception {
    start(
        prepare(
            "rate-limit.requests=3/s",
            "bulkhead.max-concurrent=1",
            "bulkhead.max-wait=0",
            "per-scope.rate-limit.requests=2/h",
            NO_WAIT));
    CompletableFuture<Object> running = new CompletableFuture<>();
    as("b").stageFrom(() -> running);
    for (int i = 0; i < 3; i++) {
      assertRejected(BULKHEAD_FULL, () -> as("a").blocking(() -> "ok"));
    }
    running.complete("done");
    await().until(() -> domain.permits().available() == 1);
    admitted("c", 2);
    for (int i = 0; i < 3; i++) {
      assertThat(assertRejected(QUOTA, () -> as("a").blocking(() -> "ok")))
          .hasMessageContaining("3/s");
    }
    time.advance(ofSeconds(2));

    assertThat(admitted("a", 9)).isEqualTo(2);
  }

  @Test
  void realUsageSettlesBothTheShareAndTheDomain() throws Exception {
    start(
        prepare(
            "rate-limit.tokens=5000/m",
            "rate-limit.output-reserve=900",
            "per-scope.rate-limit.tokens=1000/m",
            NO_WAIT));
    for (int i = 0; i < 3; i++) {
      as("a")
          .blocking(
              () -> {
                ToolCall.current().recordUsage(30, 10);
                return "ok";
              });
    }

    assertRejected(QUOTA, () -> as("a").blocking(() -> "ok"));
    assertThat(domain.quota().status().limits().get(0).used()).isEqualTo(120);
  }

  @Test
  void waitersForAShareHoldNeitherAPermitNorAPlace() throws Exception {
    start(
        prepare(
            "bulkhead.max-concurrent=2",
            "bulkhead.max-queued=3",
            "per-scope.rate-limit.requests=1/s"));
    admitted("busy", 1);
    List<CompletableFuture<Object>> waiting =
        IntStream.range(0, 5).mapToObj(n -> as("busy").future(() -> n)).toList();

    assertRejected(BULKHEAD_FULL, () -> outcomeOf(as("busy").future(() -> "too many")));
    assertThat(domain.permits().available()).isEqualTo(2);
    assertThat(domain.permits().queued()).isZero();
    assertThat(admitted("quiet", 1)).isEqualTo(1);
    assertThat(waiting).noneMatch(CompletableFuture::isDone);
    advanceUntil(ofMillis(100), () -> waiting.stream().allMatch(CompletableFuture::isDone));
    assertThat(waiting).extracting(CompletableFuture::join).containsExactly(0, 1, 2, 3, 4);
  }

  @Test
  void aTenantsTasksCannotFillItsQueueAgainstItsOtherCalls() {
    SharePermits permits = new SharePermits(new BulkheadSettings(1, 2, ofMinutes(1)), time);
    assertThat(permits.tryTake()).isTrue();
    CompletableFuture<Boolean> first = permits.queue(Party.of(null, true), Long.MAX_VALUE, false);
    CompletableFuture<Boolean> last = permits.queue(Party.of(null, true), Long.MAX_VALUE, false);

    assertThat(permits.queue(Party.of(null, false), Long.MAX_VALUE, false)).isNotDone();
    assertThat(last).isCompletedWithValue(false);
    assertThat(first).isNotDone();
  }

  @Test
  void aWaiterForItsShareDoesNotHoldTheBreakersProbe() throws Exception {
    start(
        prepare(
            "breaker.consecutive-failures=1",
            "retry.max-attempts=1",
            "per-scope.rate-limit.requests=1/30s"));
    assertThatThrownBy(() -> as("busy").blocking(Script.outage()));
    assertRejected(BREAKER_OPEN, () -> as("busy").blocking(() -> "ok"));
    time.advance(ofSeconds(10));
    CompletableFuture<Object> waiting = as("busy").future(() -> "ok");

    assertThat(admitted("quiet", 1)).isEqualTo(1);
    assertThat(waiting).isNotDone();
  }

  @Test
  void aTenantRunsItsShareOfTheBulkheadAndANestedCallNeedsNoMore() throws Exception {
    start(
        prepare("per-scope.bulkhead.max-concurrent=1")
            .settings("plans.gold.domains.service.bulkhead.max-concurrent=3"));
    assertThat(as("a").blocking(() -> as("a").blocking(() -> "inner"))).isEqualTo("inner");
    CompletableFuture<Object> running = new CompletableFuture<>();
    as("a").stageFrom(() -> running);
    as("a").future(() -> "cancelled").cancel(false);
    CompletableFuture<Object> second = as("a").future(() -> "second");

    assertThat(admitted("b", 1)).isEqualTo(1);
    assertThat(second).isNotDone();
    callers.plans.put("a", "gold");
    assertThat(admitted("a", 1)).isEqualTo(1);
    assertThat(outcomeOf(second)).isEqualTo("second");

    callers.plans.remove("a");
    CompletableFuture<Object> late = as("a").future(() -> "late");
    time.advance(ofSeconds(10));
    assertThat(assertRejected(BULKHEAD_FULL, () -> outcomeOf(late)))
        .hasMessageContaining("tenant's share");
    running.complete("done");
    assertThat(admitted("a", 1)).isEqualTo(1);
  }

  @Test
  void pastUseOutlastsAChangeOfPlan() throws Exception {
    start(
        prepare("per-scope.rate-limit.requests=2/m", NO_WAIT)
            .settings(
                "plans.gold-plus.domains.service.rate-limit.requests=5/m",
                "plans.hourly.domains.service.rate-limit.requests=6/h"));
    assertThat(admitted("a", 9)).isEqualTo(2);
    callers.plans.put("a", "GOLD_PLUS");
    assertThat(admitted("a", 9)).isEqualTo(3);
    callers.plans.remove("a");
    assertThat(admitted("a", 9)).isZero();
    callers.plans.put("a", "hourly");
    assertThat(admitted("a", 9)).isEqualTo(1);

    callers.plans.put("b", "no-such-plan");
    assertThat(admitted("b", 9)).isEqualTo(2);
  }

  @Test
  void anIdleTenantIsDroppedOnlyOnceItsUseHasLapsed() throws Exception {
    start(prepare("per-scope.rate-limit.requests=2/h", NO_WAIT));
    admitted("a", 2);

    sweepAfter(ofMinutes(58));
    assertThat(held()).isEqualTo(1);
    assertThat(admitted("a", 9)).isZero();
    sweepAfter(ofMinutes(3));
    advanceUntil(ofSeconds(1), () -> held() == 0);
    assertThat(admitted("a", 9)).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({"10000, 10001, 0", "100000, 10000, 2"})
  void pastSoManyTenantsTheLongestIdleAreDroppedFirstThoseWhoseUseHasLapsed(
      int others, int kept, int admittedAgain) throws Exception {
    start(prepare("per-scope.rate-limit.requests=2/h", NO_WAIT));
    admitted("spent", 2);
    domain.scopes().use("unspent", null).close();
    for (int tenant = 0; tenant < others; tenant++) {
      time.advance(ofNanos(1_000));
      domain.scopes().use("t" + tenant, null).close();
    }

    time.advance(ofSeconds(10));

    await().until(() -> domain.scopes().status().held() > 0);
    assertThat(held()).isEqualTo(kept);
    assertThat(admitted("spent", 9)).isEqualTo(admittedAgain);
  }

  @Test
  void aTenantWhoseBodyStillRunsIsKept() throws Exception {
    start(
        prepare(
            "per-scope.bulkhead.max-concurrent=1", "bulkhead.max-wait=0", "timeout.attempt=1h"));
    as("a").stageFrom(CompletableFuture::new);
    admitted("b", 1);

    advanceUntil(ofSeconds(10), () -> held() < 2);
    assertThat(admitted("a", 1)).isZero();
  }

  @Test
  void aNewProcessInATestKnowsNoTenant() throws Exception {
    start(prepare("per-scope.rate-limit.requests=2/h", NO_WAIT));
    admitted("a", 2);
    app.get(Engine.class).forget();

    assertThat(admitted("a", 9)).isEqualTo(2);
  }

  @Test
  void sharesWithNothingThatNamesATenantFailStartUp() {
    App app = apps.of(Tools.class).domain("service", "per-scope.rate-limit.requests=2/h");

    assertThatThrownBy(app::start).hasStackTraceContaining("Define an AgentScope bean");
  }
}
