package dev.agentresilience.autoconfigure.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.StoreSettings.JdbcSettings;
import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.store.StoreSettings.StoreType;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.testing.WithoutJars;
import dev.agentresilience.time.SystemTimekeeper;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * Loads the library without some jars, since hiding classes from Spring alone links nothing anew.
 */
class StoreClasspathTest {

  @ParameterizedTest
  @CsvSource({
    "MEMORY, spring-data-redis|lettuce|jedis|spring-jdbc|spring-tx|HikariCP",
    "JDBC, spring-data-redis|lettuce|jedis|spring-jdbc|spring-tx|HikariCP",
    "REDIS, lettuce|spring-jdbc|HikariCP"
  })
  void aStoreWorksWithoutTheOthersLibraries(String type, String absentJars) throws Exception {
    try (RedisServer server = type.equals("REDIS") ? RedisServer.start() : null;
        WithoutJars loader = new WithoutJars(".*(" + absentJars + ")")) {
      assertThat(ClassUtils.isPresent("io.lettuce.core.RedisClient", loader)).isFalse();
      Method claim =
          loader
              .loadClass(Application.class.getName())
              .getDeclaredMethod("claim", String.class, int.class);
      claim.setAccessible(true);

      assertThat(claim.invoke(null, type, server == null ? 0 : server.port()))
          .isEqualTo(type + " true");
    }
  }

  static final class Application {
    private Application() {}

    static String claim(String type, int redisPort) {
      try (GenericApplicationContext context = new GenericApplicationContext();
          SystemTimekeeper time = new SystemTimekeeper()) {
        if (type.equals("REDIS")) {
          Jedis.register(context, redisPort);
        } else if (type.equals("JDBC")) {
          JdbcDataSource h2 = new JdbcDataSource();
          h2.setURL("jdbc:h2:mem:classpath;DB_CLOSE_DELAY=-1;DB_CLOSE_ON_EXIT=FALSE");
          context.registerBean(DataSource.class, () -> h2);
        }
        StoreSettings settings =
            new StoreSettings(
                type.equals("REDIS") ? null : StoreType.valueOf(type),
                "app",
                Duration.ofSeconds(30),
                new JdbcSettings(null, null, null, SchemaCreation.EMBEDDED),
                List.of());
        context.registerBean(
            StoreSelection.class, () -> new StoreSelection(settings, time, context));
        context.registerBean(Stores.class, () -> context.getBean(StoreSelection.class).stores());
        context.refresh();
        Stores stores = context.getBean(Stores.class);
        return stores.type()
            + " "
            + stores
                .records()
                .putIfAbsent(new RecordKey("effect", "a"), new Write("r", "{}", null, null))
                .join()
                .written();
      }
    }
  }

  static final class Jedis {
    private Jedis() {}

    static void register(GenericApplicationContext context, int port) {
      context.registerBean(
          RedisConnectionFactory.class,
          () ->
              new JedisConnectionFactory(
                  new RedisStandaloneConfiguration(RedisServer.HOST, port),
                  JedisClientConfiguration.builder()
                      .readTimeout(Duration.ofSeconds(30))
                      .usePooling()
                      .build()));
    }
  }
}
