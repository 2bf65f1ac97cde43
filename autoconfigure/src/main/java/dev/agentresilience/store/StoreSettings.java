package dev.agentresilience.store;

import dev.agentresilience.settings.annotation.Format;
import dev.agentresilience.settings.annotation.Range;
import dev.agentresilience.settings.annotation.Secret;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code store} keys.
 *
 * @param type Where records are kept. If unset, Redis where the application has a
 *     RedisConnectionFactory. Without one, effects, approvals, tasks and limits on money need this
 *     key. Quotas use that Redis too, unless this is memory.
 * @param keyPrefix Processes with one prefix share state. Redis and JDBC need one. If unset,
 *     spring.application.name.
 * @param timeout Time that the store has to answer one operation.
 * @param encryptionKeys The first encrypts the records that hold users' data, and all of them
 *     decrypt. If unset, records are written in clear.
 */
public record StoreSettings(
    @Nullable StoreType type,
    @Nullable String keyPrefix,
    @DefaultValue("1s") @Range(min = "1ms", max = "365d") Duration timeout,
    @DefaultValue JdbcSettings jdbc,
    @DefaultValue @Secret @Format(Format.Kind.ENCRYPTION_KEY) List<String> encryptionKeys) {

  /** The encryption keys are not shown. */
  @Override
  public String toString() {
    return "StoreSettings[type=%s, keyPrefix=%s, timeout=%s, jdbc=%s]"
        .formatted(type, keyPrefix, timeout, jdbc);
  }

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

  /**
   * The {@code store.jdbc} keys.
   *
   * @param url Database for a small pool of its own. If unset, the store uses the DataSource of the
   *     application.
   * @param username User of that database.
   * @param password Password of that user.
   * @param initializeSchema In which databases the table is created at start-up.
   */
  public record JdbcSettings(
      @Secret @Format(Format.Kind.VERBATIM) @Nullable String url,
      @Secret @Format(Format.Kind.VERBATIM) @Nullable String username,
      @Secret @Format(Format.Kind.VERBATIM) @Nullable String password,
      @DefaultValue("embedded") SchemaCreation initializeSchema) {
    /** A URL can hold a password too, so neither is shown. */
    @Override
    public String toString() {
      return "JdbcSettings[initializeSchema=" + initializeSchema + "]";
    }
  }
}
