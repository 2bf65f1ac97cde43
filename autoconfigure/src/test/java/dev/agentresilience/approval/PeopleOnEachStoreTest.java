package dev.agentresilience.approval;

import static dev.agentresilience.approval.Shop.asked;
import static dev.agentresilience.testing.CallStyle.inBackground;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.Approval;
import dev.agentresilience.Approvals;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.alert.Inbox;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.testing.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Two applications that share a real store, and race. */
class PeopleOnEachStoreTest {
  @RegisterExtension final Apps apps = new Apps();

  private final Inbox slack = new Inbox(200);

  @AfterEach
  void closeSlack() {
    slack.close();
  }

  private App app() {
    return apps.of(Shop.class)
        .settings(
            "store.key-prefix=shop",
            "store.timeout=30s",
            "alerts.slack.webhook-url=" + slack.url());
  }

  @Test
  void onRedis() throws Exception {
    try (RedisServer redis = RedisServer.start()) {
      race(() -> app().bean(RedisConnectionFactory.class, redis.connectionFactory()));
    }
  }

  @Test
  void onPostgres() throws Exception {
    try (PostgresServer postgres = PostgresServer.start()) {
      race(
          () ->
              app()
                  .bean(DataSource.class, postgres.dataSource())
                  .settings("store.type=jdbc", "store.jdbc.initialize-schema=always"));
    }
  }

  @Test
  void onH2() throws Exception {
    String url = "jdbc:h2:mem:" + UUID.randomUUID();
    race(() -> app().settings("store.type=jdbc", "store.jdbc.url=" + url));
  }

  @Test
  void withoutTheStoreNothingPassesAndSlackIsToldFromMemory() {
    ManualTime time = new ManualTime();
    try (RedisServer redis = RedisServer.start();
        App app =
            app()
                .time(time)
                .bean(RedisConnectionFactory.class, redis.connectionFactory())
                .start()) {
      Shop shop = app.get(Shop.class);
      app.get(Approvals.class).approve(asked(() -> shop.export(500)), "ada");
      redis.stop();

      await()
          .atMost(Duration.ofSeconds(60))
          .pollInterval(Duration.ofMillis(20))
          .until(
              () -> {
                time.advance(Duration.ofSeconds(2));
                return slack.headlines().contains("[shop] The redis store is unreachable");
              });
      assertRejected(RejectionReason.STORE_UNAVAILABLE, () -> shop.export(500));
      assertThat(shop.ran()).isEmpty();
    }
  }

  private void race(Supplier<App> unstarted) throws Exception {
    try (App one = unstarted.get().start();
        App two = unstarted.get().start()) {
      List<App> both = List.of(one, two);
      List<String> ids = new ArrayList<>();
      for (int round = 0; round < 10; round++) {
        long rows = 500L + round;
        List<String> asking = atOnce(both, app -> asked(() -> app.get(Shop.class).export(rows)));
        assertThat(Set.copyOf(asking)).hasSize(1);
        ids.add(asking.get(0));
      }
      await().atMost(Duration.ofSeconds(30)).until(() -> !slack.accepted().isEmpty());
      assertThat(two.get(Approvals.class).pending())
          .extracting(Approval::id)
          .containsExactlyInAnyOrderElementsOf(ids);

      for (String id : ids) {
        List<Throwable> lost =
            atOnce(
                both,
                app ->
                    catchThrowable(
                        () -> {
                          if (app == one) {
                            app.get(Approvals.class).approve(id, "ada");
                          } else {
                            app.get(Approvals.class).deny(id, "bob");
                          }
                        }));
        assertThat(lost)
            .filteredOn(Objects::nonNull)
            .singleElement()
            .isInstanceOf(IllegalStateException.class);
        assertThat(two.get(Approvals.class).find(id).orElseThrow())
            .extracting(Approval::state, Approval::decidedBy)
            .isEqualTo(
                lost.get(0) == null
                    ? List.of(Approval.State.APPROVED, "ada")
                    : List.of(Approval.State.DENIED, "bob"));
      }
      await().atMost(Duration.ofSeconds(30)).until(() -> slack.accepted().size() >= 2);
      assertThat(slack.headlines())
          .satisfiesExactly(
              raised -> assertThat(raised).endsWith("waiting for approval"),
              resolved -> assertThat(resolved).contains("Resolved"));

      one.get(Approvals.class).approve(asked(() -> one.get(Shop.class).export(900)), "ada");
      atOnce(
          List.of(one, two, one, two),
          app -> catchThrowable(() -> app.get(Shop.class).export(900)));
      assertThat(both.stream().flatMap(app -> app.get(Shop.class).ran().stream())).hasSize(1);
    }
  }

  private static <T> List<T> atOnce(List<App> where, Function<App, T> work) throws Exception {
    CyclicBarrier start = new CyclicBarrier(where.size());
    List<Future<T>> running = new ArrayList<>();
    for (App app : where) {
      running.add(
          inBackground(
              () -> {
                start.await();
                return work.apply(app);
              }));
    }
    List<T> results = new ArrayList<>();
    for (Future<T> one : running) {
      results.add(outcomeOf(one));
    }
    return results;
  }
}
