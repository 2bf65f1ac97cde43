package dev.agentresilience.store.jdbc;

import dev.agentresilience.store.RecordStore.Added;
import dev.agentresilience.store.RecordStore.Addition;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.Write;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The table in MySQL and MariaDB. Under their default, REPEATABLE READ, a statement that would lock
 * a missing row locks the gap around it, which holds up the inserts of other records. So in a
 * caller's transaction this locks only rows that it has found.
 */
final class MySqlTable extends ReadThenWriteTable {

  /** UNIX_TIMESTAMP(NOW(3)) goes through the session's zone, in which an hour can come twice. */
  private static final String NOW =
      "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(3)) DIV 1000)";

  /** A duplicate is no error here, since MariaDB's driver logs a warning for every error. */
  private static final String INSERT = "INSERT IGNORE" + INTO;

  private static final String REPLACE_EXPIRED =
      "UPDATE %s SET revision = ?, content = ?, state = ?, group_id = ?, due_at = ?, expires_at = ?, created_at = ? WHERE %s AND expires_at <= ?"
          .formatted(NAME, KEY_MATCHES);

  /** A plain DELETE may scan the table, and then waits for every row that is not yet committed. */
  private static final String REMOVE_EXPIRED =
      """
      DELETE %1$s FROM (
        SELECT key_prefix, kind, id FROM %1$s FORCE INDEX (%1$s_by_expiry)
        WHERE expires_at <= %2$s ORDER BY expires_at LIMIT ? FOR UPDATE SKIP LOCKED) expired
      STRAIGHT_JOIN %1$s FORCE INDEX (PRIMARY)
        ON %1$s.key_prefix = expired.key_prefix AND %1$s.kind = expired.kind AND %1$s.id = expired.id
      WHERE expires_at <= %2$s
      """
          .formatted(NAME, NOW);

  private static final String SHARED_LOCK = "LOCK IN SHARE MODE";

  /** So many characters fit in a packet of 1 MiB, the lowest default that a server has had. */
  private static final int SURELY_SMALL = 128 * 1024;

  private static final int REST_OF_STATEMENT = 4_096;

  private final long mostIdleSeconds;

  MySqlTable(String prefix, Duration timeout) {
    super(prefix, NOW, "schema-mysql.sql");
    mostIdleSeconds = Math.min(timeout.toSeconds() + 1, Duration.ofHours(1).toSeconds());
  }

  /** As bytes, because a connection's character set turns what it lacks into question marks. */
  @Override
  Object parameterOf(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  @Override
  String contentOf(ResultSet row) throws SQLException {
    return new String(row.getBytes("content"), StandardCharsets.UTF_8);
  }

  /** Only a read with a lock sees what has been committed since a transaction's first read. */
  @Override
  Reply read(Sql sql, RecordKey key) throws SQLException {
    return read(sql, key, sql.hasLostRaceFor(key) ? SHARED_LOCK : "");
  }

  @Override
  Optional<Reply> tryChange(Sql sql, RecordKey key, Reply found, @Nullable Write write)
      throws SQLException {
    if (write != null && write.json().length() > SURELY_SMALL) {
      checkFitsInPacket(sql, write);
    }
    Optional<Reply> changed = super.tryChange(sql, key, found, write);
    if (changed.isEmpty()) {
      sql.noteLostRaceFor(key);
    }
    return changed;
  }

  /** The server would hang up without saying why. A driver may send each byte as two. */
  private static void checkFitsInPacket(Sql sql, Write write) throws SQLException {
    long needed = 2L * write.json().getBytes(StandardCharsets.UTF_8).length + REST_OF_STATEMENT;
    long allowed = sql.query("SELECT @@max_allowed_packet", row -> row.getLong(1)).get(0);
    if (needed > allowed) {
      throw new SQLException(
          "a record needs a max_allowed_packet of %d bytes, and the server's is %d"
              .formatted(needed, allowed));
    }
  }

  /**
   * Transactions that meet the same row each get a shared lock on it. They would deadlock if they
   * all went on to an update, so that is sent only for a row that has expired.
   */
  @Override
  boolean insert(Sql sql, RecordKey key, Write write, long now) throws SQLException {
    return sql.update(INSERT, keyOf(key), valuesOf(write, now), now) == 1
        || (read(sql, key, SHARED_LOCK).current() == null
            && sql.update(REPLACE_EXPIRED, valuesOf(write, now), now, keyOf(key), now) == 1);
  }

  @Override
  Optional<Reply> tryLock(Sql sql, RecordKey key) throws SQLException {
    return Optional.of(read(sql, key, "FOR UPDATE"));
  }

  @Override
  Optional<Added> tryAdd(Sql sql, Addition addition) throws SQLException {
    return inOwnTransaction(sql, inside -> addInTransaction(inside, addition));
  }

  @Override
  int removeExpired(Sql sql, int limit) throws SQLException {
    return inOwnTransaction(sql, inside -> Optional.of(inside.update(REMOVE_EXPIRED, limit)))
        .orElseThrow();
  }

  /**
   * READ COMMITTED locks no gaps. If this process freezes or loses its network meanwhile, the
   * server soon hangs up, where by default it would keep the totals locked for eight hours.
   */
  <T> Optional<T> inOwnTransaction(Sql sql, Sql.Work<T> work) throws SQLException {
    sql.execute(
        "SET @agent_resilience_wait = @@SESSION.wait_timeout, SESSION wait_timeout = "
            + mostIdleSeconds);
    Sql.Cleanup restore = () -> sql.execute("SET SESSION wait_timeout = @agent_resilience_wait");
    try (restore) {
      return sql.inOneTransaction(
          inside -> {
            inside.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
            return work.runOn(inside);
          });
    }
  }

  /** Left to itself, the planner may read a whole list for one page of it. */
  @Override
  String selectOfPage(Query query, String columns, String where) {
    return "SELECT %s FROM %s FORCE INDEX (%s) WHERE %s ORDER BY due_at, id LIMIT ?"
        .formatted(
            columns, NAME, NAME + (query.group() == null ? "_by_state" : "_by_group"), where);
  }

  @Override
  boolean isEmbedded() {
    return false;
  }
}
