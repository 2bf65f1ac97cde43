package dev.agentresilience.store.jdbc;

import dev.agentresilience.store.RecordStore.Added;
import dev.agentresilience.store.RecordStore.Addition;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads, then writes on condition that nothing has changed. Round trips cost nothing here. */
final class H2Table extends RecordTable {

  private static final String NOW =
      "CAST(FLOOR(EXTRACT(EPOCH FROM CURRENT_TIMESTAMP) * 1000) AS BIGINT)";
  private static final String UPDATE =
      "UPDATE %s SET revision = ?, content = ?, state = ?, group_id = ?, due_at = ?, expires_at = ? WHERE %s AND revision = ?"
          .formatted(NAME, KEY_MATCHES);
  private static final String DELETE = "DELETE FROM " + NAME + " WHERE " + KEY_MATCHES;

  private final boolean embedded;
  private final boolean onDisk;

  H2Table(String prefix, String url) {
    super(prefix, NOW, "schema-h2.sql");
    embedded = !url.startsWith("jdbc:h2:tcp:") && !url.startsWith("jdbc:h2:ssl:");
    onDisk = !url.startsWith("jdbc:h2:mem:") && !url.contains("/mem:");
  }

  @Override
  Optional<Reply> tryWrite(Sql sql, RecordKey key, @Nullable String expected, Write write)
      throws SQLException {
    Reply found = read(sql, key);
    Optional<Reply> decided = replyIfDecided(found, expected, write);
    if (decided.isPresent()) {
      return decided;
    }
    writeCommitsAtOnce(sql);
    long now = found.now();
    StoredRecord old = found.current();
    boolean changed =
        old == null
            ? insert(sql, key, write, now)
            : sql.update(UPDATE, valuesOf(write, now), keyOf(key), old.revision()) == 1;
    return changed
        ? Optional.of(written(key, write, old == null ? now : old.createdAt(), now))
        : Optional.empty();
  }

  @Override
  Optional<Added> tryAdd(Sql sql, Addition addition) throws SQLException {
    writeCommitsAtOnce(sql);
    return super.tryAdd(sql, addition);
  }

  @Override
  Optional<Reply> tryDelete(Sql sql, RecordKey key, String expected) throws SQLException {
    Reply found = read(sql, key);
    Optional<Reply> decided = replyIfDecided(found, expected, null);
    if (decided.isPresent()) {
      return decided;
    }
    writeCommitsAtOnce(sql);
    int deleted = sql.update(DELETE + " AND revision = ?", keyOf(key), expected);
    return deleted == 1 ? Optional.of(new Reply(true, null, found.now())) : Optional.empty();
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
  void create(Sql sql, String script) throws SQLException {
    sql.execute(script);
  }

  @Override
  boolean isMissingTable(SQLException failure) {
    return failure.getSQLState() != null && failure.getSQLState().startsWith("42S0");
  }

  @Override
  boolean isEmbedded() {
    return embedded;
  }
}
