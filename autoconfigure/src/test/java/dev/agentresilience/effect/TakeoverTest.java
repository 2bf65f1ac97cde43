package dev.agentresilience.effect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.value.ValueCodec;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The edges in time of taking over from an owner that has stopped. */
class TakeoverTest {
  private static final Duration LEASE = Duration.ofSeconds(10);
  private static final Duration SETTLE = Duration.ofSeconds(5);
  private static final Duration MARGIN = Duration.ofMillis(10);
  private static final EffectSpec TOOL = ClaimPropertyTest.toolWith(LEASE, SETTLE);

  private final ManualTime time = new ManualTime();
  private final RecordStore store = new MemoryRecordStore(time);

  /** A process whose timers never fire, so that it renews no lease. */
  private final Timekeeper frozen =
      new Timekeeper() {
        @Override
        public long nanos() {
          return time.nanos();
        }

        @Override
        public Instant now() {
          return time.now();
        }

        @Override
        public Future<?> schedule(long delayNanos, Runnable task) {
          return new CompletableFuture<>();
        }
      };

  private EffectClaim claimOn(Timekeeper clock) {
    return new Effects(
            store, new ResultCodec(new ValueCodec(List.of())), clock, null, Duration.ZERO)
        .claim(TOOL, new EffectKey(null, "charge", null, "o-1"), "arguments");
  }

  private static boolean believesNotApplied(EffectClaim claim) {
    claim.clearDeadline().join();
    claim.foundNotApplied(claim.storeTime()).join();
    return !claim.isAmbiguous();
  }

  @ParameterizedTest
  @CsvSource({"PT1S, PT15S", "PT60S, PT65S"})
  void notAppliedIsBelievedOnlySettleAfterBothLeaseAndDeadline(
      Duration attempt, Duration believedFrom) {
    claimOn(frozen).acquire(attempt.toNanos()).join();
    time.advance(believedFrom.minus(MARGIN));
    EffectClaim next = claimOn(time);
    assertThat(next.acquire(1).join()).isEqualTo(ClaimStatus.OWNED);
    assertThat(believesNotApplied(next)).isFalse();

    time.advance(MARGIN.multipliedBy(2));
    assertThat(believesNotApplied(next)).isTrue();
  }

  @Test
  void aDisplacedOwnerStartsNothingMoreButItsSuccessIsStored() {
    EffectClaim stale = claimOn(frozen);
    stale.acquire(Duration.ofMinutes(1).toNanos()).join();
    time.advance(LEASE.minus(MARGIN));
    assertThat(claimOn(time).acquire(1).join()).isEqualTo(ClaimStatus.BUSY);
    time.advance(MARGIN.multipliedBy(2));
    EffectClaim next = claimOn(time);
    assertThat(next.acquire(1).join()).isEqualTo(ClaimStatus.OWNED);

    assertThat(stale.storedDeadlineCovers(1)).isFalse();
    assertThat(stale.storeDeadline(1, false).join()).isEqualTo(ClaimStatus.BUSY);

    stale.applied("late").join();
    assertThat(next.clearDeadline().join()).isEqualTo(ClaimStatus.APPLIED);
    assertThat(next.storedResult()).isEqualTo("late");
  }
}
