package dev.agentresilience.task;

import static dev.agentresilience.TaskState.DONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.ResultUnavailableException;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.StoreUnavailableException.Trouble;
import dev.agentresilience.testing.App;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.aop.framework.ProxyFactory;

class TaskResultTest {

  sealed interface Verdict {}

  record Paid(BigDecimal amount) implements Verdict {}

  record Refused(String why) implements Verdict {}

  record Line(String sku, long count) {}

  static class Answers {
    static final Map<String, Object> LOOSE = Map.of("id", new UUID(1, 2), "count", 1L);
    final AtomicInteger runs = new AtomicInteger();

    @AgentTask
    String echo(String text) {
      runs.incrementAndGet();
      return text;
    }

    @AgentTask
    long count() {
      return 7;
    }

    @AgentTask
    Verdict judge() {
      return new Paid(new BigDecimal("10.50"));
    }

    @AgentTask
    List<Line> lines() {
      return List.of(new Line("a-1", 2));
    }

    @AgentTask
    Object any(String which) {
      runs.incrementAndGet();
      return switch (which) {
        case "map" -> LOOSE;
        case "record" -> new Line("a-1", 2);
        case "long" -> "x".repeat(1024 * 1024);
        case "huge" -> "x".repeat(5 * 1024 * 1024);
        default -> Stream.of("secret");
      };
    }
  }

  @RegisterExtension final Site site = new Site();

  private void run(AgentTasks tasks, String task, String id, Object payload) {
    tasks.submit(task, id, payload);
    site.await(id, DONE, 1);
  }

  @Test
  void whatAMethodReturnsComesBackEqualUntilTheRetentionIsOver() {
    AgentTasks tasks =
        site.app(Answers.class).settings("tasks.count.retention=1m").start().get(AgentTasks.class);
    Stream.of("count", "judge", "lines").forEach(task -> run(tasks, task, task, null));
    Stream.of("map", "record", "long").forEach(which -> run(tasks, "any", which, which));
    run(tasks, "echo", "null", null);
    tasks.submit("echo", "later", "a", site.time.now().plusSeconds(600));

    for (AgentTasks reader : List.of(tasks, site.tasks())) {
      assertThat(reader.result("count", long.class)).contains(7L);
      assertThat(reader.result("judge", Verdict.class)).contains(new Paid(new BigDecimal("10.50")));
      assertThat(reader.result("judge", Paid.class)).contains(new Paid(new BigDecimal("10.50")));
      assertThat(reader.result("lines", Line[].class).orElseThrow())
          .containsExactly(new Line("a-1", 2));
      assertThat((Object) reader.result("map", Map.class).orElseThrow()).isEqualTo(Answers.LOOSE);
      assertThat(reader.result("record", Line.class)).contains(new Line("a-1", 2));
      assertThat(reader.result("long", String.class).orElseThrow()).hasSize(1024 * 1024);
      assertThat(Stream.of("null", "later", "none"))
          .allMatch(id -> reader.result(id, String.class).isEmpty());
      for (Class<?> wrong : List.of(Refused.class, Line.class, Integer.class)) {
        assertThatExceptionOfType(ResultUnavailableException.class)
            .isThrownBy(() -> reader.result("judge", wrong));
      }
    }
    assertThat((Object) tasks.result("lines", List.class).orElseThrow())
        .isEqualTo(List.of(new Line("a-1", 2)));
    site.pass(60);
    assertThat(tasks.result("count", Long.class)).isEmpty();
  }

  @Test
  void aResultThatCannotBeStoredLeavesItsRunDone() {
    ProxyFactory nearlyFull = new ProxyFactory(site.store);
    nearlyFull.setInterfaces(RecordStore.class);
    nearlyFull.addAdvice(
        (MethodInterceptor)
            call ->
                Stream.of(call.getArguments())
                        .anyMatch(
                            each ->
                                each instanceof RecordStore.Write write
                                    && write.json().length() > 100_000)
                    ? CompletableFuture.failedFuture(
                        new StoreUnavailableException(Trouble.FULL, "full"))
                    : call.proceed());
    App app = site.appOn((RecordStore) nearlyFull.getProxy(), Answers.class).start();
    AgentTasks tasks = app.get(AgentTasks.class);

    Map.of("huge", "4 MiB", "stream", "could not be stored", "long", "was full")
        .forEach(
            (which, cause) -> {
              tasks.submit("any", which, which);
              site.pollUntil(() -> site.find(which).state() == DONE);
              assertThatExceptionOfType(ResultUnavailableException.class)
                  .isThrownBy(() -> tasks.result(which, Object.class))
                  .withMessageContaining(cause)
                  .withMessageNotContaining("secret");
            });
    assertThat(app.get(Answers.class).runs).hasValue(3);
  }
}
