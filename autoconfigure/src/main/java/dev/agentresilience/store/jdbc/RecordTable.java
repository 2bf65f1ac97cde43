package dev.agentresilience.store.jdbc;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Added;
import dev.agentresilience.store.RecordStore.Addition;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Increment;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.backend.RecordRules;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;

/** The SQL that all databases share. A subclass holds what one of them does in its own way. */
abstract class RecordTable {

  static final String NAME = "agent_resilience_record";
  static final String KEY_MATCHES = "key_prefix = ? AND kind = ? AND id = ?";

  final String prefix;
  private final String now;
  private final ClassPathResource schema;

  /** Takes the SQL for the database's time in epoch milliseconds. */
  RecordTable(String prefix, String now, String schemaScript) {
    this.prefix = prefix;
    this.now = now;
    this.schema = new ClassPathResource(schemaScript, RecordStore.class);
  }

  /** Empty where another writer came between, so that the next try will see its record. */
  abstract Optional<Reply> tryWrite(Sql sql, RecordKey key, @Nullable String expected, Write write)
      throws SQLException;

  /** Creates a record that is unlikely to exist. */
  Optional<Reply> tryCreate(Sql sql, RecordKey key, Write write) throws SQLException {
    return tryWrite(sql, key, null, write);
  }

  /**
   * Makes as many of the replacements as it can in one statement, and returns their replies by
   * index. The others are left untouched, to be tried alone.
   */
  Map<Integer, Reply> replaceTogether(Sql sql, List<Replacement> replacements) throws SQLException {
    return Map.of();
  }

  /** Empty where another writer came between. */
  abstract Optional<Reply> tryDelete(Sql sql, RecordKey key, String expected) throws SQLException;

  /** Empty where another writer came between. */
  abstract Optional<Added> tryAdd(Sql sql, Addition addition) throws SQLException;

  static boolean isDuplicateKey(SQLException failure) {
    return "23505".equals(failure.getSQLState());
  }

  /** The same order in every process, so that no two additions wait for each other. */
  static List<Increment> inLockingOrder(Addition addition) {
    return addition.increments().stream().sorted(Comparator.comparing(Increment::id)).toList();
  }

  /** Removes records of any key prefix, so that a retired application's go too. */
  abstract int removeExpired(Sql sql, int limit) throws SQLException;

  abstract void create(Sql sql, String script) throws SQLException;

  abstract boolean isMissingTable(SQLException failure);

  abstract boolean isEmbedded();

  final ClassPathResource schema() {
    return schema;
  }

  /** The parameter for a key prefix or a record's content, which alone may be other than ASCII. */
  Object parameterOf(String text) {
    return text;
  }

  String contentOf(ResultSet row) throws SQLException {
    return row.getString("content");
  }

  /** The parameters of {@link #KEY_MATCHES}. */
  final List<Object> keyOf(RecordKey key) {
    return List.of(parameterOf(prefix), key.kind(), key.id());
  }

  /** The parameters for revision, content, state, group_id, due_at and expires_at. */
  final List<Object> valuesOf(Write write, long origin) {
    Columns columns = Columns.of(write, origin);
    return List.of(
        write.revision(),
        parameterOf(write.json()),
        Sql.text(columns.state()),
        Sql.text(columns.group()),
        Sql.number(columns.dueAt()),
        Sql.number(columns.expiresAt()));
  }

  static String isLive(String now) {
    return "(expires_at IS NULL OR expires_at > " + now + ")";
  }

  final long now(Sql sql) throws SQLException {
    return sql.query("SELECT " + now, row -> row.getLong(1)).get(0);
  }

  Reply read(Sql sql, RecordKey key) throws SQLException {
    return read(sql, key, "");
  }

  final Reply read(Sql sql, RecordKey key, String lockingClause) throws SQLException {
    String select =
        """
        SELECT %s AS store_time, id, revision, content, created_at, due_at
        FROM (SELECT 1 AS one) always_a_row LEFT JOIN %s ON %s AND %s %s
        """
            .formatted(now, NAME, KEY_MATCHES, isLive(now), lockingClause);
    return sql.query(select, this::unchanged, keyOf(key)).get(0);
  }

