package dev.agentresilience.journal;

import dev.agentresilience.RunStep.Kind;
import dev.agentresilience.RunStep.Outcome;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The conversations whose last answer came before an effect or an approval elsewhere in the run.
 * That may have been made from the answer, and would then happen again in other words.
 */
final class UsedAnswers {
  private final Map<String, StepRecord> lastAnswers = new HashMap<>();

  /** The order of each thread's newest effect or approval. */
  private final Map<Long, Long> lastOnThread = new HashMap<>();

  private @Nullable StepRecord last;
  private long lastUndo;

  UsedAnswers(List<StepRecord> oldestFirst) {
    for (StepRecord step : oldestFirst) {
      if (step.kind == Kind.ANSWER && step.content != null) {
        lastAnswers.put(step.conversation, step);
      } else if (UndoJournal.Target.in(step.path) != null) {
        lastUndo = step.order;
      } else if (step.isBinding() && step.outcome != Outcome.FAILED) {
        last = step;
        lastOnThread.put(threadOf(step), step.order);
      }
    }
  }

  /** A model's tools may run on any thread, so that of their conversation counts. */
  private long threadOf(StepRecord call) {
    return call.path.stream()
        .map(link -> lastAnswers.get(link.conversation()))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(call)
        .thread;
  }

  /**
   * Parallel threads of one attempt are taken not to use each other's answers, or one that refuses
   * its answer would get no other once a second has acted.
   *
   * @param boundRound the last round of the conversation that has an effect or approval, or -1
   */
  boolean contains(String conversation, int boundRound) {
    StepRecord answer = lastAnswers.get(conversation);
    if (answer == null || last == null || answer.round <= boundRound || answer.order < lastUndo) {
      return false;
    }
    long usedAt =
        answer.thread == 0 || answer.runAttempt < last.runAttempt
            ? last.order
            : Math.max(
                lastOnThread.getOrDefault(0L, 0L), lastOnThread.getOrDefault(answer.thread, 0L));
    return answer.order < usedAt;
  }
}
