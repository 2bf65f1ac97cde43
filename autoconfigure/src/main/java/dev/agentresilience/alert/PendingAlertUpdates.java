package dev.agentresilience.alert;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;

/** What this process has seen and not yet stored, in order for each subject. */
final class PendingAlertUpdates {
  /** A subject that changes faster than the store is written loses its oldest changes. */
  private static final int MOST_PER_SUBJECT = 16;

  enum Kind {
    FAILED,
    SUCCEEDED,
    HELD,
    RELEASED
  }

  record Update(Kind kind, int failures, String detail, long atNanos) {}

  private Map<AlertSubject, Deque<Update>> pending = new LinkedHashMap<>();

  /** Returns whether it is of another kind than the one before it that is still pending. */
  synchronized boolean add(AlertSubject subject, Update update) {
    Deque<Update> updates = pending.computeIfAbsent(subject, absent -> new ArrayDeque<>());
    Update last = updates.peekLast();
    if (last == null || last.kind() != update.kind()) {
      if (updates.size() == MOST_PER_SUBJECT) {
        updates.removeFirst();
      }
      updates.addLast(update);
      return last != null;
    }
    int earlier = update.kind() == Kind.FAILED ? last.failures() : 0;
    updates.removeLast();
    updates.addLast(
        new Update(update.kind(), earlier + update.failures(), update.detail(), update.atNanos()));
    return false;
  }

  synchronized boolean isEmpty() {
    return pending.isEmpty();
  }

  synchronized Map<AlertSubject, Deque<Update>> takeAll() {
    Map<AlertSubject, Deque<Update>> taken = pending;
    pending = new LinkedHashMap<>();
    return taken;
  }
}
