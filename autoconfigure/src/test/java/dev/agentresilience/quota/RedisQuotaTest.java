package dev.agentresilience.quota;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.RejectionReason;
import dev.agentresilience.quota.Quota.Grant;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.turn.Party;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.io.ClassPathResource;
import redis.clients.jedis.Jedis;

class RedisQuotaTest extends QuotaContract {

  private static RedisServer server;
  private static Jedis jedis;

  private final ClockedRedis redis = new ClockedRedis(jedis, time);
  private final List<Quotas> processes = new ArrayList<>();

  @BeforeAll
  static void startRedis() {
    server = RedisServer.start();
    jedis = new Jedis(RedisServer.HOST, server.port(), 30_000);
  }

  @AfterAll
  static void stopRedis() {
    if (server != null) {
      jedis.close();
      server.close();
    }
  }

  @Override
  Quotas process() {
    Quotas quotas = new Quotas(time, () -> 0.5, meters, redis);
    processes.add(quotas);
    return quotas;
  }

  /** An error in a script would otherwise hide behind the local fallback. */
  @AfterEach
  void noScriptFailed() {
    assertThat(redis.errors).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBacklogDelaysATenantOfAnotherProcessByOneInterval(boolean ofTasks) {
    Settings settings = Settings.requests("20/s");
    assertQuietTenantWaitsOneInterval(
        Party.of(ofTasks ? null : "busy", ofTasks), quota(settings), quota(settings));
  }

  @ParameterizedTest
  @CsvSource({"false, 45, 52", "true, 8, 12"})
  void backlogsOfTwoProcessesTakeTurns(boolean ofTasks, int least, int most) {
    Quota first = quota(Settings.requests("20/s"));
    Quota second = quota(Settings.requests("20/s"));
    List<CompletableFuture<Long>> early =
        Stream.generate(() -> queueAs(Party.of("early", false), first)).limit(200).toList();
    pass(2_000);
    List<CompletableFuture<Long>> late =
        Stream.generate(() -> queueAs(Party.of("late", ofTasks), second)).limit(200).toList();
    pass(5_000);

    long ofLate = late.stream().filter(CompletableFuture::isDone).count();
    assertThat(ofLate).isBetween((long) least, (long) most);
    assertThat(ofLate + times(early).stream().filter(at -> at >= 2_000).count())
        .isBetween(95L, 100L);
  }

  private String domainKey() {
    return redis.keyPrefix() + ":quota:v1:{search}";
  }

  /**
   * The fixture is Redis's DUMP of the key after 400 tokens at 0 s, and 300 and 5 calls at 20 s.
   */
  @Test
  void aKeyOfVersion1KeepsItsUse() throws IOException {
    String dump = new ClassPathResource("formats/quota-v1.hex").getContentAsString(US_ASCII);
    jedis.restore(domainKey(), 0, HexFormat.of().parseHex(dump));
    pass(30_000);

    Quota quota = quota(Settings.tokens("1000/m").andRequests("10/m"));
    rejection(quota.acquire(Party.DEFAULT, 301, -1, 0));
    assertThat(drain(quota)).isEqualTo(4);
    pass(31_000);
    rejection(quota.acquire(Party.DEFAULT, 701, -1, 0));
    admitted(quota, 700);
  }

  @Test
  void pastUseCountsWhenTheLimitChanges() {
    admit(quota(Settings.requests("10/m")), 8);
    assertThat(drain(quota(Settings.requests("5/m")))).isZero();
    assertThat(drain(quota(Settings.requests("12/m")))).isEqualTo(4);
  }

  @Test
  void allLimitsTakeOneScriptAndWaitersShareTheNext() {
    Quota quota = quota(Settings.tokens("9000/m", "90000/d").andRequests("90/s", "900/h"));
    redis.roundTrip = Duration.ofMillis(1);
    int before = redis.scriptsRun;
    List<CompletableFuture<Long>> calls = queueMany(quota, 50);
    pass(2);
    assertThat(times(calls)).containsOnly(1L, 2L);
    assertThat(redis.scriptsRun - before).isEqualTo(2);
  }

  @Test
  void aCallCancelledDuringItsRoundTripIsRefunded() {
    Quota quota = quota(Settings.requests("1/m"));
    redis.roundTrip = Duration.ofMillis(1);
    quota.acquire(Party.DEFAULT, 0, -1, FOREVER).cancel(false);
    pass(10);
    redis.roundTrip = Duration.ZERO;
    assertThat(drain(quota)).isEqualTo(1);
  }

  @Test
  void aScriptDeliveredTwiceTakesAndReturnsOnce() {
    redis.deliversTwice = true;
    Quota quota = quota(Settings.requests("5/m"));
    admit(quota, 2);
    admitted(quota, 0).refund();
    Runnable refundAgain = redis.deliverLastAgain;
    admit(quota, 1);
    refundAgain.run();
    assertThat(drain(quota)).isEqualTo(2);
  }

  @Test
  void aLargeRequestIsNotStarvedByAnotherProcesssSmallOnes() {
    Quota busy = quota(Settings.tokens("100/s"));
    Quota other = quota(Settings.tokens("100/s"));
    CompletableFuture<Long> large = null;
    for (int tick = 0; tick < 300; tick++) {
      busy.acquire(Party.DEFAULT, 1, -1, 0);
      large = tick == 100 ? queue(other, 90) : large;
      pass(10);
    }
    assertThat(large.getNow(-1L)).isBetween(1_000L, 2_200L);
  }

  @Test
  void waitersOfTwoProcessesGoInOrder() {
    List<Quota> both = List.of(quota(Settings.requests("1/s")), quota(Settings.requests("1/s")));
    List<CompletableFuture<Long>> calls = new ArrayList<>();
    for (int process : new int[] {0, 0, 0, 1, 0, 1, 1, 0}) {
      calls.add(queue(both.get(process), 0));
      pass(10);
    }
    pass(7_500);
    assertThat(times(calls)).doesNotContain(-1L).isSorted();
  }

  @Test
  void aRefusedOrCancelledCallKeepsNoPlaceInLine() {
    Quota first = quota(Settings.tokens("100/m"));
    Quota second = quota(Settings.tokens("100/m"));
    admitted(first, 50);
    rejection(first.acquire(Party.DEFAULT, 90, -1, 0));
    pass(1);
    admitted(second, 10);
    CompletableFuture<Grant> large = first.acquire(Party.DEFAULT, 90, -1, FOREVER);
    pass(1);
    rejection(second.acquire(Party.DEFAULT, 10, -1, 0));
    large.cancel(false);
    admitted(second, 10);
  }

  @Test
  void thePlaceOfAProcessThatVanishedLapses() {
    ClockedRedis link = redis.anotherLink();
    Quota vanishing =
        new Quotas(time, () -> 0.5, meters, link)
            .create("search", Settings.tokens("100/m").build());
    Quota other = quota(Settings.tokens("100/m"));
    admitted(vanishing, 50);
    queue(vanishing, 90);
    link.down = true;
    pass(1);
    CompletableFuture<Long> small = queue(other, 10);
    pass(2_000);
    assertThat(small.getNow(-1L)).isBetween(1_000L, 1_600L);
  }

  @Test
  void tokensThatAnotherProcessGivesBackAreNoticed() {
    Grant grant = admitted(quota(Settings.tokens("100/h")), 80);
    CompletableFuture<Long> waiting = queue(quota(Settings.tokens("100/h")), 80);
    grant.releaseTokens();
    pass(250);
    assertThat(waiting).isCompleted();
  }

  @Test
  void aDomainWithARateMeetsAnothersCooldownAtItsNextCall() {
    Quota first = quota(Settings.requests("10/s"));
    Quota second = quota(Settings.requests("10/s"));
    Quota deaf = quota(Settings.requests("10/s").maxCooldown(Duration.ZERO));
    first.reportServerWait(Duration.ofSeconds(3), true);
    assertThat(rejection(second.acquire(Party.DEFAULT, 0, -1, 0)).reason())
        .isEqualTo(RejectionReason.COOLDOWN);
    admit(deaf, 1);
  }

  @Test
  void hundredsOfDomainsWithNoRateLearnOfCooldownsFromOnePoll() {
    Quotas first = process();
    Quotas second = process();
    for (int i = 0; i < 300; i++) {
      first.create("d" + i, Settings.none().build());
      second.create("d" + i, Settings.none().build());
    }
    int before = redis.scriptsRun;
    first.create("d7", Settings.none().build()).reportServerWait(Duration.ofSeconds(5), false);
    pass(500);
    Quota paused = second.create("d7", Settings.none().build());
    assertThat(paused.isOpen()).isFalse();
    assertThat(paused.status().cooldown()).isEqualTo(Duration.ofMillis(4_500));
    assertThat(second.create("d8", Settings.none().build()).isOpen()).isTrue();
    assertThat(redis.scriptsRun - before).isEqualTo(3);
    pass(6_000);
    assertThat(paused.isOpen()).isTrue();
  }

  @Test
  void theFirstCallOfAnIdleProcessMeetsACooldownThatHasJustBegun() {
    Quota first = quota(Settings.none());
    Quota idle = quota(Settings.none());
    pass(121_000);
    first.reportServerWait(Duration.ofSeconds(1), false);

    assertThat(idle.isOpen()).isFalse();
    assertThat(rejection(idle.acquire(Party.DEFAULT, 0, -1, 0)).reason())
        .isEqualTo(RejectionReason.COOLDOWN);
    pass(2_000);
    assertThat(idle.isOpen()).isTrue();

    first.reportServerWait(Duration.ofSeconds(1), false);
    pass(400);
    assertThat(idle.isOpen()).as("it polls often again").isFalse();
  }

  @Test
  void aPaceThatOneProcessLearntBindsTheOthers() {
    Quota first = quota(Settings.requests("100/s"));
    Quota second = quota(Settings.requests("100/s"));
    admit(second, 50);
    admit(first, 50);
    for (int i = 0; i < 30; i++) {
      first.reportServerWait(null, true);
    }
    pass(100);
    assertThat(second.status().pace()).isBetween(67.0, 70.0);
  }

  @Test
  void withoutRedisEachProcessTakesItsShareAndRedisHearsOfItAfterwards() {
    Quota first = quota(Settings.requests("10/m"));
    Quota second = quota(Settings.requests("10/m"));
    pass(500);
    assertThat(processes.get(0).sharingLost()).isFalse();
    redis.down = true;
    assertThat(processes.get(0).sharingLost()).isTrue();
    pass(30_000);
    assertThat(drain(first)).isEqualTo(5);
    admit(second, 2);
    redis.down = false;
    pass(2_000);
    assertThat(processes.get(0).sharingLost()).isFalse();
    assertThat(used(first)).isEqualTo(5);
    assertThat(drain(second)).isEqualTo(3);
  }

  @Test
  void whatAllHadUsedStillCountsWhenRedisGoes() {
    Quota first = quota(Settings.requests("10/m"));
    Quota second = quota(Settings.requests("10/m"));
    pass(500);
    admit(first, 7);
    admit(second, 1);
    redis.down = true;
    assertThat(drain(first)).isZero();
    assertThat(drain(second)).isEqualTo(1);
  }

  @Test
  void aShareOfLessThanOneRequestStretchesThePeriod() {
    Quota quota = quota(Settings.requests("1/s"));
    quota(Settings.none());
    quota(Settings.none());
    quota(Settings.none());
    processes.get(3).close();
    pass(500);
    redis.down = true;
    List<CompletableFuture<Long>> calls = queueMany(quota, 3);
    pass(7_000);
    assertThat(times(calls)).containsExactly(500L, 3_500L, 6_500L);
  }

  @Test
  void aClockThatJumpsBackStallsNobody() {
    Quota quota = quota(Settings.requests("1/s"));
    admit(quota, 1);
    redis.clockError = Duration.ofHours(-1);
    CompletableFuture<Long> next = queue(quota, 0);
    pass(1_200);
    assertThat(next).isCompletedWithValue(1_125L);
  }

  @Test
  void everyKeyExpires() {
    Quota quota = process().create("}odd{name}", Settings.requests("5/d").build());
    admit(quota, 1);
    quota.reportServerWait(Duration.ofSeconds(50), true);
    assertThat(jedis.keys(redis.keyPrefix() + ":*"))
        .hasSize(3)
        .allSatisfy(key -> assertThat(jedis.ttl(key)).isPositive());
    Set<String> ofDomain = jedis.keys(redis.keyPrefix() + ":quota:v1:*");
    assertThat(ofDomain)
        .hasSize(1)
        .allSatisfy(key -> assertThat(jedis.ttl(key)).isBetween(86_400L, 86_500L));
  }

  @Test
  void whatProcessesThatAreGoneLeftBehindIsClearedAway() {
    List<Long> fields = new ArrayList<>();
    for (int restart = 0; restart < 5; restart++) {
      Quotas quotas = process();
      admit(quotas.create("search", Settings.requests("5/s").build()), 1);
      quotas.close();
      fields.add(jedis.hlen(domainKey()));
      pass(120_000);
    }
    assertThat(fields).containsOnly(4L);
  }

  @Test
  void theLogHoldsAThousandEntriesWhateverTheTraffic() {
    Quota quota = quota(Settings.tokens("10000000/m"));
    for (int call = 0; call < 3_000; call++) {
      admitted(quota, 4_000);
      pass(25);
    }
    assertThat(jedis.hlen(domainKey())).isBetween(1_000L, 1_020L);
    assertThat(jedis.memoryUsage(domainKey(), 0)).isLessThan(150_000);
    pass(61_000);
    admitted(quota, 10_000_000);
    assertThat(jedis.hlen(domainKey())).isEqualTo(4);
  }

  @Test
  void processesThatSpellADomainDifferentlyShareItsQuota() {
    Quota inYaml = process().create("claude-small", Settings.requests("1/m").build());
    Quota inVariable = process().create("CLAUDESMALL", Settings.requests("1/m").build());
    admit(inYaml, 1);
    assertThat(rejection(inVariable.acquire(Party.DEFAULT, 0, -1, 0)).reason())
        .isEqualTo(RejectionReason.QUOTA);
  }
}
