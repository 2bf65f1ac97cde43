package dev.agentresilience.call.metrics;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** A tool's timer and counter for each tag value, looked up once. */
public final class CallMeters {
  private final MeterRegistry registry;
  private final Tags tags;
  private final AtomicReferenceArray<@Nullable Timer> calls =
      new AtomicReferenceArray<>(CallOutcome.values().length);
  private final AtomicReferenceArray<@Nullable Counter> attempts =
      new AtomicReferenceArray<>(AttemptResult.values().length);

  public CallMeters(MeterRegistry registry, String tool, String domain) {
    this.registry = registry;
    tags = Tags.of("tool", tool, "domain", domain);
  }

  @SuppressWarnings("EnumOrdinal") // The index never leaves this process.
  public void called(CallOutcome outcome, long nanos) {
    Timer timer = calls.get(outcome.ordinal());
    if (timer == null) {
      timer =
          Timer.builder("agent.tool.calls")
              .description("Calls of a tool, with their retries and waits")
              .tags(tags)
              .tag("outcome", outcome.tag())
              .register(registry);
      calls.set(outcome.ordinal(), timer);
    }
    timer.record(nanos, TimeUnit.NANOSECONDS);
  }

  @SuppressWarnings("EnumOrdinal") // The index never leaves this process.
  public void attempted(AttemptResult result) {
    Counter counter = attempts.get(result.ordinal());
    if (counter == null) {
      counter =
          Counter.builder("agent.tool.attempts")
              .description("Runs of a tool's body")
              .tags(tags)
              .tag("result", result.name().toLowerCase(Locale.ROOT))
              .register(registry);
      attempts.set(result.ordinal(), counter);
    }
    counter.increment();
  }

  /** Adds to one of the tool's rarer counters. */
  public void count(String name, String description, int amount) {
    Counter.builder(name).description(description).tags(tags).register(registry).increment(amount);
  }
}
