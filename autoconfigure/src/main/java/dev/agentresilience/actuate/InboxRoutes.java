package dev.agentresilience.actuate;

import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.Approval;
import dev.agentresilience.Approvals;
import dev.agentresilience.Outcomes;
import dev.agentresilience.TaskRun;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.approval.StoredApproval;
import dev.agentresilience.effect.StoredOutcome;
import dev.agentresilience.task.StoredTaskRun;
import dev.agentresilience.task.StoredTasks;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import tools.jackson.core.JacksonException;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * The endpoint's part for what waits for a person: unknown outcomes, approvals and dead letters.
 */
public final class InboxRoutes {
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS).build();

  private static final TypeReference<Map<String, Object>> EDITS = new TypeReference<>() {};

  /** One page of unknown outcomes. */
  public record Unknown(List<UnknownOutcome> unknownOutcomes) implements OperationResponseBody {}

  /** One page of requests for approval. */
  public record Requests(List<Approval> approvals) implements OperationResponseBody {}

  /** One page of task runs, each whole. */
  public record Runs(List<TaskRun> runs) implements OperationResponseBody {}

  /** A dead letter in the overview. */
  public record DeadLetter(
      String id,
      @Nullable String scope,
      String task,
      @Nullable Instant since,
      @Nullable String lastError) {}

  private final Outcomes outcomes;
  private final Approvals approvals;
  private final StoredTasks tasks;

  public InboxRoutes(Outcomes outcomes, Approvals approvals, StoredTasks tasks) {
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

  /** With no tenant, those of all tenants. */
  Runs runs(@Nullable String id, Paging page) {
    return new Runs(
        page.scope() == null
            ? tasks.findAll(required(id), page.limit())
            : tasks.find(tenant(page.scope()), required(id)).stream().toList());
  }

  /**
   * The tenant that names the one task run which an operator means; empty for a run of no tenant.
   */
  String scopeOfRun(String id, @Nullable String given) {
    if (given != null) {
      return given;
    }
    List<TaskRun> runs = tasks.findAll(id, 2);
    if (runs.size() > 1) {
      throw new IllegalArgumentException(
          "Several runs have that id. Give the tenant as scope, or an empty scope for the run that has none.");
    }
    return runs.isEmpty() ? "" : requireNonNullElse(runs.get(0).scope(), "");
  }

  private static @Nullable String tenant(@Nullable String scope) {
    return scope == null || scope.isEmpty() ? null : scope;
  }

  private static @Nullable TaskRun lastRunBefore(Paging page) {
    String scope = tenant(page.afterScope() == null ? page.scope() : page.afterScope());
    return page.after((id, since) -> StoredTaskRun.position(scope, id, since));
  }

  Runs deadLetters(Paging page) {
    return new Runs(tasks.deadLetters(page.scope(), lastRunBefore(page), page.limit()));
  }

  List<DeadLetter> oldestDeadLetters() {
    return deadLetters(Paging.FIRST).runs().stream()
        .map(run -> new DeadLetter(run.id(), run.scope(), run.task(), run.since(), run.lastError()))
        .toList();
  }

  Runs archive(Paging page) {
    return new Runs(tasks.archive(page.scope(), lastRunBefore(page), page.limit()));
  }

  void decide(
      String route,
      String id,
      @Nullable String result,
      @Nullable String edits,
      @Nullable String note,
      String by) {
    if ((edits != null && !route.equals("approvals/approve"))
        || (note != null && !route.equals("approvals/deny"))) {
      throw new IllegalArgumentException("Only an approval takes edits, and only a denial a note");
    }
    switch (route) {
      case "outcomes/applied" -> outcomes.markApplied(id, parse(result), by);
      case "outcomes/not-applied" -> outcomes.markNotApplied(id, by);
      case "approvals/approve" -> approvals.approve(id, by, parseEdits(edits));
      case "approvals/deny" -> approvals.deny(id, by, requireNonNullElse(note, ""));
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

  private static Map<String, Object> parseEdits(@Nullable String edits) {
    try {
      return requireNonNullElse(edits == null ? null : JSON.readValue(edits, EDITS), Map.of());
    } catch (JacksonException malformed) {
      throw new IllegalArgumentException("The edits must be the text of a JSON object", malformed);
    }
  }

  void replay(String scope, String id) {
    tasks.replay(tenant(scope), id);
  }

  /** Replays the dead letters of a task, and returns how many. */
  int replayAll(String task, @Nullable String scope) {
    return scope == null ? tasks.replayAll(task) : tasks.replayAll(tenant(scope), task);
  }

  void cancel(String scope, String id, String by) {
    tasks.cancel(tenant(scope), id, by);
  }

  void undo(String scope, String id, String by) {
    tasks.undo(tenant(scope), id, by);
  }

  void discard(String scope, String id) {
    tasks.discard(tenant(scope), id);
  }

  private static String required(@Nullable String id) {
    if (id == null) {
      throw new IllegalArgumentException("Give the run's id");
    }
    return id;
  }
}
