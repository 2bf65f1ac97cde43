package dev.agentresilience.store;

import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.Effect;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.MySqlServer;
import dev.agentresilience.testing.Patience;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.testing.RedisServer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** One application through four deploys: in clear, with a key, without it, and with both keys. */
@ExtendWith(Patience.class)
class EncryptionTest {

  private static final String OLD = "b2xkIGtleSBvZiB0aGUgdGVzdCwgMzIgYnl0ZXMgISE=";
  private static final String NEW = "a new key that a person has typed";

  private final List<String> done = new CopyOnWriteArrayList<>();

  static class Bank {
    private final List<String> done;

    Bank(List<String> done) {
      this.done = done;
    }

    @AgentTool(effect = Effect.ONCE, key = "#order")
    public String pay(String order) {
      done.add(order);
      return "receipt of " + order;
    }

    @AgentTool(effect = Effect.ONCE)
    public void notifyOf(String text) {
      done.add(text);
    }

    @AgentTool(effect = Effect.ONCE, key = "#order", approveWhen = "true")
    public void refund(String order, String reason) {
      done.add(reason);
    }
  }

  static class Desk {
    private final Bank bank;
    private final List<String> done;

    Desk(Bank bank, Log log) {
      this.bank = bank;
      done = log.done();
    }

    @AgentTask
    public void settle(String order) {
      done.add("tried");
      bank.pay(order);
    }

    @AgentTask
    public void refuse(String text) {
      throw new ToolRefusedException("error about " + text);
    }
  }

  record Log(List<String> done) {}

  @Test
  void onH2(@TempDir Path folder) throws Exception {
    String url = "jdbc:h2:file:" + folder.resolve("agent");
    deployFourTimes(
        app -> app.settings("store.type=jdbc", "store.jdbc.url=" + url),
        () -> Files.readString(folder.resolve("agent.mv.db"), StandardCharsets.ISO_8859_1));
  }

  @Test
  void onPostgres() throws Exception {
    try (PostgresServer postgres = PostgresServer.start()) {
      deployFourTimes(
          app ->
              app.settings(
                  "store.type=jdbc",
                  "store.jdbc.url=" + postgres.url(),
                  "store.jdbc.initialize-schema=always"),
          () -> postgres.execute("SELECT string_agg(r::text, ' ') FROM agent_resilience_record r"));
    }
  }

  @Test
  void onMariaDb() throws Exception {
    try (MySqlServer server = MySqlServer.start("group-concat-max-len=1000000")) {
      deployFourTimes(
          app ->
              app.settings(
                  "store.type=jdbc",
                  "store.jdbc.url=" + server.url(),
                  "store.jdbc.initialize-schema=always"),
          () ->
              server.execute(
                  "SELECT GROUP_CONCAT(CONCAT_WS(' ', id, group_id, content)) FROM agent_resilience_record"));
    }
  }

  @Test
  void onRedis(@TempDir Path folder) throws Exception {
    try (RedisServer redis = RedisServer.start("--rdbcompression", "no")) {
      Path dump = folder.resolve("dump.rdb");
      redis.command("CONFIG", "SET", "repl-diskless-sync-delay", "0");
      deployFourTimes(
          app -> app.bean(RedisConnectionFactory.class, redis.connectionFactory()),
          () -> {
            redis.command("--rdb", dump.toString());
            return Files.readString(dump, StandardCharsets.ISO_8859_1);
          });
    }
  }

  private void deployFourTimes(UnaryOperator<App> store, Callable<String> storedBytes)
      throws Exception {
    try (App app = start(store, "")) {
      app.get(Bank.class).pay("public-order");
    }

    String approval;
    try (App app = start(store, OLD)) {
      Bank bank = app.get(Bank.class);
      AgentTasks tasks = app.get(AgentTasks.class);
      assertThat(bank.pay("public-order")).isEqualTo("receipt of public-order");
      bank.pay("private-order");
      notifyInARun(app);
      assertThatThrownBy(() -> bank.refund("private-refund", "private-reason"))
          .isInstanceOf(ApprovalRequiredException.class);
      approval = app.get(Approvals.class).pending().get(0).id();
      tasks.submit("refuse", "private-dead", "private-payload");
      awaitState(app, "private-dead", TaskState.DEAD);
    }
    try (App app = start(store, OLD, "scheduler.enabled=false")) {
      app.get(AgentTasks.class).submit("settle", "private-queued", "private-later");
    }
    assertThat(storedBytes.call()).contains("receipt of public-order").doesNotContain("private-");

    try (App app = start(store, NEW)) {
      Bank bank = app.get(Bank.class);
      AgentTasks tasks = app.get(AgentTasks.class);
      Approvals approvals = app.get(Approvals.class);
      tasks.submit("settle", "private-held-up", "private-order");
      // It may make one attempt, so a second try shows that the first was not counted.
      await().until(() -> done.stream().filter("tried"::equals).count() >= 2);

      assertRejected(RejectionReason.STORE_UNAVAILABLE, () -> bank.pay("private-order"));
      assertRejected(RejectionReason.STORE_UNAVAILABLE, () -> notifyInARun(app));
      assertRejected(
          RejectionReason.STORE_UNAVAILABLE, () -> bank.refund("private-refund", "private-reason"));
      List<String> missing = app.get(Stores.class).missingKeys();
      assertThat(missing).hasSize(1);
      for (Runnable refused :
          List.<Runnable>of(
              () -> tasks.find("private-queued"),
              () -> tasks.submit("settle", "private-queued", "private-later"),
              () -> tasks.discard("private-dead"),
              tasks::deadLetters,
              approvals::pending,
              () -> approvals.approve(approval, "ada"))) {
        assertThatThrownBy(refused::run)
            .hasMessageContainingAll(missing.get(0), "store.encryption-keys");
      }
      bank.pay("private-new");
    }

    try (App app = start(store, NEW + "," + OLD)) {
      Bank bank = app.get(Bank.class);
      awaitState(app, "private-queued", TaskState.DONE);
      awaitState(app, "private-held-up", TaskState.DONE);
      assertThat(app.get(AgentTasks.class).deadLetters())
          .singleElement()
          .satisfies(run -> assertThat(run.lastError()).contains("error about private-payload"));
      assertThat(bank.pay("private-order")).isEqualTo("receipt of private-order");
      assertThat(bank.pay("private-new")).isEqualTo("receipt of private-new");
      notifyInARun(app);
      app.get(Approvals.class).approve(approval, "ada");
      bank.refund("private-refund", "private-reason");
    }
    assertThat(storedBytes.call()).doesNotContain("private-");
    assertThat(done.stream().filter(each -> !each.equals("tried")).collect(Collectors.joining(" ")))
        .isEqualTo(
            "public-order private-order private-text private-new private-later private-reason");
  }

  private static void notifyInARun(App app) {
    try (var run = app.resilience().openRun("private-run")) {
      app.get(Bank.class).notifyOf("private-text");
    }
  }

  private static void awaitState(App app, String id, TaskState state) {
    await().until(() -> app.get(AgentTasks.class).find(id).orElseThrow().state() == state);
  }

  private App start(UnaryOperator<App> store, String keys, String... more) {
    return store
        .apply(App.of(Desk.class))
        .bean(Bank.class, new Bank(done))
        .bean(Log.class, new Log(done))
        .settings(
            "store.key-prefix=shop",
            "store.timeout=20s",
            "store.encryption-keys=" + keys,
            "scheduler.poll-interval=20ms",
            "tasks.settle.retry.max-attempts=1",
            "tasks.settle.retry.initial-delay=1ms")
        .settings(more)
        .startConnected();
  }
}
