package dev.agentresilience.test.script;

import dev.agentresilience.Runs;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** What the models of a test answer, and what they have been asked. */
public final class Script {

  private final Supplier<Runs> runs;
  private final List<ScriptedConversation> conversations = new ArrayList<>();
  private Playback playback = new Playback(conversations);

  public Script(Supplier<Runs> runs) {
    this.runs = runs;
  }

  public synchronized void when(String cue) {
    conversations.add(new ScriptedConversation(cue));
  }

  public synchronized void callTool(String tool, Map<String, ?> arguments) {
    openTurn().call(tool, arguments);
  }

  public synchronized void andCallTool(String tool, Map<String, ?> arguments) {
    lastToolTurn("andCallTool").call(tool, arguments);
  }

  public synchronized void reword(String argument) {
    lastToolTurn("reword").reword(argument);
  }

  public synchronized void answer(String text) {
    openTurn().answer(text);
  }

  public synchronized void tokens(int input, int output) {
    ScriptedTurn last = lastTurn();
    Assert.state(last != null && last.hasReply(), "tokens must follow callTool or answer");
    last.report(input, output);
  }

  public void fail(Supplier<RuntimeException> failure) {
    spoil(
        reply -> {
          throw failure.get();
        });
  }

  public void breakOff() {
    spoil(reply -> new Reply(reply.text(), List.of(), reply.inputTokens(), 0, true));
  }

  public void answerNothing() {
    spoil(reply -> new Reply("", List.of(), reply.inputTokens(), 0, false));
  }

  private synchronized void spoil(UnaryOperator<Reply> failure) {
    openTurn().failures.add(failure);
  }

  /** The turn that has no reply yet. */
  private ScriptedTurn openTurn() {
    if (conversations.isEmpty() || conversations.get(conversations.size() - 1).isComplete()) {
      conversations.add(new ScriptedConversation(null));
    }
    ScriptedTurn turn = lastTurn();
    if (turn == null || turn.hasReply()) {
      turn = new ScriptedTurn();
      conversations.get(conversations.size() - 1).turns.add(turn);
    }
    return turn;
  }

  private @Nullable ScriptedTurn lastTurn() {
    return conversations.isEmpty() ? null : conversations.get(conversations.size() - 1).lastTurn();
  }

  private ScriptedTurn lastToolTurn(String method) {
    ScriptedTurn last = lastTurn();
    Assert.state(last != null && last.callsTools(), () -> method + " must follow callTool");
    return last;
  }

  Reply replyTo(Request request) {
    Asker asker = Asker.onThisThread(runs.get());
    synchronized (this) {
      playback.actions.getOrDefault(playback.requests.size() + 1, () -> {}).run();
      return playback.replyTo(request, asker);
    }
  }

  /** Runs an action when the request of this number, from 1, has come and is not yet answered. */
  public synchronized void beforeRequest(int number, Runnable action) {
    playback.actions.put(number, action);
  }

  /** Each request as text, oldest first. */
  public synchronized List<String> prompts() {
    return playback.requests.stream().map(Request::text).toList();
  }

  /** The different questions that were asked, oldest first. */
  public synchronized List<String> questions() {
    return playback.requests.stream().map(Request::question).distinct().toList();
  }

  /** The application may have caught the error, or a task may have died of it. */
  public synchronized void throwIfRanOut() {
    AssertionError error = playback.ranOut;
    if (error != null) {
      playback.ranOut = null;
      throw new AssertionError(error.getMessage(), error);
    }
  }

  /** Forgets what was asked, and keeps the script. */
  public synchronized void rewind() {
    playback = new Playback(conversations);
  }

  public synchronized void clear() {
    conversations.clear();
    rewind();
  }
}
