package dev.agentresilience.task;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.TaskState;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.testing.SwitchedStore;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.data.redis.connection.RedisConnectionFactory;

class TenantTurnsTest {
  @RegisterExtension final Site site = new Site();
  @RegisterExtension final Apps apps = new Apps();
  private final ThreadLocal<String> tenant = new ThreadLocal<>();
  private final List<String> started = new CopyOnWriteArrayList<>();

  static class Reports {
    private final List<String> started;

    Reports(List<String> started) {
      this.started = started;
    }

    @AgentTask
    public void report(String owner) throws IOException {
      started.add(owner);
      if (owner.equals("flaky") && started.size() == 1) {
        throw new IOException("not yet");
      }
    }
  }

  private AgentTasks submitter(App app) {
    return app.bean(AgentScope.class, tenant::get)
        .bean(Reports.class, new Reports(started))
        .settings("scheduler.enabled=false")
        .startConnected()
        .get(AgentTasks.class);
  }

  /** It has no {@link AgentScope}, and takes turns all the same. */
  private App worker(App app) {
    return app.bean(Reports.class, new Reports(started)).settings("scheduler.workers=1").start();
  }

  private void submit(AgentTasks tasks, String scope, int runs) {
    tenant.set(scope);
    for (int i = 0; i < runs; i++) {
      tasks.submit("report", scope + i, String.valueOf(scope));
    }
  }

  private void assertTurns(App first, App second, int backlog) {
    AgentTasks tasks = submitter(first);
    submit(tasks, "busy", backlog);
    submit(tasks, null, 20);
    submit(tasks, "quiet", 3);

    App worker = worker(second);
    Site.soon().until(() -> started.size() >= 9);
    worker.close();
    first.close();

    assertThat(List.copyOf(started).subList(0, 9))
        .containsExactlyInAnyOrder(
            "busy", "null", "quiet", "busy", "null", "quiet", "busy", "null", "quiet");
  }

  private void assertTurns(UnaryOperator<App> store) {
    assertTurns(store.apply(apps.of()), store.apply(apps.of()), 100);
  }

  private static UnaryOperator<App> on(DataSource database) {
    return app ->
        app.bean(DataSource.class, database)
            .settings(
                "store.type=jdbc", "store.key-prefix=shop", "store.jdbc.initialize-schema=always");
  }

  @Test
  void tenThousandRunsOfOneTenantDelayNoOther() {
    assertTurns(site.app(), site.app(), 10_000);
  }

  @Test
  void h2() {
    try (HikariDataSource database = new HikariDataSource()) {
      database.setJdbcUrl("jdbc:h2:mem:turns");
      assertTurns(on(database));
    }
  }

  @Test
  void postgres() {
    try (PostgresServer server = PostgresServer.start()) {
      assertTurns(on(server.dataSource()));
    }
  }

  @Test
  void redis() {
    try (RedisServer server = RedisServer.start()) {
      assertTurns(
          app ->
              app.bean(RedisConnectionFactory.class, server.connectionFactory())
                  .settings("store.key-prefix=shop"));
    }
  }

  private List<StoredRecord> markers() {
    return site.store.list(new Query("task-tenant", "tenants", null, false, null, 1_000)).join();
  }

  @Test
  void idleTenantsLeaveNothingAndCostAPollNothing() {
    AgentTasks tasks = submitter(site.app());
    SwitchedStore connection = site.connection();
    worker(site.appOn(connection));
    site.pass(5);
    int before = connection.roundTrips();
    site.pass(60);
    int withNoTenant = connection.roundTrips() - before;

    for (int i = 0; i < 200; i++) {
      submit(tasks, "tenant" + i, 1);
    }
    assertThat(markers()).hasSize(200);
    site.pollUntil(() -> started.size() == 200 && markers().isEmpty());
    before = connection.roundTrips();
    site.pass(60);

    // How many rounds of housekeeping fit varies. One look at each tenant would add 200.
    assertThat(connection.roundTrips() - before).isLessThan(withNoTenant + 200);
  }

  @Test
  void aRetryKeepsItsTenantMarked() {
    submit(submitter(site.app()), "flaky", 1);
    worker(site.app());
    site.await("flaky0", TaskState.WAITING, 1);
    long dueAt = site.find("flaky0").dueAt().toEpochMilli();

    site.pass(45);
    assertThat(markers()).extracting(StoredRecord::dueAt).containsExactly(dueAt);

    site.pass(Duration.ofMillis(dueAt - site.time.now().toEpochMilli() + 1_000));
    assertThat(started).hasSize(2);
  }

  @Test
  void aRunWhoseMarkerWasLostInACrashStillRuns() {
    submit(submitter(site.app()), "acme", 1);
    StoredRecord marker = markers().get(0);
    site.store.compareAndDelete(new RecordKey("task-tenant", marker.id()), marker.revision());

    worker(site.app());

    site.pollUntil(() -> started.contains("acme"));
  }

  @Test
  void aMarkerOfVersion1IsReadAndRemoved() throws IOException {
    String group = TenantQueues.groupOf(TaskRecord.of("report", "gone", "acme", null));
    assertThat(group)
        .isEqualTo(
            "bvVU_q2ndtzetnYi5bxrX06hsdNR3m1LhJx3Xiv7NEM_e-F1NldaSkcZa9mUu6x_UT3d9RtiRGzGJ7bF0C4FssE");
    String json = TaskFormatTest.fixture("task-tenant-v1");
    Listing due = new Listing("tenants", TenantQueues.taskKeyOf(group), Duration.ZERO);
    site.store.putIfAbsent(new RecordKey("task-tenant", group), new Write("r1", json, due, null));

    worker(site.app());

    site.pollUntil(() -> markers().isEmpty());
  }
}
