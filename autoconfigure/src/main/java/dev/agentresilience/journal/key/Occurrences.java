package dev.agentresilience.journal.key;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/** Tells apart what has the same key in one attempt, such as a question that is asked twice. */
public final class Occurrences {

  private final Map<String, BitSet> taken = new HashMap<>(0);

  /** The lowest that is free, so that a second try of what has failed takes its place. */
  public Occurrence take(String key) {
    return take(key, new BitSet(0));
  }

  /** The lowest of the preferred ones, if any of them is free. It changes that set. */
  public synchronized Occurrence take(String key, BitSet preferred) {
    BitSet numbers = taken.computeIfAbsent(key, absent -> new BitSet(1));
    preferred.andNot(numbers);
    int number = preferred.isEmpty() ? numbers.nextClearBit(0) : preferred.nextSetBit(0);
    numbers.set(number);
    return new Occurrence(key, number);
  }

  public final class Occurrence {

    private final String shared;
    private final int number;
    private final String key;
    private boolean isHeld = true;

    private Occurrence(String shared, int number) {
      this.shared = shared;
      this.number = number;
      key = Ids.of(shared, Integer.toString(number));
    }

    public int number() {
      return number;
    }

    /** No other step of the run has the same. */
    public String key() {
      return key;
    }

    public void hold(boolean held) {
      synchronized (Occurrences.this) {
        if (held != isHeld) {
          isHeld = held;
          BitSet numbers = taken.computeIfAbsent(shared, absent -> new BitSet(1));
          numbers.set(number, held);
          if (numbers.isEmpty()) {
            taken.remove(shared);
          }
        }
      }
    }
  }
}
