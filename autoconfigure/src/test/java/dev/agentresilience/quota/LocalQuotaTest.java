package dev.agentresilience.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.turn.Party;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LocalQuotaTest extends QuotaContract {

  @Override
  Quotas process() {
    return new Quotas(time, () -> 0.5, meters, null);
  }

  @Test
  void aCancelledWaiterLeavesNoTimer() {
    Quota quota = quota(Settings.requests("1/d"));
    admit(quota, 1);
    quota.acquire(Party.DEFAULT, 0, -1, FOREVER).cancel(false);
    assertThat(time.pendingTimers()).isZero();
  }

  @Test
  void racingThreadsTakeExactlyTheLimit() {
    Quota quota = quota(Settings.requests("5000/d"));
    assertThat(
            IntStream.range(0, 8_000)
                .parallel()
                .mapToObj(
                    call ->
                        quota
                            .acquire(Party.DEFAULT, 0, -1, 0)
                            .handle((grant, refused) -> grant != null))
                .filter(CompletableFuture::join)
                .count())
        .isEqualTo(5_000);
  }

  @Test
  void aLongLineOfCallersThatSettleAtOnceDoesNotOverflowTheStack() {
    Quota quota = quota(Settings.tokens("100/m"));
    Quota.Grant first = admitted(quota, 100);
    List<CompletableFuture<Void>> calls =
        Stream.generate(
                () ->
                    quota
                        .acquire(Party.DEFAULT, 100, -1, FOREVER)
                        .thenAccept(Quota.Grant::releaseTokens))
            .limit(20_000)
            .toList();
    first.releaseTokens();
    assertThat(
            calls.stream()
                .filter(call -> call.isDone() && !call.isCompletedExceptionally())
                .count())
        .isEqualTo(20_000);
  }

  @ParameterizedTest
  @CsvSource({"'', 0", "a, 1", "abcdefgh, 2", "日本語で, 2", "abcd😀😀, 2"})
  void textIsEstimatedByItsCharacters(String text, long tokens) {
    assertThat(TokenEstimate.of(text)).isEqualTo(tokens);
  }
}
