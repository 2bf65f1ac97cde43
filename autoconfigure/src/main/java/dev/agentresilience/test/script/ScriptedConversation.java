package dev.agentresilience.test.script;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The turns of a script from a question to its answer. */
final class ScriptedConversation {

  /** What a request must contain to get it, or null if it goes by its place in the script. */
  final @Nullable String cue;

  final List<ScriptedTurn> turns = new ArrayList<>();

  ScriptedConversation(@Nullable String cue) {
    this.cue = cue;
  }

  @Nullable ScriptedTurn lastTurn() {
    return turns.isEmpty() ? null : turns.get(turns.size() - 1);
  }

  boolean isComplete() {
    ScriptedTurn last = lastTurn();
    return last != null && last.endsConversation();
  }

  boolean isCuedBy(Request request) {
    return cue != null
        && (request.question().contains(cue)
            || request.textsOf(Request.Role.SYSTEM).stream().anyMatch(text -> text.contains(cue)));
  }
}
