package dev.agentresilience.turn;

import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Waiters, served in turn among tenants. Calls outside tasks go before those of tasks, which still
 * get every tenth turn. It keeps nothing for a party that does not wait, and is not thread-safe.
 */
public final class TurnQueue<T> {
  /** Tasks get one of so many turns, and of so many places. */
  public static final int TURNS_FOR_ONE_TASK = 10;

  private final Rotation<T> outsideTasks = new Rotation<>();
  private final Rotation<T> inTasks = new Rotation<>();
  private final Map<T, Party> parties = new HashMap<>();
  private int turnsMissedByTasks;

  public void add(Party party, T waiter) {
    parties.put(waiter, party);
    rotationOf(party).lineToJoin(party).addLast(waiter);
  }

  /** For a waiter that has been waiting for longer than the others of its party. */
  public void addFirst(Party party, T waiter) {
    parties.put(waiter, party);
    rotationOf(party).lineToJoin(party).addFirst(waiter);
  }

  /** Takes a waiter out, if it is still there. Its party keeps its turn. */
  public void remove(T waiter) {
    Party party = parties.remove(waiter);
    if (party != null) {
      rotationOf(party).remove(party, waiter);
    }
  }

  /** Takes a waiter out that has had its party's turn. */
  public void serve(T waiter) {
    Party party = parties.get(waiter);
    if (party != null) {
      remove(waiter);
      rotationOf(party).served(party);
      turnsMissedByTasks = party.inTask() || inTasks.size() == 0 ? 0 : turnsMissedByTasks + 1;
    }
  }

  /** The waiter whose turn it is. */
  public @Nullable T first() {
    if (parties.isEmpty()) {
      return null;
    }
    return isTurnOfTasks(outsideTasks.size(), inTasks.size(), turnsMissedByTasks)
        ? inTasks.first()
        : outsideTasks.first();
  }

  /** The next waiters, in the order of their turns if nobody comes or goes. */
  public List<T> first(int most) {
    Deque<T> outside = outsideTasks.first(most);
    Deque<T> inside = inTasks.first(most);
    int wanted = Math.min(most, size());
    List<T> order = new ArrayList<>(wanted);
    for (int missed = turnsMissedByTasks; order.size() < wanted; ) {
      boolean ofTasks = isTurnOfTasks(outside.size(), inside.size(), missed);
      order.add(ofTasks ? inside.remove() : outside.remove());
      missed = ofTasks ? 0 : missed + 1;
    }
    return order;
  }

  private static boolean isTurnOfTasks(int outside, int inside, int missed) {
    return inside > 0 && (outside == 0 || missed >= TURNS_FOR_ONE_TASK - 1);
  }

  /**
   * Where places are short, the waiter that must give its own to a newcomer: the newest of the
   * party that has most above its share. Null where the newcomer's party has its share already.
   */
  public @Nullable T yieldingTo(Party newcomer) {
    int shareOfTasks = Math.max(1, size() / TURNS_FOR_ONE_TASK);
    T ofOtherRank = null;
    if (!newcomer.inTask() && inTasks.size() > shareOfTasks) {
      ofOtherRank = inTasks.lastOfLineLongerThan(0);
    } else if (newcomer.inTask() && inTasks.size() < shareOfTasks) {
      ofOtherRank = outsideTasks.lastOfLineLongerThan(1);
    }
    return ofOtherRank != null
        ? ofOtherRank
        : rotationOf(newcomer).lastOfLineLongerThan(size(newcomer) + 1);
  }

  /** A copy of each party's waiters, in their order. */
  public List<List<T>> lines() {
    return Stream.concat(outsideTasks.lines().stream(), inTasks.lines().stream())
        .map(List::copyOf)
        .toList();
  }

  public boolean hasOnlyTasks() {
    return outsideTasks.size() == 0;
  }

  public int size(Party party) {
    return rotationOf(party).size(party);
  }

  public int size() {
    return parties.size();
  }

  private Rotation<T> rotationOf(Party party) {
    return party.inTask() ? inTasks : outsideTasks;
  }
}
