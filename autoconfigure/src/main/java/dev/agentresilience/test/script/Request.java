package dev.agentresilience.test.script;

import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a model is sent, in no library's types. */
record Request(List<Line> lines) {

  enum Role {
    SYSTEM,
    USER,
    ASSISTANT,
    TOOL
  }

  /** One message. That of a tool has the id of the call that it answers. */
  record Line(Role role, String text, @Nullable String callId) {}

  /** The id of the tool call whose result ends the request, or null if a question ends it. */
  @Nullable String answeredCall() {
    List<Line> spoken = lines.stream().filter(line -> line.role() != Role.SYSTEM).toList();
    return spoken.isEmpty() ? null : spoken.get(spoken.size() - 1).callId();
  }

  /** The user's last message. */
  String question() {
    return textsOf(Role.USER).stream().reduce("", (earlier, later) -> later);
  }

  int turnsSinceQuestion() {
    int turns = 0;
    for (Line line : lines) {
      turns = line.role() == Role.USER ? 0 : turns + (line.role() == Role.ASSISTANT ? 1 : 0);
    }
    return turns;
  }

  List<String> textsOf(Role role) {
    return lines.stream().filter(line -> line.role() == role).map(Line::text).toList();
  }

  String text() {
    return lines.stream()
        .map(line -> line.role() + ": " + line.text())
        .collect(Collectors.joining("\n"));
  }
}
