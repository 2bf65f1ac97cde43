package dev.agentresilience.store.jdbc;

import dev.agentresilience.context.ThreadPools;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.backend.RecordRules;
import dev.agentresilience.store.backend.RequestQueue;
import dev.agentresilience.store.backend.StoreBreaker;
import dev.agentresilience.store.backend.StoreRequest;
import dev.agentresilience.time.PeriodicJob;
import dev.agentresilience.time.Timekeeper;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Records in a database. Statements run on the store's own threads, in no caller's transaction. */
public final class JdbcRecordStore extends TableRecordStore implements AutoCloseable {

  /** The longest key prefix that the table holds. */
  public static final int MAX_KEY_PREFIX = 200;

  static final int WORKERS = 4;

  /** Additions wait for each other at the same rows, and so must not occupy the workers. */
  static final int ADDERS = 2;

  static final int SWEEP_BATCH = 500;
  static final Duration SWEEP_INTERVAL = Duration.ofSeconds(10);
  static final Duration SWEEP_PAUSE = Duration.ofMillis(50);

  /** How long after its caller has given up a worker still waits for a silent server. */
  private static final Duration NETWORK_TIMEOUT_MARGIN = Duration.ofSeconds(5);

  /** A serialization failure under strict isolation, a deadlock, and H2's concurrent update. */
  private static final Set<String> LOST_A_RACE = Set.of("40001", "40P01", "90131");

  private static final Log log = LogFactory.getLog(JdbcRecordStore.class);

  private static final boolean HAS_SPRING_JDBC =
      ClassUtils.isPresent(
          "org.springframework.jdbc.datasource.ConnectionHolder",
          JdbcRecordStore.class.getClassLoader());

  private final DataSource dataSource;
  private final Runnable closePool;

  private final int networkTimeoutMillis;
  private final JdbcProbe probe;
  private final StoreBreaker breaker;
  private final ExecutorService workers =
      ThreadPools.fixed("agent-store-jdbc-", WORKERS, RequestQueue.MOST_WAITING);
  private final ExecutorService adders =
      ThreadPools.fixed("agent-store-totals-", ADDERS, RequestQueue.MOST_WAITING);
  private final Replacements replacements = new Replacements(workers, this::replace);
  private final PeriodicJob sweeps;

  /** On the application's data source, which stays open. The settings must have a key prefix. */
  public JdbcRecordStore(DataSource dataSource, StoreSettings settings, Timekeeper time) {
    this(dataSource, () -> {}, settings, time);
  }

  JdbcRecordStore(
      DataSource dataSource, Runnable closePool, StoreSettings settings, Timekeeper time) {
    this.dataSource = dataSource;
    this.closePool = closePool;
    sweeps = PeriodicJob.withOwnWaits(time, SWEEP_INTERVAL, this::sweep);
    long networkTimeout = Timekeeper.nanosOf(settings.timeout()) + NETWORK_TIMEOUT_MARGIN.toNanos();
    networkTimeoutMillis =
        (int) Math.min(TimeUnit.NANOSECONDS.toMillis(networkTimeout), Integer.MAX_VALUE);
    probe = new JdbcProbe(dataSource, settings, networkTimeoutMillis);
    breaker = new StoreBreaker("The database", settings.timeout(), time, probe);
  }

  /** On a small pool of its own, for {@code store.jdbc.url}. Needs HikariCP. */
  public static JdbcRecordStore withOwnPool(StoreSettings settings, Timekeeper time) {
    return JdbcConnectionPool.open(settings, time);
  }

  /**
   * Says so if the store does not run on this database. For start-up: it waits for a connection, 5
   * s at most, and leaves a database that is down to the probe.
   */
  public @Nullable String whyUnsupported() {
    Database database = Database.behind(dataSource);
    return database == null || database.isSupported()
        ? null
        : JdbcProbe.whyUnsupported(database.product());
  }

  /**
   * The records inside the thread's transaction, or null where that does not reach this store's
   * table. It blocks.
   */
  public @Nullable RecordStore inCallersTransaction() {
    try {
      Connection connection = HAS_SPRING_JDBC ? CallersConnection.of(dataSource) : null;
      if (connection == null) {
        return null;
      }
      if (probe.location() == null) {
        // The first request has the table checked, and created if need be.
        StoreFailures.await(now());
      }
      Sql sql = new Sql(connection);
      if (!sql.location().equals(probe.location())) {
        return null;
      }
      CallersConnection.commitIfTooLate(connection);
      return new JoinedRecordStore(probe.table(connection), sql);
    } catch (SQLException failure) {
      throw JoinedRecordStore.refusal(failure);
    }
  }

