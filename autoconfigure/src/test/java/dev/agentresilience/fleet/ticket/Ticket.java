package dev.agentresilience.fleet.ticket;

import dev.agentresilience.testing.ModelReply;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One ticket as the far side sees it. Each answer and each result of a read has a wording of its
 * own. So whatever names a wording proves that it was recorded, and no store has to be believed.
 */
final class Ticket {
  /** The tools that the model calls before its last answer. */
  static final List<String> PLAN = List.of("lookUp", "reserve", "lookUp", "refund");

  static final String RECEIPT = "receipt-";

  private final String id;
  private final Map<Integer, List<Long>> askersByTurn = new HashMap<>();
  private final Map<String, Integer> turnOfWording = new HashMap<>();
  private final Map<Integer, String> usedAnswers = new HashMap<>();
  private final Map<Integer, String> seenResults = new HashMap<>();
  private final Map<String, List<String>> effects = new HashMap<>();
  private final List<String> approvals = new ArrayList<>();
  private final List<String> breaches = new ArrayList<>();
  private int reads;
  private boolean isClosed;

  Ticket(String id) {
    this.id = id;
  }

  /** Gets the request's earlier answers and results. After a failure the model tries again. */
  synchronized ModelReply answer(long pid, List<String> answers, List<String> results) {
    answers.forEach(this::use);
    for (int turn = 0; turn < results.size(); turn++) {
      String seen = seenResults.putIfAbsent(turn, results.get(turn));
      if (seen != null && !seen.equals(results.get(turn))) {
        breaches.add("the result of turn " + turn + " has changed");
      }
    }
    int turn = answers.size();
    if (usedAnswers.containsKey(turn)) {
      breaches.add("the recorded answer of turn " + turn + " was requested again");
    }
    String wording = "wording-" + turnOfWording.size();
    turnOfWording.put(wording, turn);
    askersByTurn.computeIfAbsent(turn, first -> new ArrayList<>()).add(pid);
    int next = (int) results.stream().filter(result -> result.contains(RECEIPT)).count();
    if (next == PLAN.size() || turn > 4 * PLAN.size()) {
      return ModelReply.text(wording);
    }
    return ModelReply.toolCall(
        PLAN.get(next), "{\"ticket\":\"%s\",\"wording\":\"%s\"}".formatted(id, wording));
  }

  private void use(String wording) {
    int turn = turnOfWording.get(wording);
    if (!usedAnswers.computeIfAbsent(turn, first -> wording).equals(wording)) {
      breaches.add("two answers of turn " + turn + " were acted on");
    }
  }

  synchronized String lookUp(String wording) {
    use(wording);
    if (seenResults.containsKey(turnOfWording.get(wording))) {
      breaches.add("a read ran again after the model had seen its result");
    }
    return RECEIPT + reads++;
  }

  synchronized String apply(String tool, String wording) {
    use(wording);
    if (tool.equals("refund") && !approvals.contains(wording)) {
      breaches.add("a refund was not the approved one");
    }
    effects.computeIfAbsent(tool, first -> new ArrayList<>()).add(wording);
    return RECEIPT + wording;
  }

  /** Empty if that call has had no effect. */
  synchronized String find(String wording) {
    return effects.values().stream().anyMatch(calls -> calls.contains(wording))
        ? RECEIPT + wording
        : "";
  }

  synchronized void approve(String wording) {
    use(wording);
    approvals.add(wording);
  }

  synchronized String close(String wording) {
    use(wording);
    isClosed = true;
    return "";
  }

  synchronized int requests() {
    return turnOfWording.size();
  }

  synchronized int effects() {
    return effects.values().stream().mapToInt(List::size).sum();
  }

  synchronized int approvals() {
    return approvals.size();
  }

  /** The results that told the model of a failure. */
  synchronized List<String> failureLines() {
    return seenResults.values().stream().filter(result -> !result.contains(RECEIPT)).toList();
  }

  /** For each request that had to be sent again, the process that had sent it. */
  synchronized List<Long> lostRequests() {
    return askersByTurn.values().stream()
        .flatMap(asked -> asked.stream().limit(asked.size() - 1))
        .toList();
  }

  /** A ticket has one request in flight at a time, so a kill may cost it only one. */
  synchronized List<String> breaches(Set<Long> killed) {
    List<String> all = new ArrayList<>(breaches);
    for (String tool : List.of("reserve", "refund")) {
      int applied = effects.getOrDefault(tool, List.of()).size();
      if (applied != 1) {
        all.add(tool + " was applied " + applied + " times");
      }
    }
    if (approvals.size() != 1) {
      all.add(approvals.size() + " approvals were asked for");
    }
    List<Long> lost = lostRequests();
    if (!killed.containsAll(lost)) {
      all.add("a request was repeated whose process was not killed");
    }
    if (Set.copyOf(lost).size() < lost.size()) {
      all.add("one kill cost more than one request");
    }
    if (!isClosed) {
      all.add("its last answer never came back");
    }
    return all.stream().map(breach -> id + ": " + breach).toList();
  }
}
