package dev.agentresilience.autoconfigure.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.StoreSettings.JdbcSettings;
import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.store.StoreSettings.StoreType;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.time.SystemTimekeeper;
import dev.agentresilience.tool.Mistake;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.mockito.Mockito;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

class StoreConfigurationTest {

  private static final String KEYS = "agent.resilience.store.";

  private static ApplicationContextRunner with(StoreType type, String prefix, String url) {
    StoreSettings store =
        new StoreSettings(
            type,
            prefix,
            Duration.ofSeconds(20),
            new JdbcSettings(url, null, null, SchemaCreation.EMBEDDED),
            List.of());
    ResilienceSettings settings = Mockito.mock(ResilienceSettings.class);
    Mockito.when(settings.store()).thenReturn(store);
    return new ApplicationContextRunner()
        .withUserConfiguration(StoreConfiguration.class)
        .withBean(ResilienceSettings.class, () -> settings)
        .withBean(SystemTimekeeper.class);
  }

  private static String h2() {
    return "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
  }

  private static void assertWorks(
      ApplicationContextRunner runner, StoreType type, boolean sharesQuotas) {
    runner.run(
        context -> {
          assertThat(context.getBean(StoreSelection.class).mistakes()).isEmpty();
          Stores stores = context.getBean(Stores.class);
          assertThat(stores.type()).isEqualTo(type);
          assertThat(stores.redis() != null).isEqualTo(sharesQuotas);
          RecordKey key = new RecordKey("effect", UUID.randomUUID().toString());
          assertThat(
                  stores
                      .records()
                      .putIfAbsent(key, new Write("r", "{}", null, null))
                      .join()
                      .written())
              .isTrue();
        });
  }

  private static void assertMistakes(ApplicationContextRunner runner, String... keyThenCause) {
    runner.run(
        context -> {
          List<Mistake> mistakes = context.getBean(StoreSelection.class).mistakes();
          assertThat(mistakes).hasSize(keyThenCause.length / 2);
          for (int index = 0; index < mistakes.size(); index++) {
            assertThat(mistakes.get(index).where()).isEqualTo(KEYS + keyThenCause[2 * index]);
            assertThat(mistakes.get(index).cause()).contains(keyThenCause[2 * index + 1]);
          }
          assertThat(mistakes.toString()).doesNotContain("secret");
          assertThat(context.getBean(Stores.class).type()).isEqualTo(StoreType.MEMORY);
        });
  }

  @Test
  void memoryIsUsedWhereItIsAskedForEvenBesideADataSource() {
    assertWorks(
        with(StoreType.MEMORY, null, null)
            .withBean(DataSource.class, () -> new DriverManagerDataSource(h2())),
        StoreType.MEMORY,
        false);
  }

  @Test
  void redisHoldsRecordsByDefaultAndQuotasUnlessTheTypeIsMemory() {
    try (RedisServer server = RedisServer.start()) {
      UnaryOperator<ApplicationContextRunner> redis =
          runner -> runner.withBean(RedisConnectionFactory.class, server::connectionFactory);
      assertWorks(redis.apply(with(null, "app", null)), StoreType.REDIS, true);
      assertWorks(redis.apply(with(StoreType.JDBC, "app", h2())), StoreType.JDBC, true);
      assertWorks(redis.apply(with(StoreType.MEMORY, null, null)), StoreType.MEMORY, false);
    }
  }

  @Test
  void jdbcUsesTheApplicationsDataSourceAndDefinesNone() {
    assertWorks(
        with(StoreType.JDBC, "app", null)
            .withBean(DataSource.class, () -> new DriverManagerDataSource(h2())),
        StoreType.JDBC,
        false);
    with(StoreType.JDBC, "app", h2())
        .run(context -> assertThat(context).doesNotHaveBean(DataSource.class));
  }

  @Test
  void startsWhileRedisIsDown() {
    try (RedisServer server = RedisServer.start()) {
      server.stop();
      with(null, "app", null)
          .withBean(RedisConnectionFactory.class, server::connectionFactory)
          .run(
              context -> {
                Stores stores = context.getBean(Stores.class);
                stores.watch();
                assertThat(stores.type()).isEqualTo(StoreType.REDIS);
                assertThat(stores.status().reachable()).isFalse();
              });
    }
  }

  @Test
  void mistakesAreListedTogetherAndNeverThrown() {
    assertMistakes(
        with(StoreType.REDIS, null, null),
        "key-prefix",
        "needs a key prefix",
        "type",
        "no RedisConnectionFactory");
    assertMistakes(
        with(StoreType.JDBC, "x".repeat(201), null), "key-prefix", "200", "type", "no DataSource");
    assertMistakes(
        with(StoreType.JDBC, "app", "jdbc:other:db?password=secret"), "jdbc.url", "No JDBC driver");
    assertMistakes(with(null, "app", h2()), "jdbc.url", "store.type is unset");
    assertMistakes(
        with(StoreType.JDBC, "app", h2()).withClassLoader(new FilteredClassLoader("com.zaxxer")),
        "jdbc.url",
        "HikariCP");
    assertMistakes(
        with(null, "app", null)
            .withBean(
                "one",
                RedisConnectionFactory.class,
                () -> Mockito.mock(RedisConnectionFactory.class))
            .withBean(
                "two",
                RedisConnectionFactory.class,
                () -> Mockito.mock(RedisConnectionFactory.class)),
        "type",
        "several");
  }

  @Test
  void anotherDatabaseIsNamed() throws SQLException {
    DatabaseMetaData database = Mockito.mock();
    Mockito.when(database.getDatabaseProductName()).thenReturn("Oracle");
    Connection connection = Mockito.mock();
    Mockito.when(connection.getMetaData()).thenReturn(database);
    DataSource dataSource = Mockito.mock();
    Mockito.when(dataSource.getConnection()).thenReturn(connection);

    assertMistakes(
        with(StoreType.JDBC, "app", null).withBean(DataSource.class, () -> dataSource),
        "type",
        "MySQL, MariaDB and H2, and this database is Oracle");
  }
}
