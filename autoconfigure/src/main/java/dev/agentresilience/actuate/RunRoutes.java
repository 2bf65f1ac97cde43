package dev.agentresilience.actuate;

import dev.agentresilience.Approval;
import dev.agentresilience.Approvals;
import dev.agentresilience.RunStep;
import dev.agentresilience.TaskRun;
import dev.agentresilience.journal.StoredRuns;
import dev.agentresilience.task.TaskSearch;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import tools.jackson.databind.json.JsonMapper;

/** The endpoint's part for durable runs. Its answers are no API, and change with the page. */
public final class RunRoutes {
  private static final int STEPS_A_PAGE = 100;
  private static final int MOST_ACTIONS = 100;

  /**
   * One run, with a page of its steps.
   *
   * @param task null for a run that is no task's
   * @param cost as text, since a browser would round it
   * @param requests for approval, of the steps on this page and those that the run waits for
   */
  record Detail(
      RunRow run,
      @Nullable TaskRun task,
      String cost,
      long inputTokens,
      long outputTokens,
      int stepCount,
      int firstStep,
      List<StepRow> steps,
      List<Request> requests,
      List<ActionHistory.Action> actions)
      implements OperationResponseBody {}

  /** One step of a run. */
  record StepRow(
      RunStep.Kind kind,
      String name,
      RunStep.Outcome outcome,
      Instant startedAt,
      long millis,
      int attempts,
      long tokens,
      @Nullable String cause,
      List<String> requests) {
    static StepRow of(StoredRuns.Step recorded) {
      RunStep step = recorded.step();
      return new StepRow(
          step.kind(),
          step.name(),
          step.outcome(),
          step.startedAt(),
          step.duration().toMillis(),
          step.attempts(),
          step.inputTokens() + step.outputTokens(),
          recorded.cause(),
          recorded.requests());
    }
  }

  /**
   * A request for approval, and what has become of it.
   *
   * @param edits the JSON of the arguments that were changed, or null
   */
  record Request(
      InboxPage.Card card,
      Approval.State state,
      @Nullable String by,
      @Nullable Instant at,
      @Nullable String note,
      @Nullable String edits) {
    static Request of(Approval request) {
      return new Request(
          InboxPage.Card.of(request),
          request.state(),
          request.decidedBy(),
          request.decidedAt(),
          request.note(),
          request.edits().isEmpty()
              ? null
              : JsonMapper.shared().writeValueAsString(request.edits()));
    }
  }

  private final TaskSearch tasks;
  private final StoredRuns journals;
  private final Approvals approvals;

  public RunRoutes(TaskSearch tasks, StoredRuns journals, Approvals approvals) {
    this.tasks = tasks;
    this.journals = journals;
    this.approvals = approvals;
  }

  RunSearch.Page search(RunFilter filter, @Nullable String from) {
    return RunSearch.page(tasks, journals, filter, from);
  }

  /**
   * The run of exactly this tenant, or of none.
   *
   * @param from the number of the page's first step, from 0
   */
  Detail detail(String id, @Nullable String scope, @Nullable String from, ActionHistory history) {
    String tenant = InboxRoutes.tenant(scope);
    Optional<TaskSearch.Found> task = tasks.find(tenant, id);
    RunRow run =
        task.map(RunRow::of)
            .or(() -> journals.opened(tenant, id).map(RunRow::of))
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "No durable run has this id. It may have been discarded, or its retention has ended."));
    StoredRuns.Recorded recorded =
        journals.recorded(tenant, id).orElse(new StoredRuns.Recorded(List.of(), BigDecimal.ZERO));
    int first = from == null ? 0 : Math.max(0, Integer.parseInt(from));
    List<StepRow> steps =
        recorded.steps().stream().skip(first).limit(STEPS_A_PAGE).map(StepRow::of).toList();
    List<ActionHistory.Action> actions = history.aboutRun(tenant, id, MOST_ACTIONS);
    return new Detail(
        run,
        task.map(TaskSearch.Found::run).orElse(null),
        recorded.cost().toPlainString(),
        recorded.steps().stream().mapToLong(each -> each.step().inputTokens()).sum(),
        recorded.steps().stream().mapToLong(each -> each.step().outputTokens()).sum(),
        recorded.steps().size(),
        first,
        steps,
        Stream.of(
                steps.stream().flatMap(step -> step.requests().stream()),
                task.stream().flatMap(found -> found.approvals().stream()),
                actions.stream()
                    .filter(done -> String.valueOf(done.action()).startsWith("approvals/"))
                    .map(done -> String.valueOf(done.on())))
            .flatMap(ids -> ids)
            .distinct()
            .limit(STEPS_A_PAGE)
            .flatMap(request -> approvals.find(request).stream())
            .map(Request::of)
            .toList(),
        actions);
  }
}
