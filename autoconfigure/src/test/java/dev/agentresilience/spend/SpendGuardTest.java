package dev.agentresilience.spend;

import static dev.agentresilience.RejectionReason.SPEND_LIMIT;
import static dev.agentresilience.store.StoreFailures.await;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.alert.Alerts;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.settings.TestSettings;
import dev.agentresilience.spend.SpendLimit.Period;
import dev.agentresilience.spend.StoredSpending.Spender;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.SwitchedStore;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;

/** Several processes on one store, which starts at noon UTC on Thursday, 5 November 2026. */
class SpendGuardTest {

  private static final Duration OVERDUE_IN = Duration.ofMinutes(5);

  private final ManualTime time = new ManualTime();
  private final MemoryRecordStore memory = new MemoryRecordStore(time);
  private final SwitchedStore store = new SwitchedStore(memory);

  private SpendGuard process(RecordStore store, String... keys) {
    ResilienceSettings settings = ResilienceSettings.read(TestSettings.environment("", keys));
    SimpleMeterRegistry meters = new SimpleMeterRegistry();
    return new SpendGuard(
        new SpendGuard.Parts(
            settings.prices(),
            settings.spend(),
            Map.of(),
            null,
            null,
            store,
            new ApprovalService(store, Duration.ofDays(1), meters, () -> {}),
            new Alerts(new Alerts.Parts("app", store, "memory", time, meters, Runnable::run)),
            meters,
            time));
  }

  private static SpendGuard.Payer payer(String tenant) {
    return new SpendGuard.Payer("tool", "domain", tenant, null, OVERDUE_IN);
  }

  private static Reservation reserve(SpendGuard process, String tenant, String amount) {
    return await(process.reserve(payer(tenant), new BigDecimal(amount)));
  }

  private static Duration waitFor(SpendGuard process, String tenant, String amount) {
    return assertRejected(SPEND_LIMIT, () -> reserve(process, tenant, amount))
        .retryAfter()
        .orElse(null);
  }

  @Test
  void theWaitDependsOnWhatIsInTheWay() {
    SpendGuard process = process(store, "spend.limit=10/day", "spend.zone=Asia/Kolkata");
    Reservation open = reserve(process, null, "8");

    assertThat(waitFor(process, null, "3")).isEqualTo(Duration.ofSeconds(1));
    assertThat(waitFor(process, null, "11")).isNull();
    open.settle(new BigDecimal("7.5"));
    assertThat(waitFor(process, null, "3")).isEqualTo(Duration.parse("PT6H30M"));
    reserve(process, null, "2.5").chargeInFull();

    time.advance(Duration.parse("PT6H30M"));
    reserve(process, null, "10").settle(BigDecimal.ONE);
    assertThat(process.spending().today(null)).isEqualTo("1");
    assertThat(process.spending().thisMonth(null)).isEqualTo("11");
  }

  @Test
  void theWaitIsForTheLastOfTheLimitsThatAreReached() {
    SpendGuard process = process(store, "spend.limit=1/hour", "spend.per-scope=1/week");
    reserve(process, "acme", "1").chargeInFull();

    assertThat(waitFor(process, "acme", "1")).isEqualTo(Duration.parse("P3DT12H"));
    assertThat(waitFor(process, "globex", "1")).isEqualTo(Duration.ofHours(1));
  }

  @Test
  void callsWithNoTenantShareTheLimitOfOne() {
    SpendGuard process = process(store, "spend.per-scope=1/day");
    reserve(process, null, "1").chargeInFull();

    assertThat(waitFor(process, null, "1")).isEqualTo(Duration.ofHours(12));
    reserve(process, "null", "1");
  }

  @Test
  void aDeadProcesssReservationIsChargedAndALateSettlementCorrectsThat() {
    Reservation stalled = reserve(process(store, "spend.limit=10/day"), "acme", "8");
    SpendGuard other = process(store, "spend.limit=10/day");
    assertThat(other.spending().today("acme")).isZero();

    time.advance(OVERDUE_IN);
    assertThat(waitFor(other, "acme", "3")).isGreaterThan(Duration.ofHours(11));
    assertThat(other.spending().today("acme")).isEqualTo("8");

    stalled.settle(BigDecimal.ONE);
    assertThat(other.spending().today("acme")).isEqualTo("1");
    reserve(other, "acme", "9");
  }

