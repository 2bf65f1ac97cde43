package dev.agentresilience.actuate;

import dev.agentresilience.spend.SpendLimit;
import dev.agentresilience.spend.SpendLimit.Period;
import dev.agentresilience.spend.SpendSettings;
import dev.agentresilience.spend.StoredSpending;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/** The endpoint's part for money. Amounts go as text, since a browser would round them. */
public final class SpendingRoutes {
  private static final int MOST_TENANTS = 20;

  /** It is no API, and changes with the page. */
  record Report(String zone, Spent today, Spent thisMonth) implements OperationResponseBody {}

  /**
   * What the application has spent in one period.
   *
   * @param tenants those that have spent most, or the one that was asked for
   */
  record Spent(String total, @Nullable String limit, List<Tenant> tenants) {}

  /** The scope is null for the calls that have no tenant. */
  record Tenant(@Nullable String scope, String spent) {}

  private final StoredSpending spending;
  private final SpendSettings settings;

  public SpendingRoutes(StoredSpending spending, SpendSettings settings) {
    this.spending = spending;
    this.settings = settings;
  }

  Report read(@Nullable String scope) {
    return new Report(
        settings.zone().getId(),
        spentIn(Period.DAY, spending::today, scope),
        spentIn(Period.MONTH, spending::thisMonth, scope));
  }

  private Spent spentIn(
      Period period, Function<@Nullable String, BigDecimal> spent, @Nullable String scope) {
    return new Spent(
        spent.apply(null).toPlainString(),
        settings.limit().stream()
            .filter(limit -> limit.period() == period)
            .map(SpendLimit::amount)
            .min(Comparator.naturalOrder())
            .map(BigDecimal::toPlainString)
            .orElse(null),
        scope != null
            ? List.of(new Tenant(scope, spent.apply(scope).toPlainString()))
            : spending.top(period, MOST_TENANTS).stream()
                .map(each -> new Tenant(each.scope(), each.spent().toPlainString()))
                .toList());
  }
}
