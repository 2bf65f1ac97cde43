package dev.agentresilience.alert;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;

/** What this process has seen and not yet written down, in order for each topic. */
final class PendingAlertUpdates {
  /** A topic that changes faster than the store is written loses its oldest changes. */
  private static final int MOST_A_TOPIC = 16;

  enum Kind {
    FAILED,
    SUCCEEDED,
    HELD,
    RELEASED
  }

  record Signal(Kind kind, int failures, String detail, long atNanos) {}

  private Map<AlertSubject, Deque<Signal>> pending = new LinkedHashMap<>();

  /** Returns whether it is of another kind than the one before it that is still pending. */
  synchronized boolean add(AlertSubject subject, Signal signal) {
    Deque<Signal> signals = pending.computeIfAbsent(subject, absent -> new ArrayDeque<>());
    Signal last = signals.peekLast();
    if (last == null || last.kind() != signal.kind()) {
      if (signals.size() == MOST_A_TOPIC) {
        signals.removeFirst();
      }
      signals.addLast(signal);
      return last != null;
    }
    int earlier = signal.kind() == Kind.FAILED ? last.failures() : 0;
    signals.removeLast();
    signals.addLast(
        new Signal(signal.kind(), earlier + signal.failures(), signal.detail(), signal.atNanos()));
    return false;
  }

  synchronized boolean isEmpty() {
    return pending.isEmpty();
  }

  synchronized Map<AlertSubject, Deque<Signal>> takeAll() {
    Map<AlertSubject, Deque<Signal>> taken = pending;
    pending = new LinkedHashMap<>();
    return taken;
  }
}
