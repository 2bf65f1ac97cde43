package dev.agentresilience.actuate;

import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.Approval;
import dev.agentresilience.Approvals;
import dev.agentresilience.Outcomes;
import dev.agentresilience.TaskRun;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.approval.StoredApproval;
import dev.agentresilience.effect.Effects;
import dev.agentresilience.effect.StoredOutcome;
import dev.agentresilience.task.StoredTaskRun;
import dev.agentresilience.task.StoredTasks;
import dev.agentresilience.task.TaskSearch;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.util.StringUtils;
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
  record Unknown(List<UnknownOutcome> unknownOutcomes) implements OperationResponseBody {}

  /** One page of requests for approval. */
  record Requests(List<Approval> approvals) implements OperationResponseBody {}

  /** One page of task runs, each whole. */
  record Runs(List<TaskRun> runs) implements OperationResponseBody {}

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
  private final Effects effects;

  public InboxRoutes(Outcomes outcomes, Approvals approvals, StoredTasks tasks, Effects effects) {
    this.effects = effects;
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
  Runs runs(String id, Paging page) {
    return new Runs(
        page.scope() == null
            ? tasks.findAll(id, page.limit())
            : tasks.search().find(tenant(page.scope()), id).stream()
                .map(TaskSearch.Found::run)
                .toList());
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

  static @Nullable String tenant(@Nullable String scope) {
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

  /** The tool and the run that a decision is about, as far as they are known. */
  Subject subjectOf(String section, String id) {
    if (section.equals("approvals")) {
      return approvals
          .find(id)
          .map(request -> new Subject(id, request.scope(), request.tool(), request.runId()))
          .orElse(Subject.named(id));
    }
    Effects.Details effect = effects.detailsOf(id).orElse(null);
    if (effect == null) {
      return Subject.named(id);
    }
    TaskRun run = runOf(effect);
    return run == null
        ? new Subject(id, null, effect.tool(), null)
        : new Subject(id, run.scope(), effect.tool(), run.id());
  }

  /** The task run that has used it last, since that is the one that its outcome holds up. */
  private @Nullable TaskRun runOf(Effects.Details effect) {
    List<String> holders = effect.holders();
    return holders.isEmpty()
        ? null
        : tasks
            .search()
            .holder(holders.get(holders.size() - 1))
            .map(TaskSearch.Found::run)
            .orElse(null);
  }

  InboxPage outcomeCards(Paging page) {
    return new InboxPage(
        outcomes(page).unknownOutcomes().stream()
            .map(
                outcome -> {
                  Effects.Details effect = effects.detailsOf(outcome.id()).orElse(null);
                  return effect == null
                      ? InboxPage.Card.of(outcome, null, null)
                      : InboxPage.Card.of(outcome, effect.shape(), runOf(effect));
                })
            .toList());
  }

  InboxPage approvalCards(Paging page) {
    return new InboxPage(
        approvals(null, page).approvals().stream().map(InboxPage.Card::of).toList());
  }

  InboxPage deadLetterCards(Paging page) {
    return new InboxPage(
        deadLetters(page).runs().stream()
            .map(dead -> InboxPage.Card.of(dead, isDenied(dead)))
            .toList());
  }

  private boolean isDenied(TaskRun dead) {
    return tasks
        .search()
        .find(dead.scope(), dead.id())
        .filter(TaskSearch.Found::denied)
        .isPresent();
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
      case "outcomes/applied" -> outcomes.markApplied(id, resultOf(id, result), by);
      case "outcomes/not-applied" -> outcomes.markNotApplied(id, by);
      case "approvals/approve" -> approvals.approve(id, by, parseEdits(edits));
      case "approvals/deny" -> approvals.deny(id, by, requireNonNullElse(note, ""));
      default ->
          throw new IllegalArgumentException(
              "Use outcomes/<id>/applied or /not-applied, or approvals/<id>/approve or /deny");
    }
  }

  /** Every later call gets the result, so one that was merely left out must not become null. */
  private @Nullable Object resultOf(String id, @Nullable String result) {
    if (!StringUtils.hasText(result)) {
      String shape = effects.detailsOf(id).map(Effects.Details::shape).orElse(null);
      if (shape != null) {
        throw new IllegalArgumentException(
            "Give the result that later calls will get, such as " + shape.replaceAll("\\s+", " "));
      }
      return null;
    }
    try {
      return JSON.readValue(result, Object.class);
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

  /** Replays the dead letters of a task, and returns how many. */
  int replayAll(String task, @Nullable String scope) {
    return scope == null ? tasks.replayAll(task) : tasks.replayAll(tenant(scope), task);
  }

  void changeRun(String route, String scope, String id, String by) {
    switch (route) {
      case "dead-letters/replay" -> tasks.replay(tenant(scope), id);
      case "dead-letters/discard" -> tasks.discard(tenant(scope), id);
      case "runs/undo" -> tasks.undo(tenant(scope), id, by);
      case "runs/cancel" -> tasks.cancel(tenant(scope), id, by);
      default ->
          throw new IllegalArgumentException(
              "Use runs/cancel or /undo, or dead-letters/replay or /discard");
    }
  }
}
