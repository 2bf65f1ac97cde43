package dev.agentresilience.actuate;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approval;
import dev.agentresilience.Approvals;
import dev.agentresilience.Outcomes;
import dev.agentresilience.TaskRun;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.approval.StoredApproval;
import dev.agentresilience.effect.StoredOutcome;
import dev.agentresilience.task.StoredRun;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * The endpoint's part for what waits for a person: unknown outcomes, approvals and dead letters.
 */
public final class InboxRoutes {
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS).build();

  /** One page of unknown outcomes. */
  public record Unknown(List<UnknownOutcome> unknownOutcomes) implements OperationResponseBody {}

  /** One page of requests for approval. */
  public record Requests(List<Approval> approvals) implements OperationResponseBody {}

  /** One page of runs, each whole. */
  public record Runs(List<TaskRun> runs) implements OperationResponseBody {}

  /** A dead letter in the overview. */
  public record DeadLetter(
      String id, String task, @Nullable Instant since, @Nullable String lastError) {}

  private final Outcomes outcomes;
  private final Approvals approvals;
  private final AgentTasks tasks;

  public InboxRoutes(Outcomes outcomes, Approvals approvals, AgentTasks tasks) {
    this.outcomes = outcomes;
    this.approvals = approvals;
    this.tasks = tasks;
  }

  Unknown outcomes(Paging page) {
    return new Unknown(
        outcomes.unknown(
            page.scope(),
            page.after((id, since) -> new StoredOutcome(id, "", "", null, since)),
            page.limit()));
  }

  /** The one request with that id, or else a page of those that are pending. */
  Requests approvals(@Nullable String id, Paging page) {
    return new Requests(
        id != null
            ? approvals.find(id).stream().toList()
            : approvals.pending(page.scope(), page.after(StoredApproval::place), page.limit()));
  }

  Runs run(@Nullable String id) {
    return new Runs(tasks.find(required(id)).stream().toList());
  }

  Runs deadLetters(Paging page) {
    return new Runs(tasks.deadLetters(page.scope(), page.after(StoredRun::position), page.limit()));
  }

  List<DeadLetter> oldestDeadLetters() {
    return deadLetters(Paging.FIRST).runs().stream()
        .map(run -> new DeadLetter(run.id(), run.task(), run.since(), run.lastError()))
        .toList();
  }

  Runs archive(Paging page) {
    return new Runs(tasks.archive(page.scope(), page.after(StoredRun::position), page.limit()));
  }

  void decide(String route, String id, @Nullable String result, String by) {
    switch (route) {
      case "outcomes/applied" -> outcomes.markApplied(id, parse(result), by);
      case "outcomes/not-applied" -> outcomes.markNotApplied(id, by);
      case "approvals/approve" -> approvals.approve(id, by);
      case "approvals/deny" -> approvals.deny(id, by);
      default ->
          throw new IllegalArgumentException(
              "Use outcomes/<id>/applied or /not-applied, or approvals/<id>/approve or /deny");
    }
  }

  private static @Nullable Object parse(@Nullable String result) {
    try {
      return result == null ? null : JSON.readValue(result, Object.class);
    } catch (JacksonException malformed) {
      throw new IllegalArgumentException("The result must be JSON text", malformed);
    }
  }

  /** Replays the dead letter with that id, or all those of a task, and returns how many. */
  int replay(@Nullable String id, @Nullable String task) {
    if ((id == null) == (task == null)) {
      throw new IllegalArgumentException("Give either an id or a task");
    }
    if (task != null) {
      return tasks.replayAll(task);
    }
    tasks.replay(required(id));
    return 1;
  }

  void discard(@Nullable String id) {
    tasks.discard(required(id));
  }

  private static String required(@Nullable String id) {
    if (id == null) {
      throw new IllegalArgumentException("Give the run's id");
    }
    return id;
  }
}
