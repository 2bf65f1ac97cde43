package dev.agentresilience.store.backend;

import static dev.agentresilience.store.StoreUnavailableException.troubleOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.StoreUnavailableException.Trouble;
import dev.agentresilience.store.TestStores;
import dev.agentresilience.testing.ManualTime;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StoreBreakerTest {

  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  private final ManualTime time = new ManualTime();
  private final Semaphore probesAllowed = new Semaphore(1);
  private final AtomicInteger probesBegun = new AtomicInteger();
  private final List<StoreRequest<String>> sent = new ArrayList<>();
  private volatile IOException probeFailure;
  private final StoreBreaker breaker =
      new StoreBreaker(
          "The store",
          TIMEOUT,
          time,
          afterFailure -> {
            probesBegun.incrementAndGet();
            probesAllowed.acquire();
            if (probeFailure != null) {
              throw probeFailure;
            }
          });

  @BeforeEach
  void connect() {
    breaker.warmUp();
  }

  @AfterEach
  void close() {
    breaker.close();
    probesAllowed.release(1_000);
  }

  private CompletableFuture<String> call() {
    return breaker.call(
        request -> {
          assertThat(request.maySend()).isTrue();
          sent.add(request);
        });
  }

  private static void eventually(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(2)).until(condition);
  }

  @Test
  void anAnswerLeavesNoTimer() {
    CompletableFuture<String> call = call();
    sent.get(0).answer().complete("answer");

    assertThat(call).isCompletedWithValue("answer");
    assertThat(time.pendingTimers()).isZero();
  }

  @Test
  void oneSlowReplyMarksItDownForOneProbeOnly() {
    CompletableFuture<String> slow = call();
    time.advance(TIMEOUT);
    assertThat(TestStores.outageOf(slow).sent()).isTrue();
    assertThat(TestStores.outageOf(call()).sent()).isFalse();
    assertThat(sent).hasSize(1);

    probesAllowed.release();

    eventually(breaker::isUp);
  }

  @Test
  void aSlowReplyDoesNotMarkItDownWhereALaterProbeWasAnswered() {
    CompletableFuture<String> slow = call();
    probesAllowed.release();
    breaker.warmUp();

    time.advance(TIMEOUT);

    assertThat(slow).isCompletedExceptionally();
    assertThat(breaker.isUp()).isTrue();
  }

  @Test
  void anErrorMarksItDownOnlyIfTheProbeFailsToo() {
    probeFailure = new IOException("refused");
    call();
    sent.get(0).answer().completeExceptionally(new IOException("reset"));
    assertThat(breaker.isUp()).isTrue();

    probesAllowed.release();

    eventually(() -> !breaker.isUp());
    assertThat(breaker.problem()).isEqualTo("The store is unavailable: refused");
  }

  @Test
  void aWatchedStoreThatHangsIsDownAndHoldsOneProbe() {
    probesAllowed.release();
    breaker.watch();
    time.advance(Duration.ofSeconds(1));
    eventually(() -> probesBegun.get() == 3);

    time.advance(Duration.ofHours(1));
    assertThat(breaker.isUp()).isFalse();
    assertThat(probesBegun).hasValue(3);

    probesAllowed.release();
    eventually(() -> probesBegun.get() == 4);
    assertThat(breaker.isUp()).as("a late answer proves too little").isFalse();
    probesAllowed.release();
    eventually(breaker::isUp);
  }

  private CompletableFuture<String> newEffect() {
    return breaker.call(
        request -> {
          request.maySend();
          sent.add(request);
        },
        true);
  }

  private void fillTheDriver() {
    IntStream.range(0, RequestQueue.MOST_STARTED).forEach(n -> call());
  }

  @Test
  void waitingRequestsAreBounded() {
    fillTheDriver();
    IntStream.range(0, RequestQueue.MOST_WAITING).forEach(n -> newEffect());

    assertThat(troubleOf(TestStores.outageOf(newEffect()))).isEqualTo(Trouble.OVERLOADED);
    assertThat(call()).isNotDone();
    assertThat(sent).hasSize(RequestQueue.MOST_STARTED);
  }

  @Test
  void behindAStoreThatAnswersNewEffectsAreRefusedAndOthersGoFirst() {
    fillTheDriver();
    CompletableFuture<String> effect = newEffect();
    List<CompletableFuture<String>> others =
        IntStream.range(0, RequestQueue.MOST_STARTED + 1).mapToObj(n -> call()).toList();
    time.advance(TIMEOUT.minusSeconds(1));
    List.copyOf(sent).forEach(request -> request.answer().complete("answer"));

    time.advance(Duration.ofSeconds(2));

    StoreUnavailableException refusal = TestStores.outageOf(effect);
    assertThat(troubleOf(refusal)).isEqualTo(Trouble.OVERLOADED);
    assertThat(refusal.sent()).isFalse();
    assertThat(breaker.isUp()).isTrue();
    assertThat(probesBegun).hasValue(1);
    for (int index = 0; index < sent.size(); index++) {
      sent.get(index).answer().complete("answer");
    }
    assertThat(others).allSatisfy(other -> assertThat(other).isCompletedWithValue("answer"));
    assertThat(time.pendingTimers()).isZero();
  }

  @Test
  void behindASilentStoreAllFailAtTheTimeoutAndNoMoreAreSent() {
    fillTheDriver();
    time.advance(Duration.ofSeconds(1));
    List<CompletableFuture<String>> waiting =
        IntStream.range(0, RequestQueue.MOST_WAITING).mapToObj(n -> newEffect()).toList();

    time.advance(TIMEOUT.minusSeconds(1));

    assertThat(waiting).allMatch(CompletableFuture::isCompletedExceptionally);
    assertThat(troubleOf(TestStores.outageOf(waiting.get(0)))).isEqualTo(Trouble.UNREACHABLE);
    assertThat(sent).hasSize(RequestQueue.MOST_STARTED);
  }

  @Test
  void closingRefusesCallsAndLeavesNoTimer() {
    probesAllowed.release();
    breaker.watch();

    breaker.close();

    assertThat(TestStores.outageOf(call())).hasMessageContaining("closed");
    assertThat(time.pendingTimers()).isZero();
  }

  @Test
  void aStartWaitsForAStoreThatIsDownOnlyOnce() {
    probeFailure = new IOException("refused");
    probesAllowed.release(10);
    breaker.warmUp();
    int probes = probesBegun.get();

    breaker.watch();
    assertThat(probesBegun).hasValue(probes);

    breaker.applicationStopped(true);
    breaker.applicationStopped(false);
    probeFailure = null;
    breaker.warmUp();
    assertThat(breaker.isUp()).as("the next start waits again").isTrue();
  }
}
