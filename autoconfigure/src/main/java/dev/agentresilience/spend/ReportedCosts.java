package dev.agentresilience.spend;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What tools have reported in this process, from which their next attempts' cost is expected. */
final class ReportedCosts {

  /** One costly call must not bar its tenant for good, since only a call could correct that. */
  private static final long MOST_KEPT_FOR = Duration.ofHours(1).toNanos();

  private static final int MOST_CALLERS = 10_000;

  private record Caller(String tool, @Nullable String tenant) {}

  private record Report(BigDecimal cost, long at) {}

  private final Map<String, BigDecimal> leastOfTool = new ConcurrentHashMap<>();
  private final Map<Caller, Report> mostOfCaller = new LinkedHashMap<>(16, 0.75f, true);

  synchronized void add(String tool, @Nullable String tenant, BigDecimal cost, long now) {
    if (cost.signum() == 0) {
      return;
    }
    leastOfTool.merge(tool, cost, BigDecimal::min);
    BigDecimal most = recentMost(tool, tenant, now);
    if (most == null || cost.compareTo(most) >= 0) {
      mostOfCaller.put(new Caller(tool, tenant), new Report(cost, now));
    }
    if (mostOfCaller.size() > MOST_CALLERS) {
      mostOfCaller.remove(mostOfCaller.keySet().iterator().next());
    }
  }

  synchronized @Nullable BigDecimal recentMost(String tool, @Nullable String tenant, long now) {
    Report most = mostOfCaller.get(new Caller(tool, tenant));
    return most == null || now - most.at() > MOST_KEPT_FOR ? null : most.cost();
  }

  /** Zero for a tool that has never cost anything. It takes no lock, being on each call's path. */
  BigDecimal least(String tool) {
    return leastOfTool.getOrDefault(tool, BigDecimal.ZERO);
  }

  synchronized void forget() {
    leastOfTool.clear();
    mostOfCaller.clear();
  }
}
