package dev.agentresilience.task;

import static dev.agentresilience.store.StoreUnavailableException.troubleOf;
import static java.util.Objects.requireNonNull;

import dev.agentresilience.AgentToolException;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Failure;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.domain.Pauses;
import dev.agentresilience.failure.Disposition;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.failure.FailureTree;
import dev.agentresilience.failure.Verdict;
import dev.agentresilience.store.StoreUnavailableException.Trouble;
import dev.agentresilience.task.attempt.TaskAttemptResult;
import dev.agentresilience.task.attempt.TaskAttemptResult.Result;
import dev.agentresilience.task.attempt.TaskCancellation;
import dev.agentresilience.task.definition.BodyFailedException;
import dev.agentresilience.task.definition.TaskDefinition;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.format.datetime.standard.DurationFormatterUtils;

/** Decides what follows an attempt, and brings the task run's record there. It does no I/O. */
final class TaskRetryPolicy {
  private static final Duration LEAST_DEFERRAL = Duration.ofSeconds(1);
  private static final Duration LONGEST_BETWEEN_CHECKS = Duration.ofSeconds(30);
  private static final Duration TIME_TO_BE_NOTIFIED = Duration.ofMinutes(10);

  /** A limit may be raised, or a plan changed, long before its period ends. */
  private static final Duration LONGEST_WAIT_FOR_MONEY = Duration.ofHours(1);

  private final FailureRules rules;
  private final Timekeeper time;
  private final DoubleSupplier random;

  TaskRetryPolicy(FailureRules rules, Timekeeper time, DoubleSupplier random) {
    this.rules = rules;
    this.time = time;
    this.random = random;
  }

  /** A body that was stopped has not succeeded, whatever it returned: it may have broken off. */
  TaskAttemptResult after(
      TaskDefinition task,
      TaskRecord run,
      @Nullable Throwable thrown,
      TaskCancellation.@Nullable Reason stopped,
      Set<String> pausedDomains) {
    if (stopped != null) {
      return switch (stopped) {
        case TIMEOUT -> {
          String cause = "Timed out after " + print(task.settings().timeout());
          yield retry(task, run, Result.FAILURE, cause, cause, backoff(task, run));
        }
        // The lease finds the cancellation in the store, and keeps that instead.
        case CANCELLED -> defer(run, Duration.ZERO);
        case SHUTDOWN -> retryAtOnce(task, run, Result.SHUTDOWN, "Stopped at shutdown");
        case LEASE_LOST ->
            retryAtOnce(task, run, Result.FAILURE, "Stopped, as its lease could not be renewed");
      };
    }
    if (thrown == null) {
      run.state = run.undoneBy == null ? TaskState.DONE : TaskState.UNDONE;
      return new TaskAttemptResult(Result.SUCCESS, task.settings().retention(), "");
    }
    if (thrown instanceof BodyFailedException own) {
      String cause = String.valueOf(own.getMessage());
      return own.isPermanent()
          ? giveUp(run, cause, cause)
          : retry(task, run, Result.FAILURE, cause, cause, backoff(task, run));
    }
    List<Throwable> chain = FailureTree.chainOf(thrown);
    // The run is not at fault, and another process, or this one after a deploy, has the key.
    if (chain.stream().anyMatch(link -> troubleOf(link) == Trouble.KEY_MISSING)) {
      return defer(run, atLeast(LEAST_DEFERRAL, backoff(task, run)));
    }
    String error = describe(chain);
    RuntimeException decisive = Disposition.decisiveIn(thrown);
    if (decisive instanceof CallRejectedException rejection) {
      return afterRejection(task, run, rejection, error, pausedDomains);
    }
    // The next attempt reconciles first. This one counts, or a body that always hangs never ends.
    if (decisive instanceof OutcomeUnknownException unknown && unknown.retryAfter().isPresent()) {
      Duration wait = atLeast(backoff(task, run), unknown.retryAfter().get());
      return retry(task, run, Result.FAILURE, error, unknown.getClass().getSimpleName(), wait);
    }
    return switch (Disposition.of(thrown)) {
      case APPROVAL -> park(run, (ApprovalRequiredException) requireNonNull(decisive));
      case UNKNOWN_OUTCOME, NEVER ->
          giveUp(run, error, requireNonNull(decisive).getClass().getSimpleName());
      case STOP_RUN, WAIT, NO_CAPACITY, TOOLS_OWN -> byVerdict(task, run, chain, error);
    };
  }

  /** The attempt counts, so that a task run that kills its process ends as a dead letter. */
  TaskAttemptResult afterWorkerDied(TaskDefinition task, TaskRecord run) {
    return retryAtOnce(task, run, Result.FAILURE, "Its worker died or lost the store");
  }

  /** It costs an attempt, or a task run that nobody attends to would ask for ever. */
  TaskAttemptResult afterApprovalExpired(TaskDefinition task, TaskRecord run) {
    run.start(time.now());
    return retryAtOnce(task, run, Result.FAILURE, "Its request for approval expired");
  }

