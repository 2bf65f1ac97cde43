package dev.agentresilience.store;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The {@code store} keys.
 *
 * @param type null where the application left the choice to the library
 * @param keyPrefix {@code store.key-prefix}, else {@code spring.application.name}, else null
 */
public record StoreSettings(
    @Nullable StoreType type, @Nullable String keyPrefix, Duration timeout, JdbcSettings jdbc) {

  /** Where records are kept. */
  public enum StoreType {
    REDIS,
    JDBC,
    MEMORY
  }

  /** When the schema is created, as in Boot's own {@code initialize-schema} keys. */
  public enum SchemaCreation {
    ALWAYS,
    EMBEDDED,
    NEVER
  }

  /** The {@code store.jdbc} keys. Without a URL the application's {@code DataSource} is used. */
  public record JdbcSettings(
      @Nullable String url,
      @Nullable String username,
      @Nullable String password,
      SchemaCreation initializeSchema) {
    /** A URL can hold a password too, so neither is shown. */
    @Override
    public String toString() {
      return "JdbcSettings[initializeSchema=" + initializeSchema + "]";
    }
  }
}
