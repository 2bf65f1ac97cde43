package dev.agentresilience.store.jdbc;

import dev.agentresilience.store.RecordStore.Added;
import dev.agentresilience.store.RecordStore.Addition;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.Write;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The table in H2. */
final class H2Table extends ReadThenWriteTable {

  private static final String NOW =
      "CAST(FLOOR(EXTRACT(EPOCH FROM CURRENT_TIMESTAMP) * 1000) AS BIGINT)";
  private static final String DELETE_EXPIRED =
      "DELETE FROM %s WHERE %s AND expires_at <= ?".formatted(NAME, KEY_MATCHES);
  private static final String LOCK =
      "SELECT id FROM %s WHERE %s FOR UPDATE".formatted(NAME, KEY_MATCHES);

  private final boolean embedded;
  private final boolean onDisk;

  H2Table(String prefix, String url) {
    super(prefix, NOW, "schema-h2.sql");
    embedded = !url.startsWith("jdbc:h2:tcp:") && !url.startsWith("jdbc:h2:ssl:");
    onDisk = !url.startsWith("jdbc:h2:mem:") && !url.contains("/mem:");
  }

  @Override
  Optional<Reply> tryChange(Sql sql, RecordKey key, Reply found, @Nullable Write write)
      throws SQLException {
    writeCommitsAtOnce(sql);
    return super.tryChange(sql, key, found, write);
  }

  @Override
  boolean insert(Sql sql, RecordKey key, Write write, long now) throws SQLException {
    sql.update(DELETE_EXPIRED, keyOf(key), now);
    try {
      sql.update("INSERT" + INTO, keyOf(key), valuesOf(write, now), now);
      return true;
    } catch (SQLException failure) {
      if (!isDuplicateKey(failure)) {
        throw failure;
      }
      return false;
    }
  }

  @Override
  Optional<Reply> tryLock(Sql sql, RecordKey key) throws SQLException {
    boolean isLocked = !sql.query(LOCK, row -> true, keyOf(key)).isEmpty();
    return Optional.of(read(sql, key)).filter(found -> isLocked || found.current() == null);
  }

  @Override
  Optional<Added> tryAdd(Sql sql, Addition addition) throws SQLException {
    writeCommitsAtOnce(sql);
    return sql.inOneTransaction(inside -> addInTransaction(inside, addition));
  }

  /**
   * H2 keeps a commit in memory for half a second, so a killed process would forget a claim whose
   * effect has run. Set before every write, because the pool can close and reopen the database. It
   * would commit the caller's transaction, with which a write there is kept or lost anyway.
   */
  private void writeCommitsAtOnce(Sql sql) throws SQLException {
    if (onDisk && !sql.isInTransaction()) {
      sql.update("SET WRITE_DELAY 0");
    }
  }

  @Override
  int removeExpired(Sql sql, int limit) throws SQLException {
    return sql.update(
        "DELETE FROM " + NAME + " WHERE expires_at <= " + NOW + " FETCH FIRST ? ROWS ONLY", limit);
  }

  @Override
  boolean isEmbedded() {
    return embedded;
  }
}
