package dev.agentresilience.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.quota.Quota.Grant;
import dev.agentresilience.quota.QuotaStatus.LimitUse;
import dev.agentresilience.turn.Party;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What holds for the local quota and the one on Redis alike. */
abstract class QuotaContract extends QuotaFixture {

  abstract Quotas process();

  Quota quota(Settings settings) {
    return process().create("search", settings.build());
  }

  @Test
  void aCallThatFitsTheLastPeriodIsAdmittedAtOnce() {
    Quota quota = quota(Settings.requests("5/s"));
    admit(quota, 3);
    pass(600);
    assertThat(drain(quota)).isEqualTo(2);
    pass(399);
    assertThat(drain(quota)).isZero();
    pass(1);
    assertThat(drain(quota)).isEqualTo(3);
    assertThat(quota.isOpen()).isFalse();
  }

  CompletableFuture<Long> queueAs(Party party, Quota quota) {
    return quota.acquire(party, 0, -1, FOREVER).thenApply(grant -> millis());
  }

  /** A backlog at 20 a second, and a quiet tenant that calls at every phase of the period. */
  void assertQuietTenantWaitsOneInterval(Party busy, Quota busyProcess, Quota quietProcess) {
    List<CompletableFuture<Long>> backlog =
        Stream.generate(() -> queueAs(busy, busyProcess)).limit(200).toList();
    for (int call = 0; call < 28; call++) {
      long asked = millis();
      CompletableFuture<Long> quiet = queueAs(Party.of("quiet", false), quietProcess);
      pass(250);
      assertThat(quiet.getNow(Long.MAX_VALUE) - asked).isLessThanOrEqualTo(80);
    }
    assertThat(backlog).filteredOn(CompletableFuture::isDone).hasSizeBetween(133 - 28, 141 - 28);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBacklogDelaysAnotherTenantByOneTurnFromItsStart(boolean ofTasks) {
    Quota quota = quota(Settings.requests("20/s"));
    assertQuietTenantWaitsOneInterval(Party.of(ofTasks ? null : "busy", ofTasks), quota, quota);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 7, 30, 59, 61})
  void aBatchLeavesRoomInEveryMomentOfAMinute(int secondsAfterAnEarlierOne) {
    Quota quota = quota(Settings.requests("100/m"));
    Party busy = Party.of("busy", false);
    Stream.generate(() -> queueAs(busy, quota))
        .limit(30)
        .forEach(call -> assertThat(call).isDone());
    pass(secondsAfterAnEarlierOne * 1_000L);
    long began = millis();
    List<CompletableFuture<Long>> batch =
        Stream.generate(() -> queueAs(busy, quota)).limit(300).toList();
    for (int call = 0; call < 60; call++) {
      long asked = millis();
      CompletableFuture<Long> quiet = queueAs(Party.of("quiet", false), quota);
      pass(2_000);
      assertThat(quiet.getNow(Long.MAX_VALUE) - asked).isLessThanOrEqualTo(1_200);
    }
    long earlier = began < 60_000 ? 30 : 0;
    assertThat(earlier + batch.stream().filter(CompletableFuture::isDone).count() + 60)
        .isGreaterThanOrEqualTo(190);
  }

  @Test
  void aLargeRequestHoldsUpNoSmallOneWhileThereIsRoom() {
    Quota quota = quota(Settings.tokens("60000/m"));
    assertThat(quota.acquire(Party.of("busy", false), 50_000, 0, FOREVER)).isDone();
    CompletableFuture<Grant> small = quota.acquire(Party.of("quiet", false), 100, 0, FOREVER);
    pass(160);
    assertThat(small).isCompleted();
  }

  @ParameterizedTest
  @CsvSource({"30/m, , 60", "30/h, busy, 600", "30/m, busy, 0"})
  void aWholePeriodGoesAtOnceWithNoTenantOrALongPeriodOrNoWait(
      String rate, String tenant, int maxWait) {
    Quota quota = quota(Settings.requests(rate).maxWait(Duration.ofSeconds(maxWait)));
    for (int call = 0; call < 30; call++) {
      assertThat(queueAs(Party.of(tenant, false), quota)).isCompleted();
    }
  }

