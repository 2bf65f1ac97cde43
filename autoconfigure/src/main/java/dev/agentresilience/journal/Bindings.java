package dev.agentresilience.journal;

import dev.agentresilience.RunStep.Kind;
import dev.agentresilience.journal.key.Link;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The conversations on which the effects and approvals of a run rest. */
final class Bindings {

  /** The newest effect or approval in a conversation, and the round that it is in. */
  private record Last(int round, long order) {}

  private final List<StepRecord> binding;
  private final UsedAnswers used;
  private final Map<String, Last> lastIn = new HashMap<>();
  private final Set<String> enclosingSteps = new HashSet<>();

  /** The attempt of the run in which each conversation was first answered. */
  private final Map<String, Integer> firstAttempts = new HashMap<>();

  Bindings(List<StepRecord> oldestFirst) {
    used = new UsedAnswers(oldestFirst);
    binding = oldestFirst.stream().filter(StepRecord::isBinding).toList();
    for (StepRecord step : binding) {
      for (Link link : step.path) {
        enclosingSteps.add(link.step());
        if (link.conversation() != null) {
          lastIn.merge(
              link.conversation(),
              new Last(link.round(), step.order),
              (older, newer) -> newer.round >= older.round ? newer : older);
        }
      }
    }
    for (StepRecord step : oldestFirst) {
      if (step.kind == Kind.ANSWER) {
        firstAttempts.merge(step.conversation, step.runAttempt, Math::min);
      }
    }
  }

  /** Whether it is an answer or a tool's result that no effect or approval has come of. */
  boolean followsTheLast(StepRecord step) {
    if (step.conversation == null || step.content == null) {
      return false;
    }
    Last last = lastIn.get(step.conversation);
    if (used.contains(step.conversation, last == null ? -1 : last.round)) {
      return false;
    }
    return last == null
        || step.round > last.round
        || (step.round == last.round
            && step.kind == Kind.TOOL
            && step.order > last.order
            && !enclosingSteps.contains(step.id));
  }

  /** Those that rest on a conversation. */
  List<StepRecord> steps() {
    return binding.stream()
        .filter(step -> step.path.stream().anyMatch(link -> link.conversation() != null))
        .toList();
  }

  /** Whether the attempt which recorded that step did not have this conversation. */
  boolean isNewerThan(StepRecord step, String conversation) {
    return firstAttempts.getOrDefault(conversation, Integer.MAX_VALUE) > step.runAttempt;
  }
}
