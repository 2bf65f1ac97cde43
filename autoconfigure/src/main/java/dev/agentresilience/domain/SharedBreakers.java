package dev.agentresilience.domain;

import dev.agentresilience.store.RecordKind.Marker;
import dev.agentresilience.store.RecordList;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.Records;
import dev.agentresilience.time.PeriodicJob;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Keeps all shared breakers up to date by one poll, which lists those that are open. */
final class SharedBreakers {

  private static final Duration POLL_GAP = Duration.ofMillis(250);

  private final Set<SharedBreaker> breakers = ConcurrentHashMap.newKeySet();
  private final PeriodicJob polling;
  private volatile Map<String, Long> probeTimes = Map.of();

  SharedBreakers(RecordStore store, Timekeeper time) {
    RecordList<Marker> open = new Records<>(store, SharedBreaker.KIND).list(SharedBreaker.OPEN);
    polling =
        PeriodicJob.ofAsync(time, POLL_GAP, () -> open.allPositions().thenCompose(this::follow));
  }

  void add(SharedBreaker breaker) {
    breakers.add(breaker);
    breaker.listed(probeTimes.get(breaker.id()));
    polling.start();
  }

  void remove(SharedBreaker breaker) {
    breakers.remove(breaker);
  }

  void forget() {
    breakers.clear();
    probeTimes = Map.of();
  }

  void stop() {
    polling.stop();
  }

  private CompletableFuture<Void> follow(List<Cursor> open) {
    // A breaker whose probe time moves between two pages is on both.
    probeTimes = open.stream().collect(Collectors.toMap(Cursor::id, Cursor::dueAt, Math::max));
    return CompletableFuture.allOf(
        breakers.stream()
            .map(breaker -> breaker.listed(probeTimes.get(breaker.id())))
            .toArray(CompletableFuture<?>[]::new));
  }
}
