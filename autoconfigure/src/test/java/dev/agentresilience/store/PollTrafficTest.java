package dev.agentresilience.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Effect;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** What counting costs, in bytes that leave a real Redis. */
class PollTrafficTest {
  private static final int BACKLOG = 50;

  private final RedisServer server = RedisServer.start();

  static class Shop {
    @AgentTask
    public void ship(String parcel) {
      throw new IllegalArgumentException("no such address");
    }

    @AgentTool(effect = Effect.NONE, approveWhen = "true")
    public void publish(int number, String text) {}
  }

  @AfterEach
  void close() {
    server.close();
  }

  private App start() {
    return App.of(Shop.class)
        .bean(RedisConnectionFactory.class, server.connectionFactory())
        .settings("store.key-prefix=shop", "store.timeout=30s", "tasks.ship.retry.max-attempts=1")
        .startConnected();
  }

  private long bytesSent() {
    return Long.parseLong(
        server.command("INFO", "stats").split("total_net_output_bytes:", 2)[1].split("\\s", 2)[0]);
  }

  private static void awaitWaiting(App app, String kind, int count) {
    await()
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(60))
        .until(
            () ->
                app.get(MeterRegistry.class)
                        .get("agent.waiting.items")
                        .tag("kind", kind)
                        .gauge()
                        .value()
                    == count);
  }

  private static void addOneByOne(App app, String kind, IntConsumer add) {
    for (int more = 1; more <= 5; more++) {
      add.accept(BACKLOG + more);
      awaitWaiting(app, kind, BACKLOG + more);
    }
  }

  @Test
  void aProcessCountsDeadLettersWithoutReadingThem() {
    String large = "x".repeat(100_000);
    try (App app = start()) {
      IntStream.range(0, BACKLOG)
          .forEach(n -> app.get(AgentTasks.class).submit("ship", "r" + n, large));
      awaitWaiting(app, "dead-letter", BACKLOG);
    }
    long before = bytesSent();

    try (App app = start()) {
      addOneByOne(
          app, "dead-letter", n -> app.get(AgentTasks.class).submit("ship", "r" + n, "small"));
    }

    assertThat(bytesSent() - before).isLessThan(BACKLOG * large.length() / 5);
  }

  @Test
  void aPendingApprovalIsReadOnce() {
    String large = "x".repeat(10_000);
    try (App app = start()) {
      IntStream.range(0, BACKLOG).forEach(n -> ask(app, n, large));
      awaitWaiting(app, "approval", BACKLOG);
      long before = bytesSent();

      addOneByOne(app, "approval", n -> ask(app, n, "small"));

      assertThat(bytesSent() - before).isLessThan((long) BACKLOG * large.length());
    }
  }

  private static void ask(App app, int number, String text) {
    assertThatThrownBy(() -> app.get(Shop.class).publish(number, text))
        .isInstanceOf(ApprovalRequiredException.class);
  }
}
