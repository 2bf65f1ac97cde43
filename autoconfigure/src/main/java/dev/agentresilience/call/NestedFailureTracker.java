package dev.agentresilience.call;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.failure.FailureTree;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Tells an attempt that its failure came out of a nested call, and whether that call spent it. */
public final class NestedFailureTracker {
  /**
   * What a call says of the failure that it ended with.
   *
   * @param spent whether it has given up on it, so that nobody else should retry
   * @param untouched whether it certainly left no effect behind
   */
  record Mark(String domain, long atNanos, boolean spent, boolean untouched) {}

  /** For calls on a thread that the outer attempt did not follow, as in a plain supplyAsync. */
  private final Map<Identity, Mark> withoutParent = new ConcurrentHashMap<>();

  private final ReferenceQueue<Throwable> collected = new ReferenceQueue<>();

  /** A weak key that is equal only for the same instance, whatever its class takes for equal. */
  private static final class Identity extends WeakReference<Throwable> {
    private final int hash;

    Identity(Throwable failure, @Nullable ReferenceQueue<Throwable> queue) {
      super(failure, queue);
      hash = System.identityHashCode(failure);
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return this == other
          || (other instanceof Identity that && !refersTo(null) && that.refersTo(get()));
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  void mark(@Nullable Attempt parent, Object failure, Mark mark) {
    if (parent != null) {
      parent.activity().nestedFailed(failure, mark);
    } else if (failure instanceof Throwable thrown && !(thrown instanceof CallRejectedException)) {
      while (collected.poll() instanceof Identity gone) {
        withoutParent.remove(gone);
      }
      withoutParent.put(new Identity(thrown, collected), mark);
    }
  }

  /** Null where the failure is the attempt's own. */
  @Nullable Mark find(Attempt attempt, Object failure) {
    if (!(failure instanceof Throwable thrown)) {
      return notedIn(attempt, failure);
    }
    List<Mark> marks = new ArrayList<>();
    FailureTree.walk(
        thrown,
        link -> {
          Mark mark = markOf(attempt, link);
          if (mark != null) {
            marks.add(mark);
          }
          return mark == null;
        });
    // A retry would repeat every member of a composite error, so one that is spent spends it all.
    return marks.stream().max(Comparator.comparing(Mark::spent)).orElse(null);
  }

  private @Nullable Mark markOf(Attempt attempt, Throwable link) {
    Mark noted = notedIn(attempt, link);
    if (noted != null) {
      return noted;
    }
    // One instance may be thrown again and again, so an old mark or a sibling's means nothing.
    Mark loose = withoutParent.get(new Identity(link, null));
    return loose != null
            && loose.atNanos() > attempt.startedNanos()
            && !loose.domain().equals(attempt.call.domain().name())
        ? loose
        : null;
  }

  private static @Nullable Mark notedIn(Attempt attempt, Object failure) {
    AttemptActivity activity = attempt.activityIfAny();
    return activity == null ? null : activity.markOf(failure);
  }
}
