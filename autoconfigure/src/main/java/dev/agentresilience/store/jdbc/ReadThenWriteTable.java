package dev.agentresilience.store.jdbc;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.store.RecordStore.Added;
import dev.agentresilience.store.RecordStore.Addition;
import dev.agentresilience.store.RecordStore.Increment;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.Total;
import dev.agentresilience.store.backend.RecordRules;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads, then writes on condition that nothing has changed, for a database in which one statement
 * cannot do both.
 */
abstract class ReadThenWriteTable extends RecordTable {

  /** Follows the verb of an insert, and takes a key, {@link #valuesOf} and the time. */
  static final String INTO =
      " INTO %s (key_prefix, kind, id, revision, content, state, group_id, due_at, expires_at, created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
          .formatted(NAME);

  private static final String UPDATE =
      "UPDATE %s SET revision = ?, content = ?, state = ?, group_id = ?, due_at = ?, expires_at = ? WHERE %s AND revision = ?"
          .formatted(NAME, KEY_MATCHES);
  private static final String UPDATE_TOTAL =
      "UPDATE %s SET content = ? WHERE %s".formatted(NAME, KEY_MATCHES);
  private static final String DELETE =
      "DELETE FROM %s WHERE %s AND revision = ?".formatted(NAME, KEY_MATCHES);

  ReadThenWriteTable(String prefix, String now, String schemaScript) {
    super(prefix, now, schemaScript);
  }

  /** Takes the place of an expired row. False where another writer's is in the way. */
  abstract boolean insert(Sql sql, RecordKey key, Write write, long now) throws SQLException;

  /** Reads a record and locks its row, if it has one. Empty where another writer came between. */
  abstract Optional<Reply> tryLock(Sql sql, RecordKey key) throws SQLException;

  @Override
  final Optional<Reply> tryWrite(Sql sql, RecordKey key, @Nullable String expected, Write write)
      throws SQLException {
    return readAndChange(sql, key, expected, write);
  }

  @Override
  final Optional<Reply> tryDelete(Sql sql, RecordKey key, String expected) throws SQLException {
    return readAndChange(sql, key, expected, null);
  }

  private Optional<Reply> readAndChange(
      Sql sql, RecordKey key, @Nullable String expected, @Nullable Write write)
      throws SQLException {
    Reply found = read(sql, key);
    Optional<Reply> decided = replyIfDecided(found, expected, write);
    return decided.isPresent() ? decided : tryChange(sql, key, found, write);
  }

  /** Writes or, with null, removes a record that is still as it was found. */
  Optional<Reply> tryChange(Sql sql, RecordKey key, Reply found, @Nullable Write write)
      throws SQLException {
    long now = found.now();
    StoredRecord old = found.current();
    if (write == null) {
      int deleted = sql.update(DELETE, keyOf(key), requireNonNull(old).revision());
      return deleted == 1 ? Optional.of(new Reply(true, null, now)) : Optional.empty();
    }
    boolean changed =
        old == null
            ? insert(sql, key, write, now)
            : sql.update(UPDATE, valuesOf(write, now), keyOf(key), old.revision()) == 1;
    return changed
        ? Optional.of(written(key, write, old == null ? now : old.createdAt(), now))
        : Optional.empty();
  }

  /** Locks the totals and changes them. The transaction must see what others have committed. */
  final Optional<Added> addInTransaction(Sql sql, Addition addition) throws SQLException {
    // Read before the locks are taken, since every other addition waits while they are held.
    Reply seen = read(sql, addition.key());
    Map<String, Reply> found = new HashMap<>();
    for (Increment each : inLockingOrder(addition)) {
      Optional<Reply> total = tryLock(sql, Total.key(each.id()));
      if (total.isEmpty()) {
        return Optional.empty();
      }
      found.put(each.id(), total.get());
    }
    List<Total> before =
        addition.increments().stream()
            .map(each -> Total.of(requireNonNull(found.get(each.id())).current()))
            .toList();
    List<Total> after = RecordRules.totalsAfter(addition, before);
    if (after == null || replyIfDecided(seen, addition.expected(), addition.write()).isPresent()) {
      // An earlier delivery may have ended while this one waited, and be what fills the total.
      Reply latest = read(sql, addition.key());
      Optional<Reply> decided = replyIfDecided(latest, addition.expected(), addition.write());
      return decided.isPresent() || after == null
          ? Optional.of(new Added(decided.orElse(latest), before))
          : Optional.empty();
    }
    Optional<Reply> changed = tryChange(sql, addition.key(), seen, addition.write());
    boolean whole = changed.isPresent();
    // In that order again, since a total that is new is locked only by its insert.
    for (Increment each : inLockingOrder(addition)) {
      whole = whole && put(sql, each, requireNonNull(found.get(each.id())));
    }
    return whole ? changed.map(reply -> new Added(reply, after)) : Optional.empty();
  }

  /** False where another writer has created the total meanwhile. */
  private boolean put(Sql sql, Increment increment, Reply locked) throws SQLException {
    RecordKey key = Total.key(increment.id());
    Total total = Total.of(locked.current()).plus(increment.change());
    if (locked.current() == null) {
      return insert(sql, key, increment.creating(total), locked.now());
    }
    // The count says nothing: a driver may leave out a row whose content stays the same.
    sql.update(UPDATE_TOTAL, parameterOf(total.json()), keyOf(key));
    return true;
  }

  @Override
  final void create(Sql sql, String script) throws SQLException {
    sql.execute(script);
  }

  @Override
  final boolean isMissingTable(SQLException failure) {
    return failure.getSQLState() != null && failure.getSQLState().startsWith("42S0");
  }
}
