package dev.agentresilience.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentTool;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.PostgresServer;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** A burst of effects on a real store that is well. */
class StoreLoadTest {

  static class Bank {
    private final AtomicInteger payments = new AtomicInteger();

    @AgentTool(domain = "bank", effect = Effect.ONCE, key = "#order")
    public CompletableFuture<String> pay(int order) {
      payments.incrementAndGet();
      return CompletableFuture.completedFuture("paid");
    }

    int payments() {
      return payments.get();
    }
  }

  @Test
  void aBurstIsPaidOrRefusedAsOverloadWithNothingWritten() {
    try (PostgresServer server = PostgresServer.start();
        App app =
            App.of(Bank.class)
                .bean(DataSource.class, server.dataSource())
                .settings(
                    "store.type=jdbc",
                    "store.key-prefix=shop",
                    // A stall of the machine must not look like a silent database.
                    "store.timeout=5s",
                    "store.jdbc.initialize-schema=always")
                .domain("bank", "bulkhead.max-concurrent=5000")
                .startConnected()) {
      // The latency of a database on another machine, so that the burst outruns it on any CPU.
      server.execute(
          """
          CREATE FUNCTION latency() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_sleep(0.015); RETURN NEW; END';
          CREATE TRIGGER latency BEFORE INSERT ON agent_resilience_record
            FOR EACH ROW EXECUTE FUNCTION latency()
          """);
      Bank bank = app.get(Bank.class);

      List<CompletableFuture<String>> calls =
          IntStream.range(0, 5_000)
              .mapToObj(order -> bank.pay(order).exceptionally(StoreLoadTest::reasonOf))
              .toList();

      List<String> outcomes = calls.stream().map(CompletableFuture::join).toList();
      int paid = Collections.frequency(outcomes, "paid");
      assertThat(outcomes.stream().distinct()).containsOnly("paid", "BULKHEAD_FULL");
      assertThat(bank.payments()).isEqualTo(paid);
      assertThat(
              server.execute("SELECT count(*) FROM agent_resilience_record WHERE kind = 'effect'"))
          .isEqualTo(String.valueOf(paid));
    }
  }

  private static String reasonOf(Throwable failure) {
    Throwable thrown = StoreFailures.unwrap(failure);
    return thrown instanceof CallRejectedException rejection
        ? rejection.reason().name()
        : String.valueOf(thrown);
  }
}
