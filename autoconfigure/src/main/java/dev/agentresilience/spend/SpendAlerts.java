package dev.agentresilience.spend;

import dev.agentresilience.AlertCause;
import dev.agentresilience.alert.Alerts;
import dev.agentresilience.store.Total;
import dev.agentresilience.time.Timekeeper;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/** Raises an alert for a limit that is nearly spent, and resolves it when the period ends. */
final class SpendAlerts {

  private static final BigDecimal HIGH = new BigDecimal("0.8");

  /** At the end of a month, thousands of tenants may be near their limits. */
  private static final int MOST_TENANTS = 20;

  private static final String FURTHER_TENANTS = "each of further tenants";

  private final Alerts alerts;
  private final Timekeeper time;
  private final AtomicBoolean isSampling = new AtomicBoolean();
  private final Map<String, Instant> raisedUntil = new HashMap<>();

  SpendAlerts(Alerts alerts, Timekeeper time) {
    this.alerts = alerts;
    this.time = time;
  }

  void raiseIfHigh(Account account, Total total) {
    Account.Limit limit = account.limit();
    if (limit != null && total.spent().compareTo(limit.amount().multiply(HIGH)) >= 0) {
      raise(account, total);
    }
  }

  /** Also for a limit that refuses a large request before 80% is spent. */
  synchronized void raise(Account account, Total total) {
    Account.Limit limit = account.limit();
    if (limit == null || limit.endsAt() == null || raisedUntil.containsKey(limit.name())) {
      return;
    }
    boolean isOneTooMany = account.group() != null && raisedUntil.size() >= MOST_TENANTS;
    String subject = isOneTooMany ? FURTHER_TENANTS : limit.name();
    if (raisedUntil.putIfAbsent(subject, limit.endsAt()) == null) {
      String detail =
          "%s of %s is spent. The period ends at %s."
              .formatted(Total.plain(total.spent()).toPlainString(), limit.name(), limit.endsAt());
      alerts.hold(AlertCause.SPEND_HIGH, subject, 1, detail);
    }
    if (isSampling.compareAndSet(false, true)) {
      alerts.sample(this::resolveEnded);
    }
  }

  synchronized void forget() {
    raisedUntil.clear();
  }

  private synchronized void resolveEnded() {
    Instant now = time.now();
    Map.copyOf(raisedUntil)
        .forEach(
            (subject, end) -> {
              if (!now.isBefore(end)) {
                raisedUntil.remove(subject);
                alerts.release(AlertCause.SPEND_HIGH, subject);
              }
            });
  }
}
