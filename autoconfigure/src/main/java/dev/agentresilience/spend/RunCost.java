package dev.agentresilience.spend;

import dev.agentresilience.store.Total;
import java.math.BigDecimal;

/** The money of a run that is not durable, and so lives in one process. */
final class RunCost {

  private Total total = Total.ZERO;

  /** Reserves the amount if it fits the limit, and returns the total as it was before. */
  synchronized Total reserve(BigDecimal amount, BigDecimal limit) {
    Total before = total;
    if (before.sum().add(amount).compareTo(limit) <= 0) {
      add(new Total(BigDecimal.ZERO, amount));
    }
    return before;
  }

  synchronized void add(Total change) {
    total = total.plus(change);
  }
}
