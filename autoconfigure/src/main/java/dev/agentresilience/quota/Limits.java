package dev.agentresilience.quota;

import dev.agentresilience.quota.ledger.Dimension;
import dev.agentresilience.quota.ledger.Limit;
import dev.agentresilience.quota.ledger.Micros;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Turns the rates in a domain's settings into the limits that its ledger counts. */
final class Limits {

  /** The most that a setting can name. */
  private static final long UNLIMITED = 1_000_000_000_000L;

  private Limits() {}

  /** Of two rates with one dimension and period, only the lower is kept: they share one log. */
  static List<Limit> of(QuotaSettings settings) {
    List<Limit> limits = new ArrayList<>();
    add(limits, Dimension.REQUESTS, settings.requests());
    add(limits, Dimension.INPUT_TOKENS, settings.inputTokens());
    add(limits, Dimension.OUTPUT_TOKENS, settings.outputTokens());
    add(limits, Dimension.TOKENS, settings.tokens());
    return List.copyOf(limits);
  }

  /** The limit among others with the same log, or else one that only counts. */
  static Limit counterpart(Limit limit, List<Limit> others) {
    return others.stream()
        .filter(other -> other.dimension() == limit.dimension() && other.period() == limit.period())
        .findFirst()
        .orElseGet(() -> new Limit(limit.dimension(), UNLIMITED, limit.period()));
  }

  private static void add(List<Limit> limits, Dimension dimension, List<Rate> rates) {
    Map<Long, Long> lowest = new TreeMap<>();
    rates.forEach(rate -> lowest.merge(Micros.of(rate.period()), rate.amount(), Math::min));
    lowest.forEach((period, amount) -> limits.add(new Limit(dimension, amount, period)));
  }
}