  @Test
  void tokensThatComeBackAreUsedWhileTenantsQueue() {
    Quota quota = quota(Settings.tokens("1000/s"));
    List<Long> sent = new ArrayList<>();
    for (int call = 0; call < 1_000; call++) {
      quota
          .acquire(Party.of("busy", false), 100, 0, FOREVER)
          .thenAccept(
              grant -> {
                sent.add(millis());
                time.schedule(20_000_000, () -> grant.adjust(20, 0));
              });
    }
    pass(8_000);
    // The last reservation must fit too, so 46 calls a second are the most.
    assertThat(sent.stream().filter(at -> at >= 3_000)).hasSizeBetween(5 * 40, 5 * 46);
  }

  @Test
  void aRejectionNamesTheDomainTheLimitAndTheWait() {
    Quota quota = quota(Settings.requests("100/s", "2/m").maxWait(Duration.ofSeconds(10)));
    admit(quota, 2);
    pass(15_000);
    CallRejectedException rejected = rejection(quota.acquire(Party.DEFAULT, 0, -1, FOREVER));
    assertThat(rejected).hasMessageContainingAll("'search'", "rate-limit.requests 2/m");
    assertThat(rejected.reason()).isEqualTo(RejectionReason.QUOTA);
    assertThat(rejected.retryAfter()).contains(Duration.ofSeconds(45));
  }

  @Test
  void aCallThatOneLimitRefusesTakesNothingFromTheOthers() {
    Quota quota = quota(Settings.tokens("100/m").andRequests("10/m"));
    admitted(quota, 90);
    rejection(quota.acquire(Party.DEFAULT, 20, -1, 0));
    pass(100);
    assertThat(quota.status().limits())
        .containsExactly(
            new LimitUse("requests", 10, Duration.ofMinutes(1), 1),
            new LimitUse("tokens", 100, Duration.ofMinutes(1), 90));
  }

  @Test
  void waitersGoInOrderJustAfterTheirPlacesLapse() {
    Quota quota = quota(Settings.requests("2/s"));
    List<CompletableFuture<Long>> calls = queueMany(quota, 5);
    pass(3_000);
    assertThat(times(calls)).containsExactly(0L, 0L, 1_125L, 1_125L, 2_140L);
  }

  @Test
  void theMarginForTransitMakesNoCallMissItsDeadline() {
    Quota quota = quota(Settings.requests("1/s").maxWait(Duration.ofMillis(1_010)));
    List<CompletableFuture<Long>> calls = queueMany(quota, 2);
    pass(2_000);
    assertThat(times(calls)).containsExactly(0L, 1_010L);
  }

  @Test
  void aWaiterTooFarBackIsRefusedAtOnce() {
    Quota quota = quota(Settings.requests("2/s").maxWait(Duration.ofMillis(2_500)));
    List<CompletableFuture<Long>> calls = queueMany(quota, 6);
    assertThat(rejection(quota.acquire(Party.DEFAULT, 0, -1, FOREVER)).retryAfter().orElseThrow())
        .isBetween(Duration.ofSeconds(3), Duration.ofMillis(3_125));
    pass(2_500);
    assertThat(calls).allSatisfy(call -> assertThat(call).isCompleted());
  }

  @Test
  void smallRequestsDoNotPassALargeOneButGoWhenItIsCancelled() {
    Quota quota = quota(Settings.tokens("100/m"));
    admitted(quota, 50);
    CompletableFuture<Grant> large = quota.acquire(Party.DEFAULT, 90, -1, FOREVER);
    CompletableFuture<Long> small = queue(quota, 10);
    pass(1_000);
    assertThat(small).isNotDone();
    large.cancel(false);
    assertThat(small).isCompletedWithValue(1_000L);
    assertThat(quota.status().queued()).isZero();
    assertThat(used(quota)).isEqualTo(60);
  }

  @Test
  void aRequestThatCanNeverFitIsRefusedWithNoWait() {
    Quota quota = quota(Settings.none().input("1000/m"));
    CallRejectedException rejected = rejection(quota.acquire(Party.DEFAULT, 1_001, -1, FOREVER));
    assertThat(rejected)
        .hasMessageContainingAll("never fit", "rate-limit.input-tokens 1000/m", "'search'");
    assertThat(rejected.retryAfter()).isEmpty();
    rejection(quota.acquire(Party.DEFAULT, Long.MAX_VALUE, -1, FOREVER));
    admitted(quota, 1_000);
  }

