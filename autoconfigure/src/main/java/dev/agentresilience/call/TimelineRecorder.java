package dev.agentresilience.call;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.call.metrics.CallOutcome;
import dev.agentresilience.run.Timeline;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Writes a call's steps into the timeline of its run, where that has one. */
final class TimelineRecorder {
  private TimelineRecorder() {}

  static void callEnded(Call call, CallOutcome outcome) {
    Timeline timeline = timelineOf(call);
    if (timeline != null) {
      add(timeline, call, "call", endingOf(call, outcome), call.started);
    }
  }

  /** The metrics call all of these "rejected", but to a person they are different news. */
  private static String endingOf(Call call, CallOutcome outcome) {
    if (call.failure() instanceof ApprovalRequiredException) {
      return "needs approval";
    }
    return outcome == CallOutcome.REJECTED
            && call.failure() instanceof CallRejectedException rejection
        ? rejection.reason().name().toLowerCase(Locale.ROOT).replace('_', ' ')
        : outcome.tag();
  }

  static void attemptEnded(Attempt attempt, @Nullable AttemptFailure failure) {
    Timeline timeline = timelineOf(attempt.call);
    if (timeline != null) {
      String kind =
          switch (attempt.target.role()) {
            case BODY -> "attempt";
            case FALLBACK -> "fallback";
            case RECONCILE -> "reconcile";
          };
      add(
          timeline,
          attempt.call,
          kind,
          failure == null ? "success" : failure.verdict().cause(),
          attempt.startedNanos());
    }
  }

  static void waitBegins(Call call, String what, CompletableFuture<?> wait) {
    Timeline timeline = timelineOf(call);
    if (timeline != null && !wait.isDone()) {
      long began = call.now();
      wait.whenComplete((value, failure) -> add(timeline, call, "wait", what, began));
    }
  }

  private static @Nullable Timeline timelineOf(Call call) {
    return call.run() == null ? null : call.run().timeline();
  }

  private static void add(Timeline timeline, Call call, String kind, String note, long from) {
    timeline.add(call.started, call.spec().name(), kind, note, from, call.now());
  }
}
