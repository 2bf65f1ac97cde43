package dev.agentresilience.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.turn.Party;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HeadersTest extends QuotaFixture {

  private final Quota quota =
      new Quotas(time, () -> 0.5, meters, null).create("model", Settings.none().build());

  private void respond(String headers) {
    Map<String, String> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String header : headers.split(" & ", -1)) {
      String[] parts = header.split(": ", 2);
      byName.put(parts[0], parts[1]);
    }
    quota.observe(byName::get);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      2000   | anthropic-ratelimit-requests-limit: 30 & anthropic-ratelimit-requests-remaining: 0 & anthropic-ratelimit-requests-reset: 2026-11-05T12:01:00Z
      3000   | anthropic-ratelimit-input-tokens-limit: 6400 & anthropic-ratelimit-input-tokens-remaining: 400 & anthropic-ratelimit-input-tokens-reset: 2026-11-05T12:00:30Z
      100    | x-ratelimit-limit-requests: 600 & x-ratelimit-remaining-requests: 0 & x-ratelimit-reset-requests: 1m0s
      6000   | x-ratelimit-limit-tokens: 10000 & x-ratelimit-remaining-tokens: 0 & x-ratelimit-reset-tokens: 1m
      10000  | x-ratelimit-limit-requests: 600 & x-ratelimit-remaining-requests: 0 & x-ratelimit-reset-requests: 10
      40000  | X-RateLimit-Remaining: 0 & X-RateLimit-Reset: 1793880040
      30000  | X-RateLimit-Remaining: 0 & X-RateLimit-Reset: 1793880040 & Date: Thu, 05 Nov 2026 12:00:10 GMT
      300000 | X-RateLimit-Remaining: 0 & X-RateLimit-Reset: 1793883600
      30000  | RateLimit: "day";r=9;t=4000, "a,b;r=5";r=0;t=30
      30000  | RateLimit: limit=100, remaining=0, reset=30
      0      | RateLimit: limit=100, remaining=5, reset=30
      0      | RateLimit: "a";r=0, "b";t=30
      1200   | x-ratelimit-limit-req-minute: 50 & x-ratelimit-remaining-req-minute: 0
      600    | x-ratelimit-limit-tokens-minute: 50000 & x-ratelimit-remaining-tokens-minute: 500
      0      | x-ratelimit-limit-req-minute: 0 & x-ratelimit-remaining-req-minute: 0
      7000   | RateLimit-Remaining: 0 & RateLimit-Reset: 7
      0      | x-ratelimit-limit-tokens: -1 & x-ratelimit-remaining-tokens: -1 & x-ratelimit-reset-tokens: 9
      0      | x-ratelimit-remaining: 0
      0      | x-ratelimit-remaining: 0 & x-ratelimit-reset: soon
      0      | RateLimit: "a";r=99999999999999999999;t=30, "b";r=0
      """)
  void aCallOfAThousandTokensWaitsAsTheHeadersSay(long millis, String headers) {
    respond(headers);
    CompletableFuture<Long> call = queue(quota, 1_000);
    pass(400_000);
    assertThat(call).isCompletedWithValue(millis);
  }

  @Test
  void whatRemainsGoesAtOnceAndNoMore() {
    respond("RateLimit: \"default\";r=3;t=30");
    assertThat(quota.isOpen()).isFalse();
    assertThat(drain(quota)).isEqualTo(3);
    assertThat(rejection(quota.acquire(Party.DEFAULT, 0, -1, 0)))
        .hasMessageContainingAll("'model'", "headers");
    pass(30_000);
    assertThat(quota.isOpen()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "search, search, 40000",
    "core, search, 0",
    "graphql, search, 0",
    "search, core, 40000"
  })
  void oneOfGitHubsSmallBucketsHoldsUpOnlyADomainThatUsesNoOther(
      String first, String spent, long millis) {
    String headers = "X-RateLimit-Resource: %s & X-RateLimit-Remaining: %d & X-RateLimit-Reset: 40";
    respond(headers.formatted(first, 20));
    respond(headers.formatted(spent, 0));
    CompletableFuture<Long> call = queue(quota, 0);
    pass(60_000);
    assertThat(call).isCompletedWithValue(millis);
  }

  @Test
  void aRefillingLimitIsFollowedEvenly() {
    respond(
        "x-ratelimit-limit-requests: 60 & x-ratelimit-remaining-requests: 0 & x-ratelimit-reset-requests: 1m");
    List<CompletableFuture<Long>> calls = queueMany(quota, 3);
    pass(4_000);
    assertThat(times(calls)).containsExactly(1_000L, 2_000L, 3_000L);
  }

  @Test
  void attemptsStillInFlightAreTakenOffWhatAResponseLeaves() {
    respond("RateLimit: \"default\";r=10;t=30");
    admit(quota, 6);
    respond("RateLimit: \"default\";r=9;t=30");
    assertThat(drain(quota)).isEqualTo(4);
  }

  @Test
  void aLaterResponseWithRoomWakesTheWaiters() {
    respond("RateLimit: \"default\";r=0;t=30");
    CompletableFuture<Long> call = queue(quota, 0);
    respond("RateLimit: \"default\";r=5;t=30");
    assertThat(call).isCompleted();
  }

  @Property(tries = 300, seed = "1")
  void noHeaderTextThrowsOrPausesBeyondTheCap(
      @ForAll
          @StringLength(max = 40)
          @Chars({'0', '9', 'r', 't', '=', ';', ',', '"', '\\', '-', '.', 's', ' '})
          String text) {
    quota.observe(name -> name.contains("remaining") ? "0" : text);
    CompletableFuture<Long> call = queue(quota, 1);
    pass(300_000);
    assertThat(call).isCompleted();
  }
}
