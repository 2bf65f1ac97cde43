package dev.agentresilience.store.jdbc;

import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.backend.RecordRules;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One statement both makes a change and, if it cannot, returns the record that stood in its way.
 * That record comes from the statement's snapshot, so a writer that loses a close race sees a
 * record that allowed its change, and tries again.
 */
final class PostgresTable extends RecordTable {

  private static final String NOW =
      "CAST(floor(extract(epoch FROM statement_timestamp()) * 1000) AS BIGINT)";

  /** The first test keeps a replay from locking the row, and so from writing to the log. */
  private static final String INSERT =
      changeOrRead(
          """
          INSERT INTO $TABLE AS existing
            (key_prefix, kind, id, revision, content, state, group_id, due_at, expires_at, created_at)
          SELECT ?, ?, ?, ?, ?, ?, ?, $NOW + ?, $NOW + ?, $NOW WHERE NOT EXISTS (SELECT FROM live)
          ON CONFLICT (key_prefix, kind, id) DO UPDATE SET
            revision = excluded.revision, content = excluded.content, created_at = excluded.created_at,
            state = excluded.state, group_id = excluded.group_id, due_at = excluded.due_at,
            expires_at = excluded.expires_at
          WHERE existing.expires_at <= $NOW
          """);

  private static final String UPDATE =
      changeOrRead(
          """
          UPDATE $TABLE SET
            revision = ?, content = ?, state = ?, group_id = ?, due_at = $NOW + ?, expires_at = $NOW + ?
          WHERE $LIVE_RECORD AND revision = ? AND revision <> ?
          """);

  /**
   * It passes over locked rows, so two of these cannot wait for each other. The subqueries hide the
   * arrays' length, for which the server would otherwise plan each execution anew.
   */
  private static final String UPDATE_MANY =
      expand(
          """
          UPDATE $TABLE AS target SET
            revision = given.revision, content = given.content, state = given.state,
            group_id = given.group_id, due_at = $NOW + given.due_in, expires_at = $NOW + given.expires_in
          FROM unnest((SELECT ?::text[]), (SELECT ?::text[]), (SELECT ?::text[]), (SELECT ?::text[]),
              (SELECT ?::text[]), (SELECT ?::text[]), (SELECT ?::text[]), (SELECT ?::bigint[]),
              (SELECT ?::bigint[])) WITH ORDINALITY
            AS given (kind, id, expected, revision, content, state, group_id, due_in, expires_in, place)
          WHERE target.ctid = (
            SELECT ctid FROM $TABLE
            WHERE key_prefix = ? AND kind = given.kind AND id = given.id AND revision = given.expected
              AND revision <> given.revision AND (expires_at IS NULL OR expires_at > $NOW)
            FOR UPDATE SKIP LOCKED)
          RETURNING given.place, target.created_at, $NOW AS store_time
          """);

  /** It reads nothing, and so takes the server less time than the one that also finds a winner. */
  private static final String INSERT_NEW =
      expand(
          """
          INSERT INTO $TABLE
            (key_prefix, kind, id, revision, content, state, group_id, due_at, expires_at, created_at)
          VALUES (?, ?, ?, ?, ?, ?, ?, $NOW + ?, $NOW + ?, $NOW)
          ON CONFLICT DO NOTHING RETURNING created_at
          """);

  /**
   * The order keeps two of these from waiting for each other. A row that is in the way, even an
   * expired one, is left to the single statement.
   */
  private static final String INSERT_MANY =
      expand(
          """
          WITH given AS (
            SELECT * FROM unnest((SELECT ?::text[]), (SELECT ?::text[]), (SELECT ?::text[]),
                (SELECT ?::text[]), (SELECT ?::text[]), (SELECT ?::text[]), (SELECT ?::text[]),
                (SELECT ?::bigint[]), (SELECT ?::bigint[])) WITH ORDINALITY
              AS given (kind, id, expected, revision, content, state, group_id, due_in, expires_in, place)),
          created AS (
            INSERT INTO $TABLE
              (key_prefix, kind, id, revision, content, state, group_id, due_at, expires_at, created_at)
            SELECT ?, kind, id, revision, content, state, group_id, $NOW + due_in, $NOW + expires_in, $NOW
            FROM given ORDER BY kind, id
            ON CONFLICT DO NOTHING
            RETURNING kind COLLATE "default", id COLLATE "default", revision, created_at)
          SELECT place, created_at, $NOW AS store_time FROM given JOIN created USING (kind, id, revision)
          """);

  private static final String DELETE =
      changeOrRead("DELETE FROM $TABLE WHERE $LIVE_RECORD AND revision = ?");

  private static final String REMOVE_EXPIRED =
      expand(
          """
          DELETE FROM $TABLE WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM $TABLE WHERE expires_at <= $NOW
            ORDER BY expires_at LIMIT ? FOR UPDATE SKIP LOCKED))
          """);

  PostgresTable(String prefix) {
    super(prefix, NOW, "schema-postgresql.sql");
  }

  private static String changeOrRead(String change) {
    return expand(
        """
        WITH live AS (SELECT id, revision, content, created_at, due_at FROM $TABLE WHERE $LIVE_RECORD),
        changed AS (%s RETURNING created_at)
        SELECT $NOW AS store_time, (SELECT created_at FROM changed) AS changed_created_at, live.*
        FROM (SELECT 1) always_a_row LEFT JOIN live ON NOT EXISTS (SELECT FROM changed)
        """
            .formatted(change));
  }