  @Test
  void anOutputReserveAboveTheLimitShrinksToFit() {
    Quota quota = quota(Settings.tokens("1000/m").outputReserve(1_024));
    admitted(quota, 300);
    assertThat(used(quota)).isEqualTo(1_000);
  }

  @Test
  void settlingReleasingAndRefundingCorrectEachDimension() {
    Quota quota =
        quota(
            Settings.tokens("9000/m")
                .input("9000/m")
                .output("9000/m")
                .andRequests("9/m")
                .outputReserve(500));
    List<Grant> grants = Stream.generate(() -> admitted(quota, 100)).limit(4).toList();
    pass(5_000);
    grants.get(0).adjust(130, 20);
    grants.get(1).releaseTokens();
    grants.get(2).refund();
    grants.get(2).refund();
    assertThat(quota.status().limits())
        .extracting(LimitUse::used)
        .containsExactly(3L, 230L, 520L, 750L);
  }

  @Test
  void tokensGivenBackWakeAWaiter() {
    Quota quota = quota(Settings.tokens("100/m"));
    Grant first = admitted(quota, 80);
    CompletableFuture<Long> second = queue(quota, 80);
    pass(700);
    first.adjust(10, 10);
    assertThat(second).isCompletedWithValue(700L);
  }

  @Test
  void aLateRefundDoesNotFreeWhatOthersTookSince() {
    Quota quota = quota(Settings.requests("1/s"));
    Grant old = admitted(quota, 0);
    pass(1_000);
    admitted(quota, 0);
    old.refund();
    assertThat(drain(quota)).isZero();
  }

  @ParameterizedTest
  @CsvSource({"150, 1", "350, 3", "9223372036854775807, 10"})
  void anOverrunIsDebtThatIsPaidAtTheRate(long usedTokens, int minutes) {
    Quota quota = quota(Settings.tokens("100/m"));
    Grant grant = admitted(quota, 50);
    pass(61_000);
    grant.adjust(usedTokens, 0);
    assertThat(rejection(quota.acquire(Party.DEFAULT, 1, -1, 0)).retryAfter())
        .contains(Duration.ofMinutes(minutes));
    pass(minutes * 60_000L);
    admitted(quota, 100);
  }

  @Test
  void aServersWaitPausesTheDomainAndCallersResumeSpreadOut() {
    Quota quota = quota(Settings.requests("1000/s"));
    quota.reportServerWait(Duration.ofSeconds(4), true);
    CallRejectedException rejected = rejection(quota.acquire(Party.DEFAULT, 0, -1, 1_000_000_000));
    assertThat(rejected.reason()).isEqualTo(RejectionReason.COOLDOWN);
    assertThat(rejected.retryAfter()).contains(Duration.ofSeconds(4));
    assertThat(rejected).hasMessageContaining("'search'");
    List<CompletableFuture<Long>> calls = queueMany(quota, 10);
    pass(5_000);
    assertThat(times(calls))
        .containsExactly(4050L, 4150L, 4250L, 4350L, 4450L, 4550L, 4650L, 4750L, 4850L, 4950L);
  }

  @Test
  void throttledCallersThatComeBackTogetherAreSpreadOutToo() {
    Quota quota = quota(Settings.none());
    for (int i = 0; i < 4; i++) {
      quota.reportServerWait(Duration.ofSeconds(4), true);
    }
    pass(4_000);
    List<CompletableFuture<Long>> calls = queueMany(quota, 4);
    pass(1_000);
    assertThat(times(calls)).containsExactly(4125L, 4375L, 4625L, 4875L);
  }

  @Test
  void theStaggerRejectsNobodyWhoCouldWaitForThePause() {
    Quota quota = quota(Settings.none().maxWait(Duration.ofMillis(4_200)));
    quota.reportServerWait(Duration.ofSeconds(4), false);
    List<CompletableFuture<Long>> calls = queueMany(quota, 10);
    pass(4_200);
    assertThat(times(calls)).allSatisfy(at -> assertThat(at).isBetween(4_000L, 4_200L));
  }

  @Test
  void oneThrottleAloneDelaysNothingBeyondItsWait() {
    Quota quota = quota(Settings.requests("100/s"));
    admit(quota, 20);
    quota.reportServerWait(Duration.ofSeconds(2), true);
    CompletableFuture<Long> retry = queue(quota, 0);
    pass(2_000);
    assertThat(retry).isCompletedWithValue(2_000L);
    assertThat(drain(quota)).isEqualTo(99);
    assertThat(quota.status().pace()).isNull();
  }

