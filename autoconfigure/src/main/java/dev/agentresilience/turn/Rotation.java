package dev.agentresilience.turn;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The lines of parties of equal rank, served one waiter at a time. It keeps no empty line. */
final class Rotation<T> {
  private final Map<Party, Deque<T>> lines = new LinkedHashMap<>();
  private @Nullable Party lastServed;
  private int size;

  /** A new line goes before that of the party which has just had its turn. */
  Deque<T> lineToJoin(Party party) {
    size++;
    Deque<T> line = lines.get(party);
    if (line == null) {
      line = new ArrayDeque<>(4);
      lines.put(party, line);
      if (lastServed != null) {
        moveToEnd(lastServed);
      }
    }
    return line;
  }

  void remove(Party party, T waiter) {
    size--;
    Deque<T> line = requireNonNull(lines.get(party));
    if (waiter.equals(line.peekLast())) {
      line.removeLast();
    } else {
      line.remove(waiter);
    }
    if (line.isEmpty()) {
      lines.remove(party);
    }
  }

  void served(Party party) {
    lastServed = party;
    moveToEnd(party);
  }

  private void moveToEnd(Party party) {
    Deque<T> line = lines.size() > 1 ? lines.remove(party) : null;
    if (line != null) {
      lines.put(party, line);
    }
  }

  T first() {
    return lines.values().iterator().next().getFirst();
  }

  Deque<T> first(int most) {
    List<Iterator<T>> round = new ArrayList<>();
    for (Iterator<Deque<T>> all = lines.values().iterator();
        all.hasNext() && round.size() < most; ) {
      round.add(all.next().iterator());
    }
    int wanted = Math.min(most, size);
    Deque<T> order = new ArrayDeque<>(wanted);
    for (int i = 0; order.size() < wanted; i = (i + 1) % round.size()) {
      if (round.get(i).hasNext()) {
        order.add(round.get(i).next());
      }
    }
    return order;
  }

  /** The newest waiter of the longest line, if that has more than so many. */
  @Nullable T lastOfLineLongerThan(int length) {
    return lines.values().stream()
        .filter(line -> line.size() > length)
        .max(Comparator.comparingInt(Deque::size))
        .map(Deque::getLast)
        .orElse(null);
  }

  Collection<Deque<T>> lines() {
    return lines.values();
  }

  int size(Party party) {
    Deque<T> line = lines.get(party);
    return line == null ? 0 : line.size();
  }

  int size() {
    return size;
  }
}