  private static String expand(String template) {
    return template
        .replace("$TABLE", NAME)
        .replace("$LIVE_RECORD", KEY_MATCHES + " AND " + isLive(NOW))
        .replace("$NOW", NOW);
  }

  @Override
  Optional<Reply> tryWrite(Sql sql, RecordKey key, @Nullable String expected, Write write)
      throws SQLException {
    Sql.RowReader<Optional<Reply>> reader =
        row ->
            changed(row)
                ? Optional.of(
                    written(
                        key, write, row.getLong("changed_created_at"), row.getLong("store_time")))
                : replyIfDecided(unchanged(row), expected, write);
    List<String> id = keyOf(key);
    List<Object> values = valuesOf(write, 0);
    return expected == null
        ? sql.query(INSERT, reader, id, id, values).get(0)
        : sql.query(UPDATE, reader, id, values, id, expected, write.revision()).get(0);
  }

  @Override
  Optional<Reply> tryCreate(Sql sql, RecordKey key, Write write) throws SQLException {
    List<Long> created =
        sql.query(INSERT_NEW, row -> row.getLong("created_at"), keyOf(key), valuesOf(write, 0));
    return created.isEmpty()
        ? tryWrite(sql, key, null, write)
        : Optional.of(written(key, write, created.get(0), created.get(0)));
  }

  @Override
  Map<Integer, Reply> replaceTogether(Sql sql, List<Replacement> all) throws SQLException {
    Map<Integer, Reply> replies = new HashMap<>();
    for (boolean creates : List.of(true, false)) {
      List<Integer> indexes =
          IntStream.range(0, all.size())
              .filter(index -> (all.get(index).expected() == null) == creates)
              .boxed()
              .toList();
      if (!indexes.isEmpty()) {
        together(sql, creates ? INSERT_MANY : UPDATE_MANY, indexes.stream().map(all::get).toList())
            .forEach((place, reply) -> replies.put(indexes.get(place), reply));
      }
    }
    return replies;
  }

  private Map<Integer, Reply> together(Sql sql, String statement, List<Replacement> all)
      throws SQLException {
    List<Columns> columns = all.stream().map(each -> Columns.of(each.write(), 0)).toList();
    return sql
        .query(
            statement,
            row -> {
              int index = row.getInt("place") - 1;
              Replacement made = all.get(index);
              return Map.entry(
                  index,
                  written(
                      made.key(),
                      made.write(),
                      row.getLong("created_at"),
                      row.getLong("store_time")));
            },
            all.stream().map(each -> each.key().kind()).toArray(String[]::new),
            all.stream().map(each -> each.key().id()).toArray(String[]::new),
            all.stream().map(Replacement::expected).toArray(String[]::new),
            all.stream().map(each -> each.write().revision()).toArray(String[]::new),
            all.stream().map(each -> each.write().json()).toArray(String[]::new),
            columns.stream().map(Columns::state).toArray(String[]::new),
            columns.stream().map(Columns::group).toArray(String[]::new),
            columns.stream().map(Columns::dueAt).toArray(Long[]::new),
            columns.stream().map(Columns::expiresAt).toArray(Long[]::new),
            prefix)
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  @Override
  Optional<Reply> tryDelete(Sql sql, RecordKey key, String expected) throws SQLException {
    Sql.RowReader<Optional<Reply>> reader =
        row ->
            changed(row)
                ? Optional.of(new Reply(true, null, row.getLong("store_time")))
                : replyIfDecided(unchanged(row), expected, null);
    return sql.query(DELETE, reader, keyOf(key), keyOf(key), expected).get(0);
  }

  /**
   * Only the index by group serves these comparisons of rows. Given equalities, a planner whose
   * statistics know of no steps yet reads those of all runs. Other kinds keep the equalities, since
   * this scan can go on to the end of a group, where they have further lists.
   */
  @Override
  String rangeOf(Query query, Cursor after, List<Object> parameters) {
    String group = query.group();
    if (group == null || !RecordRules.isStep(query.kind())) {
      return super.rangeOf(query, after, parameters);
    }
    List<Object> list = List.of(group, query.state(), prefix, query.kind());
    parameters.addAll(list);
    Collections.addAll(parameters, after.dueAt(), after.id());
    parameters.addAll(list);
    return "group_id IS NOT NULL"
        + " AND (group_id, state, key_prefix, kind, due_at, id) > (?, ?, ?, ?, ?, ?)"
        + " AND (group_id, state, key_prefix, kind) <= (?, ?, ?, ?)";
  }

  private static boolean changed(ResultSet row) throws SQLException {
    return row.getObject("changed_created_at") != null;
  }

  @Override
  int removeExpired(Sql sql, int limit) throws SQLException {
    return sql.update(REMOVE_EXPIRED, limit);
  }

  @Override
  void create(Sql sql, String script) throws SQLException {
    // IF NOT EXISTS alone fails when two processes start together.
    sql.execute("SELECT pg_advisory_xact_lock(" + NAME.hashCode() + ");\n" + script);
  }

  @Override
  boolean isMissingTable(SQLException failure) {
    return "42P01".equals(failure.getSQLState());
  }

  @Override
  boolean isEmbedded() {
    return false;
  }
}
