package dev.agentresilience.benchmark;

import dev.agentresilience.fleet.SoakStores;
import dev.agentresilience.fleet.spend.BillingProvider;
import dev.agentresilience.fleet.spend.SpendStores;
import dev.agentresilience.fleet.spend.Spender;
import dev.agentresilience.spend.SpendGuard;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Addition;
import dev.agentresilience.store.RecordStore.Increment;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.Total;
import dev.agentresilience.store.setup.Stores;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** The time of a reservation for 1,000 active tenants, alone and beside 99,000 idle ones. */
public final class SpendScale {

  private static final int ACTIVE = 1_000;
  private static final int IDLE = 99_000;
  private static final int CALLERS = 200;
  private static final int BATCH = 500;
  private static final BigDecimal AMOUNT = new BigDecimal("0.001");

  private SpendScale() {}

  public static void main(String[] args) throws IOException {
    System.setProperty("logging.level.root", "error");
    try (SpendStores stores = new SpendStores(SoakStores.USUAL, "fsync=on");
        BillingProvider provider = new BillingProvider(any -> Duration.ZERO)) {
      List<String> properties =
          stores.properties(provider, "spend.limit=5000/month", "spend.per-scope=20/month");
      for (String store : List.of("redis", "jdbc")) {
        try (Spender app = new Spender(store, store, properties)) {
          measure(app);
          System.out.println(store + ", no idle tenants: " + measure(app));
          addIdleTenants(app.get(Stores.class).records());
          System.out.println(store + ", " + IDLE + " idle tenants: " + measure(app));
        }
      }
    }
    System.exit(0);
  }

  private static String measure(Spender app) {
    SpendGuard guard = app.get(SpendGuard.class);
    long[] nanos = new long[ACTIVE];
    for (int tenant = 0; tenant < ACTIVE; tenant++) {
      long began = System.nanoTime();
      call(guard, tenant).join();
      nanos[tenant] = System.nanoTime() - began;
      app.spending().today(null);
    }
    Arrays.sort(nanos);
    long began = System.nanoTime();
    for (int first = 0; first < ACTIVE; first += CALLERS) {
      IntStream.range(first, first + CALLERS)
          .mapToObj(tenant -> call(guard, tenant))
          .toList()
          .forEach(CompletableFuture::join);
    }
    app.spending().today(null);
    return "median %.2f ms, %.0f calls a second from %d callers"
        .formatted(nanos[ACTIVE / 2] / 1e6, ACTIVE * 1e9 / (System.nanoTime() - began), CALLERS);
  }

  private static CompletableFuture<?> call(SpendGuard guard, int tenant) {
    SpendGuard.Payer payer =
        new SpendGuard.Payer("model", "model", "t" + tenant, null, Duration.ofMinutes(1));
    return guard.reserve(payer, AMOUNT).thenAccept(reserved -> reserved.settle(AMOUNT));
  }

  /** Each has a total for this month, as one does that has spent earlier in it. */
  private static void addIdleTenants(RecordStore store) {
    String month = "month-" + YearMonth.now(ZoneOffset.UTC).toString().replace("-", "") + "0100";
    Total spent = new Total(AMOUNT, BigDecimal.ZERO);
    for (int first = 0; first < IDLE; first += BATCH) {
      List<Increment> totals =
          IntStream.range(first, first + BATCH)
              .mapToObj(tenant -> month + "-" + Digests.id("idle" + tenant))
              .map(id -> new Increment(id, spent, null, month, Duration.ofDays(60)))
              .toList();
      store
          .add(new Addition("idle" + first, null, new Write("1", "{}", null, null), totals))
          .join();
    }
  }
}
