package dev.agentresilience.actuate;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.TaskRun;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.task.StoredRun;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** The endpoint's part for tasks. A run's id is any text, so it is never in a path. */
public final class TaskRoutes {
  static final Set<String> SECTIONS = Set.of("dead-letters", "archive", "runs");

  private static final int PAGE = 100;

  /** One page of runs, each whole. */
  public record Runs(List<TaskRun> runs) implements OperationResponseBody {}

  /** How many runs were replayed or discarded. */
  public record Changed(int changed) implements OperationResponseBody {}

  /** A dead letter in the overview. */
  public record DeadLetter(
      String id, String task, @Nullable Instant since, @Nullable String lastError) {}

  private final AgentTasks tasks;

  public TaskRoutes(AgentTasks tasks) {
    this.tasks = tasks;
  }

  /** Null while the store cannot be reached. */
  @Nullable List<DeadLetter> oldestDeadLetters() {
    try {
      return tasks.deadLetters(null, null, PAGE).stream()
          .map(run -> new DeadLetter(run.id(), run.task(), run.since(), run.lastError()))
          .toList();
    } catch (StoreUnavailableException unreachable) {
      return null;
    }
  }

  WebEndpointResponse<?> list(
      String section,
      @Nullable String id,
      @Nullable String scope,
      @Nullable String afterId,
      @Nullable Instant afterSince,
      @Nullable Integer limit) {
    if ((afterId == null) != (afterSince == null)) {
      throw invalid("Give both afterId and afterSince, or neither");
    }
    if (section.equals("runs") != (id != null)) {
      throw invalid("Give an id with runs, and with no other list");
    }
    TaskRun after =
        afterId == null || afterSince == null ? null : StoredRun.position(afterId, afterSince);
    int size = limit == null ? PAGE : limit;
    return answer(
        () -> {
          if (id != null) {
            return new Runs(tasks.find(id).stream().toList());
          }
          return new Runs(
              section.equals("archive")
                  ? tasks.archive(scope, after, size)
                  : tasks.deadLetters(scope, after, size));
        });
  }

  WebEndpointResponse<?> act(String route, @Nullable String id, @Nullable String task) {
    return answer(
        () -> {
          boolean replay = route.equals("dead-letters/replay");
          if (replay && task != null && id == null) {
            return new Changed(tasks.replayAll(task));
          }
          if (id == null || task != null || !(replay || route.equals("dead-letters/discard"))) {
            throw new IllegalArgumentException(
                "Use dead-letters/replay with an id or a task, or dead-letters/discard with an id");
          }
          if (replay) {
            tasks.replay(id);
          } else {
            tasks.discard(id);
          }
          return new Changed(1);
        });
  }

  private static WebEndpointResponse<?> answer(Supplier<OperationResponseBody> work) {
    try {
      return new WebEndpointResponse<>(work.get());
    } catch (StoreUnavailableException unreachable) {
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE);
    } catch (IllegalArgumentException | IllegalStateException refused) {
      throw invalid(String.valueOf(refused.getMessage()));
    }
  }

  private static InvalidEndpointRequestException invalid(String why) {
    return new InvalidEndpointRequestException(why, why);
  }
}
