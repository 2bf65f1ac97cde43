package dev.agentresilience.test.script;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * Finds the turn of a script that answers a request. A tool call's id says which turn made it, so
 * the next is found whatever a restart, a chat memory or another thread has done in between.
 */
final class Playback {

  private static final Pattern CALL_ID = Pattern.compile("call_(\\d+)_(\\d+)_\\d+_\\d+");

  final List<Request> requests = new ArrayList<>();
  final Map<Integer, Runnable> actions = new HashMap<>();
  @Nullable AssertionError ranOut;

  private final List<ScriptedConversation> script;
  private final List<Play> plays = new ArrayList<>();
  private final Set<ScriptedConversation> used = new HashSet<>();
  private final Map<ScriptedTurn, Integer> wordings = new HashMap<>();

  /** A conversation of the script, as it is given to one question. */
  private static final class Play {
    final ScriptedConversation conversation;
    final Request opening;
    final Asker opener;
    final Map<ScriptedTurn, Integer> failed = new HashMap<>();
    @Nullable Asker answered;

    Play(ScriptedConversation conversation, Request opening, Asker opener) {
      this.conversation = conversation;
      this.opening = opening;
      this.opener = opener;
    }

    /** With a chat memory, the same words after another answer are another question. */
    boolean hasQuestionOf(Request request) {
      return opening.question().equals(request.question())
          && opening
              .textsOf(Request.Role.ASSISTANT)
              .equals(request.textsOf(Request.Role.ASSISTANT));
    }
  }

  Playback(List<ScriptedConversation> script) {
    this.script = script;
  }

  Reply replyTo(Request request, Asker asker) {
    requests.add(request);
    String answered = request.answeredCall();
    Matcher id = CALL_ID.matcher(Objects.requireNonNullElse(answered, ""));
    if (id.matches() && Integer.parseInt(id.group(1)) < plays.size()) {
      Play named = plays.get(Integer.parseInt(id.group(1)));
      return reply(named, Integer.parseInt(id.group(2)) + 1, request, asker);
    }
    List<Play> ofRun =
        plays.stream().filter(play -> Objects.equals(play.opener.run(), asker.run())).toList();
    Play begun =
        last(
            ofRun.stream()
                .filter(play -> play.opening.question().equals(request.question()))
                .toList());
    // A chain gives new ids to the calls that another of its models has made.
    Play found = answered != null && begun != null ? begun : playFor(request, asker, ofRun);
    return reply(found, request.turnsSinceQuestion(), request, asker);
  }

  private Play playFor(Request request, Asker asker, List<Play> ofRun) {
    List<ScriptedConversation> cued = script.stream().filter(it -> it.isCuedBy(request)).toList();
    List<ScriptedConversation> fitting =
        cued.isEmpty() ? script.stream().filter(it -> it.cue == null).toList() : cued;
    ScriptedConversation next =
        fitting.stream().filter(it -> !used.contains(it)).findFirst().orElse(null);
    Play same = last(ofRun.stream().filter(play -> play.hasQuestionOf(request)).toList());
    if (same != null && (next == null || !asksAnew(same, request, asker))) {
      return same;
    }
    if (next == null && !cued.isEmpty()) {
      next = last(cued);
    } else if (next == null && asker.run() != null && ranOut == null) {
      next = again(fitting, last(ofRun), asker);
    }
    if (next == null) {
      throw runOut(
          "it has %d conversation(s) and none is left".formatted(script.size()),
          request.question());
    }
    used.add(next);
    plays.add(new Play(next, request, asker));
    return plays.get(plays.size() - 1);
  }

  private static boolean asksAnew(Play earlier, Request request, Asker asker) {
    return earlier.answered != null
        && earlier.opening.textsOf(Request.Role.SYSTEM).equals(request.textsOf(Request.Role.SYSTEM))
        && asker.hasReceivedAnswerTo(earlier.answered);
  }

  /** Another run starts from the top, and a later attempt may have changed its question. */
  private @Nullable ScriptedConversation again(
      List<ScriptedConversation> fitting, @Nullable Play latest, Asker asker) {
    if (latest == null) {
      used.clear();
      return fitting.isEmpty() ? null : fitting.get(0);
    }
    return latest.opener.attempt() == asker.attempt() ? null : latest.conversation;
  }

  private Reply reply(Play play, int number, Request request, Asker asker) {
    List<ScriptedTurn> turns = play.conversation.turns;
    if (number >= turns.size()) {
      throw runOut(
          "it has %d turn(s) and no answer(...) after them".formatted(turns.size()),
          play.opening.question());
    }
    ScriptedTurn turn = turns.get(number);
    String id = "call_%d_%d_%d".formatted(plays.indexOf(play), number, requests.size());
    int failed = play.failed.merge(turn, 1, Integer::sum) - 1;
    List<UnaryOperator<Reply>> failures = turn.failures;
    if (failed < failures.size() || !turn.hasReply()) {
      return failures
          .get(Math.min(failed, failures.size() - 1))
          .apply(turn.replyTo(request, id, 1));
    }
    if (turn.endsConversation()) {
      play.answered = asker;
    }
    return turn.replyTo(request, id, wordings.merge(turn, 1, Integer::sum));
  }

  private AssertionError runOut(String cause, String question) {
    AssertionError error =
        new AssertionError(
            "The model's script has run out: %s. The question was: %s"
                .formatted(cause, StringUtils.truncate(question, 300)));
    ranOut = ranOut == null ? error : ranOut;
    return error;
  }

  private static <T> @Nullable T last(List<T> all) {
    return all.isEmpty() ? null : all.get(all.size() - 1);
  }
}
