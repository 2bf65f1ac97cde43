package dev.agentresilience.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStoreContract;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.StoreSettings.JdbcSettings;
import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.store.TestStores;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.ChildJvm;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.time.SystemTimekeeper;
import dev.agentresilience.time.Timekeeper;
import java.io.BufferedReader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

class H2RecordStoreTest extends RecordStoreContract {

  @TempDir static Path directory;

  @Override
  protected Function<String, Stores> start() {
    return prefix -> onFile(directory.resolve("contract").toString(), prefix, time);
  }

  private static Stores onFile(String file, String prefix, Timekeeper time) {
    JdbcSettings jdbc = new JdbcSettings("jdbc:h2:file:" + file, "sa", "", SchemaCreation.EMBEDDED);
    return Stores.onJdbc(
        JdbcRecordStore.withOwnPool(
            new StoreSettings(null, prefix, TestStores.TIMEOUT, jdbc, List.of()), time),
        null);
  }

  @Test
  void everyClaimThatWasAnsweredSurvivesAKill() throws Exception {
    String file = directory.resolve("killed").toString();
    Process child = ChildJvm.of(Claimer.class, file).redirectErrorStream(true).start();
    List<String> claimed;
    try (BufferedReader output = child.inputReader()) {
      claimed = output.lines().filter(line -> line.startsWith("claimed-")).limit(100).toList();
      child.destroyForcibly().waitFor();
    } finally {
      child.destroyForcibly();
    }

    try (Stores reopened = onFile(file, "app", time)) {
      assertThat(claimed)
          .hasSize(100)
          .allSatisfy(
              id ->
                  assertThat(
                          reopened
                              .records()
                              .get(new RecordStore.RecordKey("effect", id))
                              .join()
                              .current())
                      .as(id)
                      .isNotNull());
    }
  }

  @Test
  void expiredRowsAreSwept() throws Exception {
    ManualTime clock = new ManualTime();
    String file = directory.resolve("swept").toString();
    try (Stores swept = onFile(file, "app", clock)) {
      swept
          .records()
          .putIfAbsent(key("expired"), new RecordStore.Write("r", "{}", null, Duration.ofMillis(1)))
          .join();
      swept.records().putIfAbsent(key("kept"), new RecordStore.Write("r", "{}", null, HOUR)).join();
      swept.watch();
      JdbcTemplate jdbc =
          new JdbcTemplate(new DriverManagerDataSource("jdbc:h2:file:" + file, "sa", ""));

      TestStores.advanceUntil(
          clock,
          () ->
              jdbc.queryForList("SELECT id FROM agent_resilience_record", String.class)
                  .equals(List.of("kept")));
    }
  }

  /** Claims from several threads until it is killed, and prints each claim once it is answered. */
  static final class Claimer {
    private Claimer() {}

    public static void main(String[] args) {
      RecordStore records = onFile(args[0], "app", new SystemTimekeeper()).records();
      IntStream.range(0, 10_000)
          .parallel()
          .forEach(
              n -> {
                records
                    .putIfAbsent(
                        new RecordStore.RecordKey("effect", "claimed-" + n),
                        listed("r", "open", null, HOUR))
                    .join();
                System.out.println("claimed-" + n);
              });
    }
  }
}
