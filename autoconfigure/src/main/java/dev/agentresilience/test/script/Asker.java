package dev.agentresilience.test.script;

import dev.agentresilience.RunStep;
import dev.agentresilience.Runs;
import dev.agentresilience.ToolCall;
import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.engine.CurrentOperation;
import dev.agentresilience.run.Run;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Who makes a request.
 *
 * @param run the tenant and id of the run, or null outside one
 * @param attempt the same object for all requests of one attempt of that run
 * @param recordedAnswers how many answers the run has recorded, or -1 if it is not durable
 * @param model the guard that sends it
 * @param isRetry whether that guard has sent it before
 */
record Asker(
    @Nullable String run,
    @Nullable Object attempt,
    int recordedAnswers,
    @Nullable String model,
    boolean isRetry) {

  static Asker onThisThread(Runs runs) {
    CallerContext context = CallerContext.onThisThread();
    Run run = context == null ? null : context.run();
    while (run != null && run.journal() == null && run.parent() != null) {
      run = run.parent();
    }
    ToolSpec guard = CurrentOperation.onThisThread();
    String model = guard == null ? null : guard.name();
    boolean isRetry = guard != null && ToolCall.current().attempt() > 1;
    String id = run == null ? null : run.id();
    if (run == null || id == null) {
      return new Asker(null, null, -1, model, isRetry);
    }
    int recorded = run.journal() == null ? -1 : answersOf(id, runs);
    return new Asker(run.tenant() + "/" + id, run, recorded, model, isRetry);
  }

  private static int answersOf(String run, Runs runs) {
    return runs.find(run).stream()
        .flatMap(history -> history.steps().stream())
        .filter(step -> step.kind() == RunStep.Kind.ANSWER)
        .mapToInt(RunStep::attempts)
        .sum();
  }

  /** Whether it asks anew, and not because the answer to the earlier one was lost on its way. */
  boolean hasReceivedAnswerTo(Asker earlier) {
    return recordedAnswers >= 0
        ? recordedAnswers > earlier.recordedAnswers
        : !isRetry && Objects.equals(model, earlier.model);
  }
}
