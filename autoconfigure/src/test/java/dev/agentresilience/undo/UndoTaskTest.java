package dev.agentresilience.undo;

import static dev.agentresilience.undo.Orders.eventsOf;
import static dev.agentresilience.undo.Orders.failOnce;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approvals;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.undo.Orders.Fulfilment;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisConnectionFactory;

class UndoTaskTest {

  private App app;
  private AgentTasks tasks;
  private String order;

  private static App application() {
    return App.of(Orders.class, Fulfilment.class)
        .domain("shop", "retry.max-attempts=1")
        .settings(
            "shutdown.grace=0",
            "store.key-prefix=undo",
            "store.timeout=30s",
            "scheduler.poll-interval=100ms");
  }

  @Test
  void inMemory() {
    check(application());
  }

  @Test
  void onRedis() {
    try (RedisServer server = RedisServer.start()) {
      check(application().bean(RedisConnectionFactory.class, server.connectionFactory()));
    }
  }

  @Test
  void onPostgres() {
    try (PostgresServer server = PostgresServer.start()) {
      check(
          application()
              .bean(DataSource.class, server.dataSource())
              .settings("store.type=jdbc", "store.jdbc.initialize-schema=always"));
    }
  }

  private void check(App setUp) {
    try (App started = setUp.startConnected()) {
      app = started;
      tasks = app.get(AgentTasks.class);
      for (Runnable each :
          new Runnable[] {
            this::aDeadLetterThatIsUndoneAndReplayedIsChargedAgainAndShipped,
            this::aRunThatIsDoneIsUndoneOnceAndForGood,
            this::anUndoThatHasStoppedGoesOnWhenItIsReplayed,
            this::aRunThatIsCancelledInAnEffectIsUndoneAfterIt,
            this::aRunThatIsUndoneWithdrawsItsApprovals,
            this::aRunThatHasNotEndedIsRefused
          }) {
        order = UUID.randomUUID().toString();
        each.run();
      }
    }
  }

  private TaskRun until(TaskState state) {
    return await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(20))
        .until(() -> tasks.find(order).orElseThrow(), run -> run.state() == state);
  }

  private void dieAtShipping() {
    failOnce(order, "ship", new ToolRefusedException("No such address"));
    tasks.submit("fulfil", order, null);
    until(TaskState.DEAD);
  }

  private void aDeadLetterThatIsUndoneAndReplayedIsChargedAgainAndShipped() {
    dieAtShipping();

    tasks.undo(order, "ada");
    assertThat(until(TaskState.UNDONE).undoneBy()).isEqualTo("ada");
    assertThat(tasks.deadLetters()).isEmpty();
    tasks.replay(order);

    assertThat(until(TaskState.DONE).undoneBy()).isNull();
    assertThat(eventsOf(order))
        .containsExactly("reserve", "charge", "refund", "release", "reserve", "charge", "ship");
  }

  private void aRunThatIsDoneIsUndoneOnceAndForGood() {
    tasks.submit("fulfil", order, null);
    until(TaskState.DONE);

    tasks.undo(order, "ada");
    tasks.undo(order, "bob");

    assertThat(until(TaskState.UNDONE).undoneBy()).isEqualTo("ada");
    assertThat(eventsOf(order)).containsExactly("reserve", "charge", "ship", "refund", "release");
    assertThat(tasks.result(order, String.class)).isEmpty();
    assertThatIllegalStateException()
        .isThrownBy(() -> tasks.replay(order))
        .withMessageContaining("new id");
  }

  private void anUndoThatHasStoppedGoesOnWhenItIsReplayed() {
    dieAtShipping();
    failOnce(order, "refund", UndoTest.lostReply());

    tasks.undo(order, "ada");
    assertThat(until(TaskState.DEAD).lastError()).contains("charge.undo");
    assertThat(eventsOf(order)).containsExactly("reserve", "charge");
    app.outcomes().markNotApplied(app.outcomes().unknown().get(0).id(), "ada");
    tasks.replay(order);

    until(TaskState.UNDONE);
    assertThat(eventsOf(order)).containsExactly("reserve", "charge", "refund", "release");
  }

  private void aRunThatIsCancelledInAnEffectIsUndoneAfterIt() {
    CompletableFuture<Boolean> arrived = new CompletableFuture<>();
    CompletableFuture<Boolean> mayGoOn = new CompletableFuture<>();
    Orders.once(
        order,
        "charge",
        () -> {
          arrived.complete(true);
          mayGoOn.join();
        });
    tasks.submit("fulfil", order, null);
    await().atMost(Duration.ofSeconds(20)).until(arrived::isDone);

    tasks.cancel(order, "ada");
    tasks.undo(order, "ada");
    assertThat(tasks.find(order).orElseThrow().state()).isEqualTo(TaskState.CANCELLED);
    mayGoOn.complete(true);

    until(TaskState.UNDONE);
    assertThat(eventsOf(order)).containsExactly("reserve", "charge", "refund", "release");
  }

  private void aRunThatIsUndoneWithdrawsItsApprovals() {
    tasks.submit("bill", order, null);
    until(TaskState.DEAD);
    assertThat(app.get(Approvals.class).pending()).hasSize(1);

    tasks.undo(order, "ada");

    until(TaskState.UNDONE);
    assertThat(app.get(Approvals.class).pending()).isEmpty();
  }

  private void aRunThatHasNotEndedIsRefused() {
    assertThatIllegalArgumentException().isThrownBy(() -> tasks.undo(order, "ada"));
    tasks.submit("fulfil", order, null, Instant.now().plusSeconds(600));

    assertThatIllegalStateException().isThrownBy(() -> tasks.undo(order, "ada"));
    tasks.cancel(order, "ada");
    assertThatIllegalArgumentException().isThrownBy(() -> tasks.undo(order, " "));
    tasks.undo(order, "ada");

    until(TaskState.UNDONE);
    assertThat(eventsOf(order)).isEmpty();
  }
}
