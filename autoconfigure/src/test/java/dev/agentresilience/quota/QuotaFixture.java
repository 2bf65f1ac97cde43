package dev.agentresilience.quota;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.quota.Quota.Grant;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.turn.Party;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** What the tests of quotas in simulated time have in common. */
abstract class QuotaFixture {

  static final long FOREVER = Long.MAX_VALUE;

  final ManualTime time = new ManualTime();
  final SimpleMeterRegistry meters = new SimpleMeterRegistry();

  void pass(long millis) {
    time.advance(Duration.ofMillis(millis));
  }

  long millis() {
    return time.nanos() / 1_000_000;
  }

  static Grant admitted(Quota quota, long tokens) {
    CompletableFuture<Grant> call = quota.acquire(Party.DEFAULT, tokens, -1, 0);
    assertThat(call).isCompleted();
    return call.join();
  }

  static void admit(Quota quota, int calls) {
    for (int i = 0; i < calls; i++) {
      admitted(quota, 0);
    }
  }

  /** Takes requests until one is refused, and counts them. */
  static int drain(Quota quota) {
    int taken = 0;
    while (taken < 10_000 && !quota.acquire(Party.DEFAULT, 0, -1, 0).isCompletedExceptionally()) {
      taken++;
    }
    return taken;
  }

  static CallRejectedException rejection(CompletableFuture<?> call) {
    assertThat(call).isCompletedExceptionally();
    return (CallRejectedException) catchThrowable(call::join).getCause();
  }

  /** Queues, and gives the millisecond of admission. */
  CompletableFuture<Long> queue(Quota quota, long tokens) {
    return quota.acquire(Party.DEFAULT, tokens, -1, FOREVER).thenApply(grant -> millis());
  }

  List<CompletableFuture<Long>> queueMany(Quota quota, int calls) {
    return Stream.generate(() -> queue(quota, 0)).limit(calls).toList();
  }

  static List<Long> times(List<CompletableFuture<Long>> calls) {
    return calls.stream().map(call -> call.getNow(-1L)).toList();
  }

  long used(Quota quota) {
    pass(100); // A reading is kept that long.
    return quota.status().limits().get(0).used();
  }
}
