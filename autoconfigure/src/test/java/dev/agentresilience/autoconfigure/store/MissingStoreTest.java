package dev.agentresilience.autoconfigure.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.store.StoreSettings.StoreType;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.MySqlServer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

class MissingStoreTest {
  private static final AtomicInteger payments = new AtomicInteger();

  @RegisterExtension final Apps apps = new Apps();
  @TempDir Path directory;

  static class Pays {
    @AgentTool(effect = Effect.ONCE, key = "#order")
    public int pay(String order) {
      return payments.incrementAndGet();
    }
  }

  static class Hasty {
    Hasty(Pays pays) {
      pays.pay("o-1");
    }
  }

  static class Asks {
    @AgentTool(effect = Effect.NONE, approveWhen = "true")
    public void look() {}
  }

  static class Works {
    @AgentTask
    public void work() {}
  }

  static class Reads {
    @AgentTool(effect = Effect.NONE)
    public String read() {
      return "read";
    }
  }

  private App application(Class<?> bean) {
    return apps.of(bean).asInProduction();
  }

  private static String refusalOf(App app) {
    Throwable thrown = catchThrowable(app::start);
    assertThat(thrown).hasMessageStartingWith("agent.resilience.store.type: ");
    return thrown.getMessage();
  }

  private static String[] linesUnder(String title, String message) {
    return message
        .lines()
        .map(String::strip)
        .dropWhile(line -> !line.startsWith("# " + title))
        .skip(1)
        .takeWhile(line -> !line.isEmpty())
        .toArray(String[]::new);
  }

  @ParameterizedTest
  @ValueSource(classes = {Pays.class, Asks.class, Works.class})
  void recordsWithNoStoreFailStartUpUntilMemoryIsChosen(Class<?> bean) {
    String message = refusalOf(application(bean));

    assertThat(message).contains("# H2 in a file", "# Redis").doesNotContain("DataSource");
    App mended = application(bean).properties(linesUnder("Memory", message)).start();
    assertThat(mended.get(Stores.class).type()).isEqualTo(StoreType.MEMORY);
  }

  @Test
  void anApplicationWithoutRecordsNeedsNoStore() {
    assertThat(application(Reads.class).start().get(Reads.class).read()).isEqualTo("read");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Your own DataSource", "H2 in a file"})
  void thePastedLinesKeepAPaymentOverARestart(String choice) {
    pasteAndPayTwice(
        choice, new DriverManagerDataSource("jdbc:h2:file:" + directory.resolve("own")));
  }

  @Test
  void anApplicationOnMySqlIsOfferedItsOwnDatabase() {
    try (MySqlServer server = MySqlServer.start()) {
      pasteAndPayTwice(
          "Your own DataSource", new DriverManagerDataSource(server.url("mysql", "shop")));
    }
  }

  private void pasteAndPayTwice(String choice, DataSource own) {
    String[] pasted =
        Arrays.stream(
                linesUnder(choice, refusalOf(application(Pays.class).bean(DataSource.class, own))))
            .map(line -> line.replace("./data", directory.toString()))
            .toArray(String[]::new);
    int before = payments.get();

    for (int start = 0; start < 2; start++) {
      try (App app = application(Pays.class).bean(DataSource.class, own).properties(pasted)) {
        app.settings("store.timeout=30s").startConnected();
        app.get(Pays.class).pay("o-1");
      }
    }

    assertThat(payments).hasValue(before + 1);
  }

  @Test
  void neitherADatabaseInMemoryNorANeedlessPrefixIsOffered() {
    App app =
        application(Pays.class)
            .properties("spring.application.name=shop")
            .bean(DataSource.class, new DriverManagerDataSource("jdbc:h2:mem:"));

    assertThat(refusalOf(app)).doesNotContain("DataSource", "key-prefix");
  }

  @Test
  void aBeanThatCallsAToolBeforeTheCheckHasNoEffect() {
    int before = payments.get();

    Throwable thrown = catchThrowable(apps.of(Pays.class, Hasty.class).asInProduction()::start);

    assertThat(thrown).rootCause().hasMessageContaining("Set agent.resilience.store.type");
    assertThat(payments).hasValue(before);
  }

  @Nested
  @SpringJUnitConfig({AgentResilienceAutoConfiguration.class, Pays.class, Works.class})
  class UnderSpringsTestFramework {
    @Test
    void noStoreMeansMemory(@Autowired Stores stores) {
      assertThat(stores.type()).isEqualTo(StoreType.MEMORY);
    }
  }
}
