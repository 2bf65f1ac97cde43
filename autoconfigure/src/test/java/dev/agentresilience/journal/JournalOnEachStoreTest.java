package dev.agentresilience.journal;

import static dev.agentresilience.store.StoreFailures.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.zaxxer.hikari.HikariDataSource;
import dev.agentresilience.AgentRun;
import dev.agentresilience.RunStep;
import dev.agentresilience.TaskState;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.value.ValueCodec;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** A resume, a race, the deletion of content and the end of a retention, on each back end. */
@Timeout(value = 3, unit = TimeUnit.MINUTES)
class JournalOnEachStoreTest {

  private static UnaryOperator<App> on(DataSource database) {
    return app ->
        app.bean(DataSource.class, database)
            .settings("store.type=jdbc", "store.jdbc.initialize-schema=always");
  }

  @Test
  void memory() throws Exception {
    check(app -> app);
  }

  @Test
  void h2() throws Exception {
    try (HikariDataSource database = new HikariDataSource()) {
      database.setJdbcUrl("jdbc:h2:mem:journal");
      check(on(database));
    }
  }

  @Test
  void postgres() throws Exception {
    try (PostgresServer server = PostgresServer.start()) {
      check(on(server.dataSource()));
    }
  }

  @Test
  void redis() throws Exception {
    try (RedisServer server = RedisServer.start()) {
      check(app -> app.bean(RedisConnectionFactory.class, server.connectionFactory()));
    }
  }

  private static void check(UnaryOperator<App> store) throws Exception {
    try (Desk desk = new Desk(store)) {
      aRunIsRemovedAfterItsRetention(desk);
      aTaskResumesAndThenKeepsOnlyItsHistory(desk);
      desk.nextCase();
      theFirstToRecordWins(desk);
      desk.nextCase();
      anAnswerOfAMegabyteComesBack(desk);
    }
  }

  private static void aRunIsRemovedAfterItsRetention(Desk desk) throws Exception {
    ManualTime time = new ManualTime();
    JournalLimits limits = new JournalLimits(Duration.ofMillis(1), 1_000, 100, 100_000);
    RecordStore store = desk.app.get(Stores.class).records();
    try (Journals journals = new Journals(store, limits, new ValueCodec(List.of()), time)) {
      Place top = journals.open(null, "short").root();
      for (int step = 0; step < 20; step++) {
        top.step(null, "step", String.class, inside -> "value");
      }
      assertThat(desk.storedSteps()).hasSize(20);

      Desk.soon()
          .until(
              () -> {
                time.advance(Duration.ofSeconds(1));
                return !await(journals.runs.get(RunRecord.keyOf(null, "short"))).exists();
              });
      assertThat(desk.storedSteps()).isEmpty();
    }
  }

  private static void aTaskResumesAndThenKeepsOnlyItsHistory(Desk desk) {
    desk.chat.padding = " private-words";
    desk.chat.failAt(30);

    desk.task(
        () -> desk.chat.ask("lookup ".repeat(12) + "refund ship reveal lookup"), TaskState.DONE);

    assertThat(desk.chat.requests).hasSize(17);
    assertThat(desk.shop.ran()).hasSize(16);
    assertThat(desk.decisions).isEqualTo(2);
    Desk.soon()
        .untilAsserted(
            () ->
                assertThat(desk.storedSteps())
                    .noneMatch(
                        json -> json.contains("private-words") || json.contains(" result ")));
    assertThat(desk.history().steps())
        .hasSize(33)
        .allMatch(step -> step.outcome() == RunStep.Outcome.SUCCEEDED);
    assertThat(desk.history().outputTokens()).isEqualTo(170);
  }

  private static void theFirstToRecordWins(Desk desk) throws Exception {
    CyclicBarrier bothAsk = new CyclicBarrier(2);
    desk.chat.beforeRequest =
        history -> {
          if (history.isEmpty()) {
            assertThatCode(bothAsk::await).doesNotThrowAnyException();
          }
        };
    Callable<String> work =
        () ->
            desk.chat.ask("lookup refund")
                + AgentRun.current().step("id", UUID.class, UUID::randomUUID).toString();
    FutureTask<String> other = new FutureTask<>(() -> desk.attempt(work));
    new Thread(other).start();

    assertThat(desk.attempt(work)).isEqualTo(other.get());
    assertThat(desk.shop.count("refund")).isOne();
  }

  private static void anAnswerOfAMegabyteComesBack(Desk desk) throws Exception {
    desk.chat.padding = "a \"订单\"\n\0".repeat(100_000);

    List<String> first = desk.attempt(() -> desk.chat.ask("#large"));

    assertThat(desk.attempt(() -> desk.chat.ask("#large")).equals(first)).isTrue();
    assertThat(desk.chat.requests).hasSize(1);
  }
}
