package dev.agentresilience.quota;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** At most {@code amount} of a dimension in any span of {@code period} microseconds. */
record Limit(Dimension dimension, long amount, long period) {

  /** Of two rates with one dimension and period, only the lower is kept: they share one log. */
  static List<Limit> allOf(QuotaSettings settings) {
    List<Limit> limits = new ArrayList<>();
    add(limits, Dimension.REQUESTS, settings.requests());
    add(limits, Dimension.INPUT_TOKENS, settings.inputTokens());
    add(limits, Dimension.OUTPUT_TOKENS, settings.outputTokens());
    add(limits, Dimension.TOKENS, settings.tokens());
    return List.copyOf(limits);
  }

  private static void add(List<Limit> limits, Dimension dimension, List<Rate> rates) {
    Map<Long, Long> lowest = new TreeMap<>();
    rates.forEach(rate -> lowest.merge(Micros.of(rate.period()), rate.amount(), Math::min));
    lowest.forEach((period, amount) -> limits.add(new Limit(dimension, amount, period)));
  }

  /** As in the settings: {@code 1s}, {@code 10m}, {@code 1d}. */
  String periodText() {
    long millis = period / Micros.MILLISECOND;
    if (millis % 1_000 != 0) {
      return millis + "ms";
    }
    long seconds = millis / 1_000;
    if (seconds % 86_400 == 0) {
      return seconds / 86_400 + "d";
    }
    if (seconds % 3_600 == 0) {
      return seconds / 3_600 + "h";
    }
    return seconds % 60 == 0 ? seconds / 60 + "m" : seconds + "s";
  }

  /** As in the settings: {@code rate-limit.requests 50/m}. */
  String describe() {
    String per = periodText().replaceFirst("^1(?=\\D)", "");
    return "rate-limit." + dimension.key() + " " + amount + "/" + per;
  }
}