  final List<StoredRecord> list(Sql sql, Query query) throws SQLException {
    return page(sql, query, "id, revision, content, created_at, due_at", this::stored);
  }

  final List<Cursor> positions(Sql sql, Query query) throws SQLException {
    return page(
        sql, query, "id, due_at", row -> new Cursor(row.getLong("due_at"), row.getString("id")));
  }

  private <T> List<T> page(Sql sql, Query query, String columns, Sql.RowReader<T> reader)
      throws SQLException {
    List<Object> parameters = new ArrayList<>();
    Cursor after = Objects.requireNonNullElse(query.after(), new Cursor(0, ""));
    String where = rangeOf(query, after, parameters) + " AND " + isLive(now);
    if (query.dueOnly()) {
      where += " AND due_at <= " + now;
    }
    parameters.add(query.limit());
    return sql.query(selectOfPage(query, columns, where), reader, parameters);
  }

  /** Its last parameter is the size of the page. */
  String selectOfPage(Query query, String columns, String where) {
    String order =
        (query.group() == null ? "" : "group_id, ") + "state, key_prefix, kind, due_at, id";
    return "SELECT %s FROM %s WHERE %s ORDER BY %s FETCH FIRST ? ROWS ONLY"
        .formatted(columns, NAME, where, order);
  }

  /** The condition for the rest of a list, whose values it adds to the parameters. */
  String rangeOf(Query query, Cursor after, List<Object> parameters) {
    Collections.addAll(
        parameters,
        query.state(),
        parameterOf(prefix),
        query.kind(),
        after.dueAt(),
        after.dueAt(),
        after.id());
    // H2 takes its range and its order from an index only when they are spelt out like this.
    String range =
        "state = ? AND key_prefix = ? AND kind = ? AND due_at >= ? AND (due_at, id) > (?, ?)";
    if (query.group() == null) {
      return range;
    }
    parameters.add(query.group());
    return range + " AND group_id = ?";
  }

  final Reply unchanged(ResultSet row) throws SQLException {
    return new Reply(
        false, row.getString("id") == null ? null : stored(row), row.getLong("store_time"));
  }

  private StoredRecord stored(ResultSet row) throws SQLException {
    return new StoredRecord(
        row.getString("id"),
        row.getString("revision"),
        contentOf(row),
        row.getLong("created_at"),
        row.getLong("due_at"));
  }

  static Reply written(RecordKey key, Write write, long createdAt, long now) {
    Listing listing = write.listing();
    long dueAt = listing == null ? 0 : now + RecordRules.dueInMillis(listing);
    return new Reply(
        true, new StoredRecord(key.id(), write.revision(), write.json(), createdAt, dueAt), now);
  }

  /**
   * The reply where the record as found decides the result, or empty where it allows the change.
   */
  static Optional<Reply> replyIfDecided(
      Reply found, @Nullable String expected, @Nullable Write write) {
    StoredRecord current = found.current();
    String revision = current == null ? null : current.revision();
    if (write != null && write.revision().equals(revision)) {
      return Optional.of(new Reply(true, current, found.now()));
    }
    return Objects.equals(expected, revision) ? Optional.empty() : Optional.of(found);
  }

  /** A write's nullable columns, with its times counted from an origin. */
  record Columns(
      @Nullable String state,
      @Nullable String group,
      @Nullable Long dueAt,
      @Nullable Long expiresAt) {

    static Columns of(Write write, long origin) {
      Listing listing = write.listing();
      Duration expiresIn = write.expiresIn();
      Long expiresAt = expiresIn == null ? null : origin + RecordRules.expiresInMillis(expiresIn);
      return listing == null
          ? new Columns(null, null, null, expiresAt)
          : new Columns(
              listing.state(),
              listing.group(),
              origin + RecordRules.dueInMillis(listing),
              expiresAt);
    }
  }
}
