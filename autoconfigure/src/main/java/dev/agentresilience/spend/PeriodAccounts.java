package dev.agentresilience.spend;

import dev.agentresilience.AgentScope;
import dev.agentresilience.spend.SpendLimit.Period;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** The accounts of the current periods, with the limits that the settings give them. */
final class PeriodAccounts {

  private static final DateTimeFormatter START =
      DateTimeFormatter.ofPattern("uuuuMMddHH", Locale.ROOT);
  private static final int LONGEST_SHOWN_TENANT = 100;

  private final SpendSettings settings;
  private final Map<String, List<SpendLimit>> plans = new HashMap<>();
  private final @Nullable AgentScope scope;
  private final Timekeeper time;

  PeriodAccounts(
      SpendSettings settings,
      Map<String, List<SpendLimit>> plans,
      @Nullable AgentScope scope,
      Timekeeper time) {
    this.settings = settings;
    this.scope = scope;
    this.time = time;
    plans.forEach(
        (name, limits) -> {
          if (!limits.isEmpty()) {
            this.plans.put(DomainNames.canonical(name), limits);
          }
        });
  }

  boolean hasLimits() {
    return !settings.limit().isEmpty() || !settings.perScope().isEmpty() || !plans.isEmpty();
  }

  /**
   * Calls with no tenant share the limits of one, or a thread that has lost its tenant would have
   * none. It runs the application's {@code planOf}, which may throw.
   */
  List<Account> of(@Nullable String tenant) {
    return of(tenant, limitsOf(tenant));
  }

  List<Account> of(@Nullable String tenant, List<SpendLimit> own) {
    List<Account> accounts = new ArrayList<>();
    Instant now = time.now();
    for (Period period : Period.values()) {
      boolean isShown = period == Period.DAY || period == Period.MONTH;
      SpendLimit ofAll = lowest(settings.limit(), period);
      if (isShown || ofAll != null) {
        accounts.add(account(period, now, null, ofAll, "the application"));
      }
      SpendLimit ofTenant = lowest(own, period);
      if ((isShown && tenant != null) || ofTenant != null) {
        String whose =
            tenant == null
                ? "calls with no tenant"
                : "tenant " + StringUtils.truncate(tenant, LONGEST_SHOWN_TENANT);
        accounts.add(account(period, now, Digests.id(tenant), ofTenant, whose));
      }
    }
    return accounts;
  }

  /** That of a tenant, or of the application for null, as far as it is needed to read it. */
  Account toRead(Period period, @Nullable String tenant) {
    return account(period, time.now(), tenant == null ? null : Digests.id(tenant), null, "");
  }

  /** What the ids of a period's totals begin with, and the group of its tenants. It is stored. */
  String current(Period period) {
    return nameAt(period, time.now());
  }

  private String nameAt(Period period, Instant now) {
    return period + "-" + START.format(startAt(period, now));
  }

  private LocalDateTime startAt(Period period, Instant now) {
    return period.startAt(LocalDateTime.ofInstant(now, settings.zone()));
  }

  private List<SpendLimit> limitsOf(@Nullable String tenant) {
    String plan = plans.isEmpty() || scope == null || tenant == null ? null : scope.planOf(tenant);
    return plan == null
        ? settings.perScope()
        : plans.getOrDefault(DomainNames.canonical(plan), settings.perScope());
  }

  private static @Nullable SpendLimit lowest(List<SpendLimit> limits, Period period) {
    return limits.stream()
        .filter(limit -> limit.period() == period)
        .min(Comparator.comparing(SpendLimit::amount))
        .orElse(null);
  }

  /** A total outlasts its period by another, for calls that end late and clocks that differ. */
  private Account account(
      Period period,
      Instant now,
      @Nullable String tenantId,
      @Nullable SpendLimit limit,
      String whose) {
    String name = nameAt(period, now);
    Instant end = startAt(period, now).plus(1, period.unit).atZone(settings.zone()).toInstant();
    return new Account(
        name + "-" + (tenantId == null ? "all" : tenantId),
        tenantId == null ? null : name,
        Duration.between(now, end).plus(period.unit.getDuration()),
        limit == null ? null : new Account.Limit(limit.amount(), limit + " for " + whose, end));
  }
}
