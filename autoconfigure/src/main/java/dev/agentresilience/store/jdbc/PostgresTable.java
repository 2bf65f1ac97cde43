package dev.agentresilience.store.jdbc;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.store.RecordStore.Added;
import dev.agentresilience.store.RecordStore.Addition;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Increment;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.Total;
import dev.agentresilience.store.backend.RecordRules;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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

  /**
   * Locking a row gives its latest content, whatever the statement's snapshot holds. A row that the
   * snapshot lacks cannot be locked, so if another writer has created it, the insert fails the
   * whole statement. The reservation is the first row, and has its content given; the others are
   * totals.
   */
  private static final String ADD =
      expand(
              """
              WITH found AS MATERIALIZED (
                SELECT given.*, old.expires_at AS old_expires_at, old.id IS NOT NULL AS has_row,
                  CASE WHEN old.live THEN old.revision END AS old_revision,
                  CASE WHEN old.live THEN old.content END AS old_content,
                  CASE WHEN old.live THEN old.created_at ELSE $NOW END AS created_at, old.due_at AS old_due_at
                FROM unnest((SELECT ?::text[]), (SELECT ?::text[]), (SELECT ?::text[]), (SELECT ?::text[]),
                    (SELECT ?::text[]), (SELECT ?::text[]), (SELECT ?::bigint[]), (SELECT ?::bigint[]),
                    (SELECT ?::text[]::numeric[]), (SELECT ?::text[]::numeric[]), (SELECT ?::text[]::numeric[]))
                  AS given (kind, id, revision, content, state, group_id, due_in, expires_in, spent, reserved, most)
                LEFT JOIN LATERAL (
                  SELECT *, coalesce(expires_at > $NOW, true) AS live FROM $TABLE
                  WHERE key_prefix = ? AND kind = given.kind AND id = given.id FOR UPDATE) old ON true),
              next AS MATERIALIZED (
                SELECT found.*, spent IS NOT NULL AND old_content IS NOT NULL AS keeps_times,
                  coalesce('{"v":1,"spent":' || new_spent || ',"reserved":' || new_reserved || '}', content) AS new_content,
                  CASE WHEN spent IS NULL THEN coalesce(old_revision, '') = ?
                    ELSE (old_content IS NULL OR amounts IS NOT NULL) AND coalesce(new_spent + new_reserved <= most, true)
                  END AS fits
                FROM found, regexp_match(old_content, '$FORM') amounts, LATERAL (SELECT
                  round(greatest(0 * spent, spent + coalesce(amounts[1]::numeric, 0)), 12) AS new_spent,
                  round(greatest(0 * spent, reserved + coalesce(amounts[2]::numeric, 0)), 12) AS new_reserved) sums),
              allowed AS (SELECT * FROM next WHERE (SELECT bool_and(fits) FROM next)),
              inserted AS (
                INSERT INTO $TABLE
                  (key_prefix, kind, id, revision, content, state, group_id, due_at, expires_at, created_at)
                SELECT ?, kind, id, revision, new_content, state, group_id, $NOW + due_in, $NOW + expires_in, $NOW
                FROM allowed WHERE NOT has_row),
              updated AS (
                INSERT INTO $TABLE
                  (key_prefix, kind, id, revision, content, state, group_id, due_at, expires_at, created_at)
                SELECT ?, kind, id, revision, new_content, state, group_id,
                  CASE WHEN keeps_times THEN old_due_at ELSE $NOW + due_in END,
                  CASE WHEN keeps_times THEN old_expires_at ELSE $NOW + expires_in END, created_at
                FROM allowed WHERE has_row AND new_content IS NOT NULL
                ON CONFLICT (key_prefix, kind, id) DO UPDATE SET
                  revision = excluded.revision, content = excluded.content, created_at = excluded.created_at,
                  state = excluded.state, group_id = excluded.group_id, due_at = excluded.due_at,
                  expires_at = excluded.expires_at),
              removed AS (
                DELETE FROM $TABLE WHERE key_prefix = ? AND kind = ?
                  AND id = (SELECT id FROM allowed WHERE new_content IS NULL))
              SELECT $NOW AS store_time, EXISTS (SELECT FROM allowed) AS is_added, kind, id AS given_id,
                CASE WHEN old_content IS NOT NULL THEN id END AS id, old_revision AS revision,
                old_content AS content, created_at, old_due_at AS due_at
              FROM found
              """)
          .replace("$FORM", Total.FORM);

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
    List<Object> id = keyOf(key);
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

  @Override
  Optional<Added> tryAdd(Sql sql, Addition addition) throws SQLException {
    record Found(RecordKey key, Reply before, boolean isAdded) {}
    List<Found> rows;
    try {
      rows =
          sql.query(
              ADD,
              row ->
                  new Found(
                      new RecordKey(row.getString("kind"), row.getString("given_id")),
                      unchanged(row),
                      row.getBoolean("is_added")),
              arraysOf(addition),
              prefix,
              Objects.requireNonNullElse(addition.expected(), ""),
              List.of(prefix, prefix, prefix, Addition.KIND));
    } catch (SQLException failure) {
      if (isDuplicateKey(failure)) {
        return Optional.empty();
      }
      throw failure;
    }
    Map<RecordKey, Reply> found =
        rows.stream().collect(Collectors.toMap(Found::key, Found::before));
    List<Total> before =
        addition.increments().stream()
            .map(each -> Total.of(requireNonNull(found.get(Total.key(each.id()))).current()))
            .toList();
    Reply seen = requireNonNull(found.get(addition.key()));
    Write write = addition.write();
    if (!rows.get(0).isAdded()) {
      return Optional.of(
          new Added(replyIfDecided(seen, addition.expected(), write).orElse(seen), before));
    }
    long createdAt = seen.current() == null ? seen.now() : seen.current().createdAt();
    return Optional.of(
        new Added(
            write == null
                ? new Reply(true, null, seen.now())
                : written(addition.key(), write, createdAt, seen.now()),
            requireNonNull(RecordRules.totalsAfter(addition, before))));
  }

  /** The columns of {@code given} in {@link #ADD}. */
  @SuppressWarnings("NullAway") // On JDK 17 it cannot see that an array's elements may be null.
  private static List<Object> arraysOf(Addition addition) {
    List<Increment> increments = inLockingOrder(addition);
    int rows = increments.size() + 1;
    String[][] texts = new String[6][rows];
    Long[][] times = new Long[2][rows];
    String[][] amounts = new String[3][rows];
    for (int row = 0; row < rows; row++) {
      Increment total = row == 0 ? null : increments.get(row - 1);
      Write write = total == null ? addition.write() : total.creating(Total.ZERO);
      texts[0][row] = total == null ? Addition.KIND : Total.KIND;
      texts[1][row] = total == null ? addition.id() : total.id();
      if (write != null) {
        Columns columns = Columns.of(write, 0);
        texts[2][row] = write.revision();
        texts[3][row] = write.json();
        texts[4][row] = columns.state();
        texts[5][row] = columns.group();
        times[0][row] = columns.dueAt();
        times[1][row] = columns.expiresAt();
      }
      if (total != null) {
        amounts[0][row] = total.change().spent().toPlainString();
        amounts[1][row] = total.change().reserved().toPlainString();
        amounts[2][row] = total.limit() == null ? null : total.limit().toPlainString();
      }
    }
    return Stream.<Object[]>of(texts, times, amounts).flatMap(Arrays::stream).toList();
  }

  /**
   * Only the index by group serves these comparisons of rows. Given equalities, a planner whose
   * statistics know of no steps yet reads those of all runs. Other kinds keep the equalities, since
   * this scan can go on to the end of a group, where they have further lists.
   */
  @Override
  String rangeOf(Query query, Cursor after, List<Object> parameters) {
    String group = query.group();
    if (group == null || !query.bulk()) {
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
