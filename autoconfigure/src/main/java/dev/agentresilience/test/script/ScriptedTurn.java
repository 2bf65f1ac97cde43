package dev.agentresilience.test.script;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import tools.jackson.databind.json.JsonMapper;

/** One answer of a script, and the failures that come before it. */
final class ScriptedTurn {

  private static final int CHARACTERS_PER_TOKEN = 4;

  /** Each throws, or spoils the reply. */
  final List<UnaryOperator<Reply>> failures = new ArrayList<>();

  private final List<Call> calls = new ArrayList<>();
  private @Nullable String text;
  private int inputTokens = -1;
  private int outputTokens = -1;

  private record Call(String tool, Map<String, @Nullable Object> arguments, Set<String> reworded) {

    String json(int wording) {
      Map<String, @Nullable Object> worded = new LinkedHashMap<>(arguments);
      if (wording > 1) {
        reworded.forEach(name -> worded.put(name, worded.get(name) + " (wording " + wording + ")"));
      }
      return JsonMapper.shared().writeValueAsString(worded);
    }
  }

  boolean hasReply() {
    return text != null || callsTools();
  }

  boolean callsTools() {
    return !calls.isEmpty();
  }

  boolean endsConversation() {
    return text != null;
  }

  void answer(String answer) {
    text = answer;
  }

  void call(String tool, Map<String, ?> arguments) {
    calls.add(new Call(tool, new LinkedHashMap<>(arguments), new HashSet<>()));
  }

  void reword(String argument) {
    Call call = calls.get(calls.size() - 1);
    Assert.isTrue(
        call.arguments().get(argument) instanceof String,
        () -> "The call of '%s' has no text argument '%s'".formatted(call.tool(), argument));
    call.reworded().add(argument);
  }

  void report(int input, int output) {
    inputTokens = input;
    outputTokens = output;
  }

  /**
   * Makes the answer.
   *
   * @param id what the ids of its tool calls begin with
   * @param wording how often the turn has been given, this time included
   */
  Reply replyTo(Request request, String id, int wording) {
    List<Reply.Call> made = new ArrayList<>();
    for (Call call : calls) {
      made.add(new Reply.Call(id + "_" + made.size(), call.tool(), call.json(wording)));
    }
    String said = text == null ? "" : text;
    int length = said.length() + made.stream().mapToInt(call -> call.arguments().length()).sum();
    return new Reply(
        said,
        made,
        inputTokens < 0 ? tokensOf(request.text().length()) : inputTokens,
        outputTokens < 0 ? tokensOf(length) : outputTokens,
        false);
  }

  private static int tokensOf(int characters) {
    return characters / CHARACTERS_PER_TOKEN + 1;
  }
}
