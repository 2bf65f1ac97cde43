package dev.agentresilience.actuate;

import dev.agentresilience.engine.Engine;
import dev.agentresilience.time.PeriodicJob;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The domains' states over the last five minutes, so that a console opens with its charts drawn.
 */
public final class DomainHistory implements AutoCloseable {
  static final int SAMPLES = 60;
  private static final Duration GAP = Duration.ofSeconds(5);

  private final PeriodicJob sampling;
  private final Map<String, Deque<DomainSnapshot>> samples = new HashMap<>();

  public DomainHistory(Engine engine, Timekeeper time) {
    sampling = PeriodicJob.of(time, GAP, () -> add(DomainSnapshot.ofAll(engine)));
  }

  public void startSampling() {
    sampling.startAfter(GAP);
  }

  private synchronized void add(Map<String, DomainSnapshot> states) {
    states.forEach(
        (name, state) -> {
          Deque<DomainSnapshot> ofDomain =
              samples.computeIfAbsent(name, unseen -> new ArrayDeque<>());
          if (ofDomain.size() == SAMPLES) {
            ofDomain.removeFirst();
          }
          ofDomain.add(state);
        });
  }

  /** Oldest first. */
  synchronized Map<String, List<DomainSnapshot>> byDomain() {
    return samples.entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, entry -> List.copyOf(entry.getValue())));
  }

  @Override
  public void close() {
    sampling.stop();
  }
}
