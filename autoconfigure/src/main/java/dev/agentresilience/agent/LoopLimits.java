package dev.agentresilience.agent;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.failure.Disposition;
import dev.agentresilience.run.Run;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Ends a conversation whose model goes on repeating a call after it was told not to. */
final class LoopLimits {
  /** The model is told once that it repeats itself. */
  private static final int REPEATS_THAT_END_IT = 2;

  private static final int MOST_APPROVALS = 1_000;

  private final AtomicInteger repeats = new AtomicInteger();
  private final Set<String> approvals = ConcurrentHashMap.newKeySet();

  /**
   * What the conversation ends with after a failed call, or null.
   *
   * @param hadFailedTooOften whether the call was at {@code run.max-repeats} before it began
   */
  @Nullable RuntimeException endingAfter(
      String tool, Throwable failure, boolean hadFailedTooOften) {
    RuntimeException decisive = Disposition.decisiveIn(failure);
    if (decisive instanceof ApprovalRequiredException pending) {
      boolean isRepeat = approvals.size() >= MOST_APPROVALS || !approvals.add(pending.approvalId());
      return isRepeat && countRepeat() ? pending : null;
    }
    if (Disposition.isRejection(failure, RejectionReason.REPEATED)) {
      return countRepeat() ? decisive : null;
    }
    return hadFailedTooOften && countRepeat() ? Run.repeated(tool, failure) : null;
  }

  private boolean countRepeat() {
    return repeats.incrementAndGet() >= REPEATS_THAT_END_IT;
  }
}
