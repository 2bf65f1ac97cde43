package dev.agentresilience.spend;

import dev.agentresilience.store.RecordStore.Increment;
import dev.agentresilience.store.Total;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One total that an attempt is charged to: the application's or a tenant's for a period, or a
 * run's.
 *
 * @param group lists the tenants' totals of one period
 * @param keptFor null for a run's, which is removed with its journal
 */
record Account(
    String id, @Nullable String group, @Nullable Duration keptFor, @Nullable Limit limit) {

  /**
   * The most that the total may come to.
   *
   * @param name as a message gives it, such as {@code 20/month for tenant acme}
   * @param endsAt null for a run's
   */
  record Limit(BigDecimal amount, String name, @Nullable Instant endsAt) {

    boolean isPassedBy(BigDecimal total) {
      return total.compareTo(amount) > 0;
    }
  }

  static List<Increment> increments(List<Account> accounts, Total change, boolean withinLimits) {
    return accounts.stream()
        .map(
            each ->
                new Increment(
                    each.id,
                    change,
                    withinLimits && each.limit != null ? each.limit.amount : null,
                    each.group,
                    each.keptFor))
        .toList();
  }
}
