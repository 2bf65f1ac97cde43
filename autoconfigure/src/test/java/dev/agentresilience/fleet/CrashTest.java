package dev.agentresilience.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.fleet.Ledger.Trap;
import dev.agentresilience.fleet.Tally.Row;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Effects across JVMs that race, die and freeze, on Redis and PostgreSQL, counted at the ledger.
 */
@Timeout(value = 5, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CrashTest {
  private static final ConditionFactory SOON = await().atMost(Duration.ofMinutes(1));

  /** With no time to settle, only what the records hold keeps this worker from a second charge. */
  private static final String[] STEADY = {
    "store.timeout=10s",
    "defaults.idempotency.settle=0",
    "defaults.timeout.attempt=30s",
    "defaults.timeout.total=1m"
  };

  private static Fleet fleet;
  private static Ledger ledger;
  private static Worker survivor;

  /** A call that the ledger holds at a point. */
  private record Held(Variant variant, String operation, Point point, Trap trap, Pursuit pursuit) {
    String key() {
      return variant.key(operation);
    }

    List<String> receipts() {
      return ledger.receipts(key());
    }

    Answer callOn(Worker worker) {
      return worker.charge(variant, operation).join();
    }
  }

  @BeforeAll
  static void start() throws IOException {
    fleet = new Fleet(SoakStores.USUAL);
    ledger = fleet.ledger();
    survivor = fleet.start(STEADY).join();
  }

  @AfterAll
  static void stop() throws IOException {
    if (fleet != null) {
      fleet.close();
    }
  }

  @Test
  void twoHundredRacingCallsInTwoJvmsChargeOnceAndAllGetTheReceipt() {
    Worker rival = fleet.start(STEADY).join();
    for (Variant variant :
        List.of(Variant.named("redis-once-blocking"), Variant.named("jdbc-once-blocking"))) {
      Trap trap = ledger.trap(variant.key("race"), Point.BEFORE_EFFECT);
      List<CompletableFuture<Answer>> calls =
          IntStream.range(0, 200)
              .mapToObj(call -> (call % 2 == 0 ? survivor : rival).charge(variant, "race"))
              .toList();
      SOON.until(() -> survivor.callsInProgress() + rival.callsInProgress() == 200);
      trap.release();

      List<Answer> answers = calls.stream().map(CompletableFuture::join).toList();
      assertThat(answers).hasSize(200).containsOnly(theOnlyReceipt(variant.key("race")));
    }
    rival.kill();
  }

  @Test
  void aKilledWorkersEffectsAreUnknownOrReconciledAndNeverRepeated() {
    Worker victim =
        fleet
            .start(
                "store.timeout=5s", "defaults.idempotency.lease=1s", "defaults.timeout.attempt=1s")
            .join();
    List<Held> calls = holdAtEveryPoint(victim, "killed");

    victim.kill();
    calls.forEach(call -> call.pursuit().lastAnswer().cancel(false));
    calls.forEach(call -> call.trap().release());

    awaitListed(calls);
    for (Held call : calls) {
      Answer answer = call.callOn(survivor);
      if (call.variant().endsDoubt()) {
        assertThat(answer).as(call.key()).isEqualTo(theOnlyReceipt(call.key()));
        assertThat(call.callOn(survivor)).isEqualTo(answer);
        assertThat(survivor.unknownKeys()).doesNotContain(call.key());
      } else {
        assertThat(answer.kind()).as(call.key()).isEqualTo(Answer.Kind.UNKNOWN);
        assertThat(survivor.unknownKeys()).contains(call.key());
      }
      boolean neverSent = call.point() == Point.BEFORE_EFFECT && !call.variant().endsDoubt();
      assertThat(call.receipts()).as(call.key()).hasSize(neverSent ? 0 : 1);
    }
  }

  @Test
  void aWorkerFrozenPastItsLeaseIsNotOvertakenAndItsLateSuccessIsStored() throws IOException {
    Worker victim =
        fleet
            .start(
                "store.timeout=1m",
                "defaults.idempotency.lease=1s",
                "defaults.timeout.attempt=10m",
                "defaults.timeout.total=10m")
            .join();
    List<Held> calls = holdAtEveryPoint(victim, "frozen");

    victim.freeze();
    awaitListed(calls);
    for (Held call : calls) {
      Answer answer = call.callOn(survivor);
      boolean sent = call.point() != Point.BEFORE_EFFECT;
      boolean keyed = call.variant().guard() == Variant.Guard.KEYED;
      if (keyed || (sent && call.variant().endsDoubt())) {
        assertThat(answer).as(call.key()).isEqualTo(theOnlyReceipt(call.key()));
      } else {
        assertThat(answer.kind()).as(call.key()).isEqualTo(Answer.Kind.UNKNOWN);
      }
      assertThat(call.receipts()).as(call.key()).hasSize(sent || keyed ? 1 : 0);
    }
    calls.forEach(call -> call.trap().release());
    victim.thaw();

    for (Held call : calls) {
      Answer late = call.pursuit().lastAnswer().join();
      assertThat(late).as(call.key()).isEqualTo(theOnlyReceipt(call.key()));
      assertThat(survivor.unknownKeys()).doesNotContain(call.key());
      assertThat(call.callOn(survivor)).as(call.key()).isEqualTo(late);
      assertThat(call.receipts()).as(call.key()).hasSize(1);
    }
    victim.kill();
  }

  @Test
  void aShortSoakDuplicatesAndLosesNothingWhereTheRecipeDoes() throws IOException {
    Tally tally = new Soak(fleet, 1, 201, 4).run(started -> {});

    assertThat(tally.breaches()).as("%s", tally).isEmpty();
    assertThat(tally.delivered())
        .isEqualTo(
            Map.of(
                Fault.Kind.KILL, 3,
                Fault.Kind.KILL_IN_OUTAGE, 1,
                Fault.Kind.WORKER_FREEZE, 1,
                Fault.Kind.STORE_FREEZE, 1));
    assertThat(Variant.OURS)
        .filteredOn(Variant::endsDoubt)
        .allSatisfy(variant -> assertThat(tally.get(Row.APPLIED_ONCE, variant)).isEqualTo(201 / 3));
    for (Variant.Store store : Variant.Store.values()) {
      for (Row unknown : List.of(Row.UNKNOWN_AND_APPLIED, Row.UNKNOWN_AND_NOT_APPLIED)) {
        assertThat(Variant.OURS)
            .anyMatch(variant -> variant.store() == store && tally.get(unknown, variant) > 0);
      }
    }
    assertThat(tally.get(Row.DUPLICATED, Variant.RECIPE)).isPositive();
  }

  private static List<Held> holdAtEveryPoint(Worker victim, String name) {
    List<Held> calls = new ArrayList<>();
    for (Variant variant : Variant.OURS) {
      for (Point point : Point.values()) {
        String operation = name + "-" + point;
        Trap trap = ledger.trap(variant.key(operation), point);
        // On a loaded machine a claim can time out, so it is tried until the body is in place.
        Pursuit pursuit = new Pursuit(variant, operation, () -> victim, (call, answer) -> {});
        pursuit.call();
        calls.add(new Held(variant, operation, point, trap, pursuit));
      }
    }
    SOON.until(() -> calls.stream().allMatch(call -> call.trap().reached().isDone()));
    return calls;
  }

  /** An effect is listed from the moment that its lease runs out, with no call to its key. */
  private static void awaitListed(List<Held> calls) {
    List<String> keys = calls.stream().map(Held::key).toList();
    SOON.untilAsserted(() -> assertThat(survivor.unknownKeys()).containsAll(keys));
  }

  private static Answer theOnlyReceipt(String key) {
    assertThat(ledger.receipts(key)).as(key).hasSize(1);
    return Answer.result(ledger.receipts(key).get(0));
  }
}