  @Test
  void aCooldownIsCappedAndNeverShortened() {
    Quota quota = quota(Settings.requests("10/s").maxCooldown(Duration.ofSeconds(30)));
    quota.reportServerWait(Duration.ofSeconds(Long.MAX_VALUE), true);
    quota.reportServerWait(Duration.ofSeconds(1), true);
    assertThat(quota.status().cooldown()).isEqualTo(Duration.ofSeconds(30));
  }

  @Test
  void aMaxCooldownOfZeroIgnoresThrottlesAndHeaders() {
    Quota quota = quota(Settings.requests("100/s").maxCooldown(Duration.ZERO));
    admit(quota, 30);
    for (int i = 0; i < 10; i++) {
      quota.reportServerWait(Duration.ofSeconds(5), true);
    }
    quota.observe(Map.of("ratelimit", "\"a\";r=0;t=9")::get);
    assertThat(drain(quota)).isEqualTo(70);
  }

  @Test
  void throttlesSetAPaceThatIsLiftedWithinAMinute() {
    Quota quota = quota(Settings.requests("100/s"));
    admit(quota, 100);
    for (int i = 0; i < 30; i++) {
      quota.reportServerWait(null, true);
    }
    assertThat(quota.status().pace()).isBetween(67.0, 70.0);
    pass(2_000);
    List<CompletableFuture<Long>> calls = queueMany(quota, 100);
    assertThat(rejection(quota.acquire(Party.DEFAULT, 0, -1, 0))).hasMessageContaining("pace");
    pass(999);
    assertThat(calls.stream().filter(CompletableFuture::isDone).count()).isBetween(67L, 70L);
    pass(58_000);
    assertThat(quota.status().pace()).isNull();
    assertThat(drain(quota)).isEqualTo(100);
  }

  @Test
  void aDomainWithNoRateIsOpenUnlessTheServerPushedBackLately() {
    Quota quota = quota(Settings.none());
    assertThat(quota.isOpen()).isTrue();
    quota.reportServerWait(Duration.ofSeconds(1), true);
    assertThat(quota.isOpen()).isFalse();
    pass(61_000);
    assertThat(quota.isOpen()).isTrue();
  }

  @Test
  void metersShowUseQueueAndWait() {
    Quota quota = quota(Settings.requests("2/10s"));
    queueMany(quota, 3);
    rejection(quota.acquire(Party.DEFAULT, 0, -1, 0));
    Tags limit = Tags.of("domain", "search", "dimension", "requests", "period", "10s");
    assertThat(meters.get("agent.quota.used").tags(limit).gauge().value()).isEqualTo(2);
    assertThat(meters.get("agent.quota.limit").tags(limit).gauge().value()).isEqualTo(2);
    assertThat(meters.get("agent.quota.queued").gauge().value()).isEqualTo(1);
    pass(30_000);
    Timer waits = meters.get("agent.quota.wait").tag("result", "admitted").timer();
    assertThat(waits.count()).isEqualTo(3);
    assertThat(waits.totalTime(TimeUnit.SECONDS)).isEqualTo(10.25);
    assertThat(meters.get("agent.quota.wait").tag("result", "rejected").timer().count())
        .isEqualTo(1);
    assertThat(meters.get("agent.quota.used").gauge().value()).isZero();
    quota.reportServerWait(Duration.ofSeconds(3), true);
    assertThat(meters.get("agent.quota.cooldown").gauge().value()).isEqualTo(3);
    assertThat(meters.get("agent.quota.throttles").counter().count()).isEqualTo(1);
    assertThat(meters.get("agent.quota.pace").gauge().value()).isNaN();
  }

  @Test
  void closingRejectsWaitersAndLeavesNoTimer() {
    Quotas quotas = process();
    Quota quota = quotas.create("search", Settings.requests("1/d").build());
    admit(quota, 1);
    CompletableFuture<Grant> waiting = quota.acquire(Party.DEFAULT, 0, -1, FOREVER);
    quotas.close();
    assertThat(rejection(waiting).reason()).isEqualTo(RejectionReason.SHUTTING_DOWN);
    assertThat(rejection(quota.acquire(Party.DEFAULT, 0, -1, FOREVER)).reason())
        .isEqualTo(RejectionReason.SHUTTING_DOWN);
    assertThat(time.pendingTimers()).isZero();
  }
}