  @Override
  protected CompletableFuture<Reply> write(RecordKey key, @Nullable String expected, Write write) {
    if (expected == null && !write.bulk()) {
      return submit(writing(key, null, write), RecordRules.beginsEffect(key, null));
    }
    return breaker.call(
        request -> replacements.add(new Replacement(key, expected, write, request)));
  }

  private void replaceAlone(Replacement one) {
    answer(
        one.request(),
        (table, sql) ->
            one.expected() == null
                ? table.tryCreate(sql, one.key(), one.write())
                : table.tryWrite(sql, one.key(), one.expected(), one.write()));
  }

  /** Those that have queued up share a statement and a commit, which cost more than their rows. */
  private void replace(List<Replacement> queued) {
    if (queued.size() == 1) {
      replaceAlone(queued.get(0));
      return;
    }
    List<Replacement> sent = queued;
    Map<Integer, Reply> replies = Map.of();
    try (Connection connection = dataSource.getConnection();
        Sql sql = new Sql(connection, networkTimeoutMillis)) {
      RecordTable table = probe.table(connection);
      sent = queued.stream().filter(each -> each.request().maySend()).toList();
      replies = table.replaceTogether(sql, sent);
    } catch (SQLException | RuntimeException failure) {
      // One of them may be at fault, and a write is safe to deliver twice.
      log.debug("Writes could not be made together", failure);
    }
    for (int index = 0; index < sent.size(); index++) {
      Replacement each = sent.get(index);
      Reply reply = replies.get(index);
      if (reply != null) {
        each.request().answer().complete(reply);
      } else {
        workers.execute(() -> replaceAlone(each));
      }
    }
  }

  @Override
  protected CompletableFuture<Added> addToTotals(Addition addition) {
    return breaker.call(
        request ->
            adders.execute(() -> answer(request, (table, sql) -> table.tryAdd(sql, addition))));
  }

  @Override
  <T> CompletableFuture<T> submit(Operation<T> operation) {
    return submit(operation, false);
  }

  private <T> CompletableFuture<T> submit(Operation<T> operation, boolean newEffect) {
    return breaker.call(request -> workers.execute(() -> answer(request, operation)), newEffect);
  }

  private <T> void answer(StoreRequest<T> request, Operation<T> operation) {
    if (request.answer().isDone()) {
      return;
    }
    try {
      run(request, operation).ifPresent(request.answer()::complete);
    } catch (SQLException | RuntimeException failure) {
      request.answer().completeExceptionally(failure);
    }
  }

  /** Empty where the request has timed out. */
  private <T> Optional<T> run(StoreRequest<T> request, Operation<T> operation) throws SQLException {
    Optional<T> result = Optional.empty();
    try (Connection connection = dataSource.getConnection();
        Sql sql = new Sql(connection, networkTimeoutMillis)) {
      RecordTable table = probe.table(connection);
      boolean sending = request.maySend();
      while (sending && result.isEmpty() && !request.answer().isDone()) {
        try {
          result = operation.tryOn(table, sql);
        } catch (SQLException failure) {
          if (failure.getSQLState() == null || !LOST_A_RACE.contains(failure.getSQLState())) {
            throw failure;
          }
        }
      }
    }
    return result;
  }

  /** Removes expired records from now on. They are invisible whether or not it has. */
  public void startSweeping() {
    sweeps.startAfter(SWEEP_INTERVAL);
  }

  private CompletableFuture<Duration> sweep() {
    return this.<Integer>submit((table, sql) -> Optional.of(table.removeExpired(sql, SWEEP_BATCH)))
        .thenApply(removed -> removed == SWEEP_BATCH ? SWEEP_PAUSE : SWEEP_INTERVAL);
  }

  public StoreBreaker breaker() {
    return breaker;
  }

  @Override
  public void close() {
    sweeps.stop();
    breaker.close();
    // No interrupt: it would close the file of an embedded database.
    workers.shutdown();
    adders.shutdown();
    closePool.run();
  }
}
