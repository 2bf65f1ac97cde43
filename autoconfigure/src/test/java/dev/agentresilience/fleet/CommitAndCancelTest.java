package dev.agentresilience.fleet;

import static dev.agentresilience.TaskState.CANCELLED;
import static dev.agentresilience.TaskState.DEAD;
import static dev.agentresilience.TaskState.DONE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.testing.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** One child JVM, whose runs this one cancels, and which is then killed around its commits. */
class CommitAndCancelTest {

  @TempDir Path directory;

  private final Map<String, ConfigurableApplicationContext> apps = new HashMap<>();
  private final RedisServer redis = RedisServer.start();
  private final PostgresServer postgres = PostgresServer.start();
  private String[] properties;
  private Process child;

  static class Shipping {
    @AgentTask
    public String ship(String order) {
      return "shipped " + order;
    }

    @AgentTool(effect = Effect.ONCE, key = "#id")
    public String charge(String id) {
      return "charged by the parent";
    }
  }

  @AfterEach
  void stop() {
    if (child != null) {
      child.destroyForcibly().onExit().join();
    }
    apps.values().forEach(ConfigurableApplicationContext::close);
    postgres.close();
    redis.close();
  }

  @Test
  void aCancelReachesAnotherProcessAndAKillAroundACommitLosesNoRun() throws IOException {
    List<String> settings = new ArrayList<>(List.of(redis.properties()));
    settings.addAll(
        List.of(
            "spring.application.name=shop",
            "postgres=" + postgres.url(),
            "h2=jdbc:h2:file:" + directory.resolve("shop") + ";WRITE_DELAY=0",
            "agent.resilience.store.jdbc.initialize-schema=always",
            "agent.resilience.store.timeout=30s",
            "agent.resilience.scheduler.poll-interval=50ms",
            "agent.resilience.scheduler.lease=3s"));
    properties = settings.toArray(String[]::new);
    List<String> command =
        new ArrayList<>(
            new WorkerImage(directory, CommitAndCancelApplication.class, "h2-").command());
    command.addAll(settings);
    tasks("redis");
    tasks("postgres");
    child =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve("child.log").toFile())
            .start();

    cancelWhileCharging("redis");
    cancelWhileCharging("postgres");

    tell("c");
    for (String store : CommitAndCancelApplication.STORES) {
      awaitLine("stopped " + store + "-before");
      awaitLine("stopped " + store + "-after");
    }
    assertThat(child.destroyForcibly().onExit().join().exitValue()).isEqualTo(128 + 9);

    for (String store : List.of("postgres", "h2")) {
      awaitState(store, store + "-after", DONE);
      assertThat(tasks(store).result(store + "-after", String.class))
          .contains("shipped " + store + "-after");
      assertThat(tasks(store).find(store + "-before")).isEmpty();
      assertThat(tasks(store).deadLetters()).isEmpty();
      assertThat(orders(store)).contains(store + "-after").doesNotContain(store + "-before");
    }
    awaitState("redis", "redis-before", DEAD);
    awaitState("redis", "redis-after", DEAD);
    assertThat(orders("redis")).contains("redis-after").doesNotContain("redis-before");
    assertThat(tasks("redis").deadLetters())
        .hasSize(2)
        .allSatisfy(letter -> assertThat(letter.lastError()).contains("transaction", "commit"));
    tasks("redis").replay("redis-after");
    awaitState("redis", "redis-after", DONE);
  }

  private void cancelWhileCharging(String store) throws IOException {
    tasks(store).submit("checkout", store, store);
    awaitLine("charging " + store + "/1");

    tasks(store).cancel(store, "ada");
    tell("a");

    awaitLine("left " + store);
    assertThat(log()).doesNotContain("charging " + store + "/2");
    awaitState(store, store, CANCELLED);
    assertThat(apps.get(store).getBean(Shipping.class).charge(store + "/1"))
        .isEqualTo("charged by the child");
  }

  private AgentTasks tasks(String store) {
    return apps.computeIfAbsent(
            store, name -> CommitAndCancelApplication.start(name, properties, Shipping.class))
        .getBean(AgentTasks.class);
  }

  private List<String> orders(String store) {
    return new JdbcTemplate(apps.get(store).getBean(DataSource.class))
        .queryForList("SELECT id FROM orders", String.class);
  }

  private void tell(String order) throws IOException {
    child.getOutputStream().write(order.getBytes(UTF_8));
    child.getOutputStream().flush();
  }

  private List<String> log() throws IOException {
    return Files.readAllLines(directory.resolve("child.log"));
  }

  private void awaitLine(String line) {
    soon(() -> assertThat(log()).contains(line));
  }

  private void awaitState(String store, String id, TaskState state) {
    soon(() -> assertThat(tasks(store).find(id).map(TaskRun::state)).contains(state));
  }

  private static void soon(ThrowingRunnable check) {
    await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(check);
  }
}
