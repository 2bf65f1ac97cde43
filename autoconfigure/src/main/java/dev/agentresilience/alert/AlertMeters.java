package dev.agentresilience.alert;

import dev.agentresilience.AlertCause;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The meters of alerts and of what waits for a person. They show what was last read. */
final class AlertMeters {
  private final MeterRegistry registry;
  private final FailoverAlertStore stores;

  AlertMeters(MeterRegistry registry, FailoverAlertStore stores) {
    this.registry = registry;
    this.stores = stores;
    for (AlertCause cause : AlertCause.values()) {
      Gauge.builder(
              "agent.alerts.open",
              () ->
                  stores
                      .records()
                      .filter(record -> record.open && record.cause == cause)
                      .map(AlertRecord::alertSubject)
                      .distinct()
                      .count())
          .tag("cause", tag(cause))
          .description("Alerts that are not resolved")
          .register(registry);
    }
    waiting("alert", () -> undelivered().mapToLong(AlertMessage::at).summaryStatistics());
  }

  private Stream<AlertMessage> undelivered() {
    return stores
        .records()
        .flatMap(record -> record.outboxes.values().stream())
        .flatMap(box -> box.messages.stream());
  }

  /** Shows a kind of item, given the times since which its items wait. */
  void waiting(String kind, Supplier<LongSummaryStatistics> since) {
    Gauge.builder("agent.waiting.items", () -> since.get().getCount())
        .tag("kind", kind)
        .description("Items that wait for a person or a channel")
        .register(registry);
    TimeGauge.builder("agent.waiting.oldest", () -> age(since.get()), TimeUnit.MILLISECONDS)
        .tag("kind", kind)
        .description("The age of the oldest item that waits")
        .register(registry);
  }

  private long age(LongSummaryStatistics since) {
    return since.getCount() == 0 ? 0 : Math.max(0, stores.shared.now() - since.getMin());
  }

  void sent(String channel, String result) {
    registry.counter("agent.alerts.sent", "channel", channel, "result", result).increment();
  }

  static String tag(AlertCause cause) {
    return cause.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