  /**
   * Keeps a task run from starting, and so from paying for its model again, while the pauses that
   * it has met all last. The longer they have, the less often it looks. Null if it may start.
   */
  @Nullable TaskAttemptResult whilePaused(TaskDefinition task, TaskRecord run) {
    if (run.pausedDomains == null) {
      return null;
    }
    Instant latest = Instant.EPOCH;
    for (String domain : run.pausedDomains) {
      Pauses.Pause pause = task.pauseOf(domain);
      if (pause == null) {
        run.pausedDomains = null;
        return null;
      }
      latest = pause.since().isAfter(latest) ? pause.since() : latest;
    }
    Duration wait = atLeast(LEAST_DEFERRAL, Duration.between(latest, time.now()).dividedBy(10));
    return new TaskAttemptResult(
        Result.DEFERRED,
        wait.compareTo(LONGEST_BETWEEN_CHECKS) < 0 ? wait : LONGEST_BETWEEN_CHECKS,
        "");
  }

  TaskAttemptResult defer(TaskRecord run, Duration wait) {
    run.withdraw(TaskState.WAITING);
    return new TaskAttemptResult(Result.DEFERRED, wait, "");
  }

  private TaskAttemptResult park(TaskRecord run, ApprovalRequiredException request) {
    run.park(request.approvalIds());
    Duration untilExpiry = Duration.between(time.now(), request.expiresAt());
    return new TaskAttemptResult(
        Result.PARKED, atLeast(Duration.ZERO, untilExpiry).plus(TIME_TO_BE_NOTIFIED), "");
  }

  private TaskAttemptResult byVerdict(
      TaskDefinition task, TaskRecord run, List<Throwable> chain, String error) {
    Throwable thrown = chain.get(0);
    Verdict verdict =
        rules.ofRecognised(
            thrown,
            task.domain() == null
                ? List.of()
                : task.domain().definition().settings().retry().transientExceptions());
    // Our other exceptions, such as a failed repair, end a call but need not end the next attempt.
    if (verdict == null
        || (verdict.kind() == Failure.Kind.PERMANENT
            && chain.stream().anyMatch(AgentToolException.class::isInstance)
            && chain.stream().noneMatch(ToolRefusedException.class::isInstance))) {
      String cause = thrown.getClass().getSimpleName();
      return retry(task, run, Result.FAILURE, error, cause, backoff(task, run));
    }
    if (verdict.kind() == Failure.Kind.PERMANENT && !verdict.retryable()) {
      return giveUp(run, error, verdict.cause());
    }
    Duration wait = atLeast(backoff(task, run), verdict.serverWait());
    return retry(task, run, Result.FAILURE, error, verdict.cause(), wait);
  }

  private TaskAttemptResult afterRejection(
      TaskDefinition task,
      TaskRecord run,
      CallRejectedException rejection,
      String error,
      Set<String> pausedDomains) {
    Duration named = rejection.retryAfter().orElse(null);
    String cause = rejection.reason().name();
    Duration wait = atLeast(backoff(task, run), named);
    return switch (rejection.reason()) {
      case DENIED, NO_KEY, IN_TRANSACTION, QUESTION_CHANGED, TOO_LARGE -> giveUp(run, error, cause);
      case PAUSED -> {
        run.pausedDomains = pausedDomains.isEmpty() ? null : List.copyOf(pausedDomains);
        yield defer(run, LEAST_DEFERRAL);
      }
      case SPEND_LIMIT ->
          named == null
              ? retry(task, run, Result.FAILURE, error, cause, wait)
              : defer(
                  run,
                  Collections.min(List.of(atLeast(LEAST_DEFERRAL, named), LONGEST_WAIT_FOR_MONEY)));
      case BREAKER_OPEN, COOLDOWN ->
          task.domainIsInTrouble()
              ? defer(run, atLeast(LEAST_DEFERRAL, named))
              : retry(task, run, Result.FAILURE, error, cause, wait);
      // The next attempt has new budgets of time and calls, and knows of no failed call.
      case RUN_BUDGET,
          REPEATED,
          BULKHEAD_FULL,
          QUOTA,
          DEADLINE,
          IN_PROGRESS,
          STORE_UNAVAILABLE,
          SHUTTING_DOWN,
          INTERRUPTED ->
          retry(task, run, Result.FAILURE, error, cause, wait);
    };
  }

  private TaskAttemptResult retryAtOnce(
      TaskDefinition task, TaskRecord run, Result result, String cause) {
    return retry(task, run, result, cause, cause, Duration.ZERO);
  }

  private TaskAttemptResult retry(
      TaskDefinition task,
      TaskRecord run,
      Result result,
      String error,
      String cause,
      Duration wait) {
    if (run.attempts >= task.settings().retry().maxAttempts()) {
      return giveUp(run, error, cause);
    }
    run.fail(error, time.now(), TaskState.WAITING);
    return new TaskAttemptResult(result, wait, cause);
  }

  private TaskAttemptResult giveUp(TaskRecord run, String error, String cause) {
    run.fail(error, time.now(), TaskState.DEAD);
    return new TaskAttemptResult(Result.FAILURE, Duration.ZERO, cause);
  }

  private Duration backoff(TaskDefinition task, TaskRecord run) {
    return task.settings().retry().delayAfter(run.attempts, random.getAsDouble());
  }

  private static Duration atLeast(Duration wait, @Nullable Duration named) {
    return named != null && named.compareTo(wait) > 0 ? named : wait;
  }

  /** The exception and its root cause, unless its message repeats that. */
  private static String describe(List<Throwable> chain) {
    String outer = chain.get(0).toString();
    String root = chain.get(chain.size() - 1).toString();
    return outer.contains(root) ? outer : outer + "; caused by " + root;
  }

  static String print(Duration duration) {
    return DurationFormatterUtils.print(duration, DurationFormat.Style.COMPOSITE);
  }
}
