package dev.agentresilience.call;

import dev.agentresilience.failure.Causes;
import dev.agentresilience.run.Run;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** What some attempts gather as they run. Most gather nothing, and never allocate it. */
public final class AttemptActivity {
  private static final int MAX_NESTED_FAILURES = 64;

  volatile @Nullable AsyncAttempt async;
  volatile @Nullable AttemptCost cost;
  volatile long firstElementNanos = -1;

  /** Requests that may have changed something: sent, and not refused. */
  final AtomicInteger writes = new AtomicInteger();

  private @Nullable SentRequests sent;
  private boolean hasUsage;
  private long inputTokens;
  private long outputTokens;
  private BigDecimal reportedCost = BigDecimal.ZERO;
  private final List<Map.Entry<Object, NestedFailureTracker.Mark>> nestedFailures =
      new ArrayList<>();
  private NestedFailureTracker.@Nullable Mark beyondTheLimit;

  public void addWrites(int change) {
    writes.addAndGet(change);
  }

  public synchronized SentRequests sent() {
    if (sent == null) {
      sent = new SentRequests();
    }
    return sent;
  }

  synchronized void addUsage(long input, long output) {
    hasUsage = true;
    inputTokens = Run.saturatedSum(inputTokens, input);
    outputTokens = Run.saturatedSum(outputTokens, output);
  }

  /** Gives the sum so far. */
  synchronized BigDecimal addReportedCost(BigDecimal amount) {
    reportedCost = reportedCost.add(amount);
    return reportedCost;
  }

  synchronized boolean hasUsage() {
    return hasUsage;
  }

  synchronized long inputTokens() {
    return inputTokens;
  }

  synchronized long outputTokens() {
    return outputTokens;
  }

  synchronized void nestedFailed(Object failure, NestedFailureTracker.Mark mark) {
    if (nestedFailures.size() < MAX_NESTED_FAILURES) {
      nestedFailures.add(Map.entry(failure, mark));
    } else if (beyondTheLimit == null || mark.spent()) {
      beyondTheLimit = mark;
    }
  }

  /** After more nested failures than are kept, any failure may be one of them. */
  synchronized NestedFailureTracker.@Nullable Mark markOf(Object failure) {
    for (int index = nestedFailures.size() - 1; index >= 0; index--) {
      if (Causes.isSame(nestedFailures.get(index).getKey(), failure)) {
        return nestedFailures.get(index).getValue();
      }
    }
    return beyondTheLimit;
  }
}
