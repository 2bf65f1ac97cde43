package dev.agentresilience.journal;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.journal.key.Link;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Map.Entry;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where one attempt of a run has been, which shows whether it has left a conversation behind. */
final class Visits {

  /** For each, whether it began on another thread than the run's own. */
  private final Map<String, Boolean> conversations = new HashMap<>(0);

  private final Set<String> steps = new HashSet<>(0);
  private @Nullable List<StepRecord> unvisited;

  synchronized void begin(String conversation, boolean parallel) {
    conversations.put(conversation, parallel);
  }

  synchronized void enter(String step) {
    steps.add(step);
  }

  /**
   * A conversation with an effect or an approval that this attempt has not come back to, although
   * it has begun another that was not there at that time. Null if there is none.
   */
  synchronized @Nullable LeftBehind leftBehind(Bindings earlier) {
    if (unvisited == null) {
      unvisited = new ArrayList<>(earlier.steps());
    }
    unvisited.removeIf(step -> step.path.stream().allMatch(this::isVisited));
    LeftBehind found = null;
    for (StepRecord step : unvisited) {
      Link missed = firstMissedIn(step);
      for (var begun :
          missed == null ? Set.<Entry<String, Boolean>>of() : conversations.entrySet()) {
        if (earlier.isNewerThan(step, begun.getKey())) {
          found = new LeftBehind(step.name, requireNonNull(missed).parallel() || begun.getValue());
          if (!found.mayBeLate()) {
            return found;
          }
          break;
        }
      }
    }
    return found;
  }

  private boolean isVisited(Link link) {
    return link.conversation() == null || conversations.containsKey(link.conversation());
  }

  /** What lies inside a step that is replayed is not expected to be visited. */
  private @Nullable Link firstMissedIn(StepRecord step) {
    for (Link link : step.path) {
      if (!isVisited(link)) {
        return link;
      }
      if (!steps.contains(link.step())) {
        return null;
      }
    }
    return null;
  }
}