  @Test
  void anOutageRefusesOnlyCallsUnderALimitAndLosesNoCost() {
    SpendGuard limited = process(store, "spend.limit=10/day");
    SpendGuard unlimited = process(store);
    Reservation before = reserve(limited, null, "5");
    store.down(true);

    assertThatThrownBy(() -> reserve(limited, null, "1"))
        .isInstanceOf(StoreUnavailableException.class);
    reserve(unlimited, null, "3").settle(new BigDecimal("0.25"));
    before.settle(new BigDecimal("0.5"));
    store.down(false);
    time.advance(Duration.ofSeconds(1));

    assertThat(limited.spending().today(null)).isEqualTo("0.75");
    reserve(limited, null, "9.25");
  }

  /** Each addition may be lost, be delivered twice, lose its reply, or arrive after later ones. */
  @Test
  void whateverHappensOnTheWayEachCostCountsOnce() {
    Random random = new Random(15);
    List<RecordStore.Addition> delayed = new ArrayList<>();
    RecordStore unreliable =
        (RecordStore)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {RecordStore.class},
                (proxy, method, arguments) -> {
                  int fate = method.getName().equals("add") ? random.nextInt(8) : 7;
                  if (fate == 0) {
                    delayed.add((RecordStore.Addition) arguments[0]);
                  } else if (fate == 1 || fate == 2) {
                    method.invoke(memory, arguments);
                  }
                  return fate == 0 || fate == 1 || fate == 3
                      ? CompletableFuture.failedFuture(
                          new StoreUnavailableException("silent", null, true))
                      : method.invoke(memory, arguments);
                });
    List<SpendGuard> processes =
        List.of(process(unreliable, "spend.limit=5000/day"), process(unreliable));
    BigDecimal bill = BigDecimal.ZERO;
    for (int call = 0; call < 1_000; call++) {
      CompletableFuture<Reservation> reserved =
          processes.get(call % 2).reserve(payer("acme"), BigDecimal.ONE);
      time.advance(random.nextInt(20) == 0 ? OVERDUE_IN : Duration.ofMillis(300));
      if (!reserved.isCompletedExceptionally()) {
        BigDecimal cost = BigDecimal.valueOf(random.nextInt(2_000), 3);
        reserved.join().settle(cost);
        bill = bill.add(cost);
      }
      if (!delayed.isEmpty() && random.nextInt(4) == 0) {
        memory.add(delayed.remove(random.nextInt(delayed.size()))).join();
      }
    }
    time.advance(Duration.ofMinutes(1));
    delayed.forEach(memory::add);
    time.advance(OVERDUE_IN);

    assertThat(process(memory).spending().today("acme")).isEqualByComparingTo(bill).isPositive();
  }

  @Test
  void theTopSpendersAreNamedAndPastPeriodsAreForgotten() {
    SpendGuard process = process(store);
    for (int tenant = 1; tenant <= 1_200; tenant++) {
      process.charge(payer("t" + tenant), BigDecimal.valueOf(tenant % 1_100, 2));
    }
    time.advance(Duration.ofDays(1));
    process.charge(payer("t1"), new BigDecimal("20"));

    assertThat(process.spending().top(Period.MONTH, 2))
        .containsExactly(
            new Spender("t1", new BigDecimal("20.01")),
            new Spender("t1099", new BigDecimal("10.99")));
    assertThat(process.spending().top(Period.DAY, 2))
        .containsExactly(new Spender("t1", new BigDecimal("20")));
    time.advance(Duration.ofDays(60));
    assertThat(stored()).isEmpty();
  }

  private List<String> stored() {
    return Stream.of("reservation/open", "reservation/ended", "total/totals", "spender/names")
        .map(list -> list.split("/", -1))
        .flatMap(
            list ->
                memory.list(new Query(list[0], list[1], null, false, null, 1_000)).join().stream()
                    .map(
                        record ->
                            String.join(
                                " ",
                                list[0],
                                list[0].equals("reservation") ? "-" : record.id(),
                                record.json())))
        .toList();
  }

  @Test
  void theFirstFormatIsWrittenAndRead() throws IOException {
    SpendGuard process = process(store, "spend.limit=10/day");
    reserve(process, "acme", "2").settle(new BigDecimal("1.25"));
    reserve(process, "acme", "0.5");
    List<String> fixture =
        new ClassPathResource("formats/spend-v1.txt").getContentAsString(UTF_8).lines().toList();

    assertThat(stored()).isEqualTo(fixture);
    time.advance(OVERDUE_IN);
    assertThat(process(store).spending().today("acme")).isEqualTo("1.75");
  }
}
