package dev.agentresilience.autoconfigure.store;

import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.StoreSettings.StoreType;
import dev.agentresilience.store.jdbc.JdbcRecordStore;
import dev.agentresilience.store.redis.RedisConnector;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.MistakesException;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/** Turns the {@code store} keys and the application's beans into a store, or into mistakes. */
public final class StoreSelection {

  private static final String KEYS = "agent.resilience.store.";

  private final StoreSettings settings;
  private final Timekeeper time;
  private final ApplicationContext context;
  private final List<Mistake> mistakes = new ArrayList<>();
  private final Stores stores;
  private final boolean missing;

  StoreSelection(StoreSettings settings, Timekeeper time, ApplicationContext context) {
    this.settings = settings;
    this.time = time;
    this.context = context;
    Stores chosen = choose();
    missing =
        chosen == null
            && settings.type() == null
            && mistakes.isEmpty()
            && !context.containsBean(TestContextMarker.BEAN_NAME);
    if (chosen != null) {
      stores = chosen.encryptedWith(settings.encryptionKeys());
    } else {
      stores = missing ? Stores.unchosen(time) : Stores.inMemory(time);
    }
  }

  Stores stores() {
    return stores;
  }

  /** What is wrong with the {@code store} keys. While there is anything, records are in memory. */
  public List<Mistake> mistakes() {
    return List.copyOf(mistakes);
  }

  /** What else is wrong if the application turns out to keep records. */
  public List<Mistake> mistakesForRecords() {
    return missing ? List.of(new MissingStore(settings, context).mistake()) : List.of();
  }

  /** For such an application as it starts. A store that is down is found out later. */
  public void watchRecords() {
    stores.watch();
    String problem = stores.whyNotDurable();
    if (problem != null) {
      throw new MistakesException(
          List.of(
              new Mistake(
                  KEYS + "type",
                  problem,
                  "Set Redis's maxmemory-policy to noeviction or to a volatile-* policy such as"
                      + " volatile-lru, or set this key to jdbc.")));
    }
  }

  /** Null for memory. */
  private @Nullable Stores choose() {
    StoreType type = settings.type();
    if (type == null && settings.jdbc().url() != null) {
      mistake(
          "jdbc.url",
          "It is set, but has no effect while store.type is unset.",
          "Set " + KEYS + "type to jdbc, or remove the URL.");
    }
    if (type == StoreType.MEMORY) {
      return null;
    }
    boolean hasRedis =
        isPresent("org.springframework.data.redis.connection.RedisConnectionFactory")
            && RedisBeans.exist(context);
    if (type == null && !hasRedis) {
      return null;
    }
    checkKeyPrefix();
    if (hasRedis && !RedisBeans.haveOneChoice(context)) {
      mistake(
          "type",
          "The application has several RedisConnectionFactory beans, and none is primary.",
          "Mark one with @Primary, or set this key to memory.");
    }
    if (type == StoreType.JDBC) {
      JdbcRecordStore jdbc = openJdbc();
      return jdbc == null
          ? null
          : Stores.onJdbc(jdbc, hasRedis ? RedisBeans.connect(context, settings, time) : null);
    }
    if (!hasRedis) {
      mistake(
          "type",
          "It is redis, but the application has no RedisConnectionFactory.",
          "Add spring-boot-starter-data-redis, or choose jdbc or memory.");
    }
    return mistakes.isEmpty() ? Stores.onRedis(RedisBeans.connect(context, settings, time)) : null;
  }

  private void checkKeyPrefix() {
    String prefix = settings.keyPrefix();
    if (prefix == null || prefix.isBlank()) {
      mistake(
          "key-prefix",
          "A shared store needs a key prefix, which keeps this application's records and quotas apart from others'.",
          "Set spring.application.name, or this key.");
    } else if (prefix.length() > JdbcRecordStore.MAX_KEY_PREFIX) {
      mistake(
          "key-prefix",
          "It is longer than " + JdbcRecordStore.MAX_KEY_PREFIX + " characters.",
          "Shorten it.");
    }
  }

  private @Nullable JdbcRecordStore openJdbc() {
    String url = settings.jdbc().url();
    JdbcRecordStore jdbc = url == null ? onApplicationDataSource() : onOwnPool(url);
    String unsupported = jdbc == null ? null : jdbc.whyUnsupported();
    if (jdbc != null && unsupported != null) {
      jdbc.close();
      mistake(
          "type",
          "It is jdbc, but " + unsupported + ".",
          "Point " + KEYS + "jdbc.url at one of those, or choose redis.");
      return null;
    }
    return jdbc;
  }

  private @Nullable JdbcRecordStore onApplicationDataSource() {
    DataSource dataSource = context.getBeanProvider(DataSource.class).getIfUnique();
    if (dataSource == null) {
      mistake(
          "type",
          "It is jdbc, but the application has no DataSource, or several and none is primary.",
          "Set "
              + KEYS
              + "jdbc.url, add spring-boot-starter-jdbc, or mark one DataSource with @Primary.");
      return null;
    }
    return mistakes.isEmpty() ? new JdbcRecordStore(dataSource, settings, time) : null;
  }

  private @Nullable JdbcRecordStore onOwnPool(String url) {
    if (!isPresent("com.zaxxer.hikari.HikariDataSource")) {
      mistake(
          "jdbc.url",
          "The store's own pool needs HikariCP, which is not on the classpath.",
          "Add com.zaxxer:HikariCP.");
    }
    try {
      DriverManager.getDriver(url);
    } catch (SQLException noDriver) {
      // The URL is not shown, since it can hold a password.
      mistake(
          "jdbc.url",
          "No JDBC driver on the classpath accepts this URL.",
          "Start it with jdbc:postgresql:, jdbc:mysql:, jdbc:mariadb: or jdbc:h2:, and add that driver:"
              + " org.postgresql:postgresql, com.mysql:mysql-connector-j,"
              + " org.mariadb.jdbc:mariadb-java-client or com.h2database:h2.");
    }
    return mistakes.isEmpty() ? JdbcRecordStore.withOwnPool(settings, time) : null;
  }

  private boolean isPresent(String className) {
    return ClassUtils.isPresent(className, context.getClassLoader());
  }

  private void mistake(String key, String cause, String fix) {
    mistakes.add(new Mistake(KEYS + key, cause, fix));
  }

  /** Loaded only where Spring Data Redis is present. */
  private static final class RedisBeans {

    static boolean exist(ApplicationContext context) {
      return BeanFactoryUtils.beanNamesForTypeIncludingAncestors(
                  context, RedisConnectionFactory.class)
              .length
          > 0;
    }

    static boolean haveOneChoice(ApplicationContext context) {
      return context.getBeanProvider(RedisConnectionFactory.class).getIfUnique() != null;
    }

    static RedisConnector connect(
        ApplicationContext context, StoreSettings settings, Timekeeper time) {
      return new RedisConnector(context.getBean(RedisConnectionFactory.class), settings, time);
    }
  }
}
