package dev.agentresilience.autoconfigure;

import dev.agentresilience.AlertCause;
import dev.agentresilience.alert.Alerts;
import dev.agentresilience.alert.Backlog;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.effect.UnknownEffects;
import dev.agentresilience.quota.QuotaStatus;
import dev.agentresilience.store.Pages;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Raises the alerts for breakers, quotas and unknown outcomes, whose packages know nothing of them.
 */
final class AlertSources {
  private static final double HIGH = 0.8;

  /** Lower than the threshold, so that use which stays near it raises one alert. */
  private static final double LOW_AGAIN = 0.7;

  private final Alerts alerts;
  private final Set<String> nearTheirLimit = ConcurrentHashMap.newKeySet();

  AlertSources(Alerts alerts) {
    this.alerts = alerts;
  }

  void breakerChanged(String domain, int openingsInARow) {
    if (openingsInARow == 0) {
      alerts.release(AlertCause.BREAKER_OPEN, domain);
    } else {
      String probes = openingsInARow == 1 ? "" : " Failed probes: " + (openingsInARow - 1) + ".";
      alerts.hold(
          AlertCause.BREAKER_OPEN,
          domain,
          openingsInARow,
          "Calls are rejected until a probe succeeds." + probes);
    }
  }

  void sampleQuota(Domain domain) {
    QuotaStatus.LimitUse tightest =
        domain.quota().status().limits().stream()
            .max(Comparator.comparingDouble(AlertSources::share))
            .orElse(null);
    if (tightest == null) {
      return;
    }
    if (share(tightest) > HIGH && nearTheirLimit.add(domain.name())) {
      String detail =
          "%d of %d %s in %s"
              .formatted(
                  tightest.used(),
                  tightest.limit(),
                  tightest.dimension(),
                  tightest.period().toString().substring(2).toLowerCase(Locale.ROOT));
      alerts.hold(AlertCause.QUOTA_HIGH, domain.name(), 1, detail);
    } else if (share(tightest) <= LOW_AGAIN && nearTheirLimit.remove(domain.name())) {
      alerts.release(AlertCause.QUOTA_HIGH, domain.name());
    }
  }

  private static double share(QuotaStatus.LimitUse use) {
    return (double) use.used() / use.limit();
  }

  /** An effect's key is made of its arguments, so an alert gives only the id. */
  static Backlog.Snapshot unknown(UnknownEffects effects) {
    List<Backlog.Item> items =
        effects.oldest().stream()
            .map(
                outcome ->
                    new Backlog.Item(
                        outcome.tool(),
                        outcome.id(),
                        "Check with the other side, then mark it as applied or not applied.",
                        outcome.since()))
            .toList();
    return new Backlog.Snapshot(items, items.size() < Pages.MOST);
  }
}
