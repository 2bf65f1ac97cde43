package dev.agentresilience.run;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * The conversations of one attempt of a task that ended before their work was done. Too much lies
 * between a model's tool and the task's method to trust that the exception gets there.
 */
public final class UnfinishedWork {
  private static final int MOST_OF_ONE_RANK = 64;

  private final List<Part> parts = new ArrayList<>(0);

  /** One conversation. */
  public interface Part {
    RuntimeException failure();

    /** The part with the lowest rank decides what becomes of the task. */
    int rank();

    /** Whether it was held in the body of that call, which has now failed with it. */
    boolean isLeftTo(Object call, Throwable thrown);
  }

  public synchronized void add(Part part) {
    if (parts.stream().filter(known -> known.rank() == part.rank()).count() < MOST_OF_ONE_RANK) {
      parts.add(part);
    }
  }

  public synchronized void removeIf(Predicate<Part> isSettled) {
    parts.removeIf(isSettled);
  }

  /** Oldest first. */
  public synchronized List<Part> parts() {
    return List.copyOf(parts);
  }
}
