package dev.agentresilience.fleet.spend;

import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.RejectionReason;
import dev.agentresilience.fleet.SoakStores;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpendOnEachStoreTest {

  @AutoClose private static SpendStores stores;

  @AutoClose private final BillingProvider provider = new BillingProvider(any -> Duration.ZERO);

  /** Not in the field's initializer, where a missing server would be an error and no skip. */
  @BeforeAll
  static void startStores() {
    stores = new SpendStores(SoakStores.USUAL, "log_statement=all");
  }

  @ParameterizedTest
  @ValueSource(strings = {"redis", "jdbc"})
  void twoReplicasShareATenantsLimitFromItsFirstCallsAndSpendWhatIsBilled(String store) {
    List<String> properties =
        stores.properties(
            provider,
            "spend.per-scope=0.12/month",
            "store.encryption-keys=a-key-of-at-least-24-characters");
    try (Spender one = new Spender(store, store, properties);
        Spender other = new Spender(store, store, properties)) {
      CompletableFuture.allOf(
              one.spendAll(8, caller -> caller % 2 == 0 ? "claude" : "gpt"),
              other.spendAll(8, caller -> caller % 2 == 0 ? "claude" : "gpt"))
          .join();
      other.spending().today(null);

      assertThat(one.spending().thisMonth(null)).isEqualByComparingTo(provider.bill(store));
      for (String tenant : List.of("claude", "gpt")) {
        assertThat(one.spending().thisMonth(tenant))
            .isEqualByComparingTo(provider.bill(store + "/" + tenant))
            .isBetween(new BigDecimal("0.114"), new BigDecimal("0.1204"));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"redis", "jdbc"})
  void aCallUnderLimitsMakesOneRoundTripBeforeItsRequest(String store) throws Exception {
    // Work in the background, for which no call waits, can only add to a count.
    assertThat(Collections.min(stores.roundTripsBeforeARequest(store, 5))).isOne();
  }

  @Test
  void whileTheStoreIsSilentACallIsRefusedAndItsLateReservationIsGivenBack() {
    List<String> properties = stores.properties(provider, "spend.limit=0.008/month");
    properties.replaceAll(each -> each.replace("store.timeout=10s", "store.timeout=500ms"));
    try (Spender spender = new Spender("redis", "silent", properties)) {
      await().ignoreExceptions().until(() -> spender.spending().today(null).signum() == 0);
      stores.redis.freeze();
      try {
        assertRejected(RejectionReason.STORE_UNAVAILABLE, () -> spender.ask("gpt"));
      } finally {
        stores.redis.thaw();
      }
      assertThat(provider.provider.requests()).isEmpty();

      // The limit has room for one reservation.
      await().ignoreExceptions().untilAsserted(() -> spender.ask("gpt"));
      assertThat(spender.spending().today(null)).isEqualByComparingTo(provider.bill("silent"));
    }
  }
}
