package dev.agentresilience;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * What all processes have spent, in the currency of {@code prices} and the time zone of {@code
 * spend.zone}. It includes each call that has ended in this process, and none that is under way.
 * Its methods read the store, and throw {@link AgentToolException} while that is unreachable.
 */
public interface Spending {

  /**
   * Since midnight.
   *
   * @param scope a tenant, or null for the whole application
   */
  BigDecimal today(@Nullable String scope);

  /**
   * Since the first of the month.
   *
   * @param scope a tenant, or null for the whole application
   */
  BigDecimal thisMonth(@Nullable String scope);
}
