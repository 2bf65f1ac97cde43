package dev.agentresilience.domain;

import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.time.Timekeeper;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Keeps all shared breakers up to date by one poll, which lists those that are open. */
final class SharedBreakers {
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private final RecordStore store;
  private final Timekeeper time;
  private final List<SharedBreaker> breakers = new CopyOnWriteArrayList<>();
  private final AtomicBoolean started = new AtomicBoolean();
  private volatile Map<String, Long> probeTimes = Map.of();
  private volatile boolean stopped;

  SharedBreakers(RecordStore store, Timekeeper time) {
    this.store = store;
    this.time = time;
  }

  void add(SharedBreaker breaker) {
    breakers.add(breaker);
    breaker.listed(probeTimes.get(breaker.id()));
    if (started.compareAndSet(false, true)) {
      poll();
    }
  }

  void stop() {
    stopped = true;
  }

  private void poll() {
    if (!stopped) {
      listOpen(null, new HashMap<>())
          .thenCompose(this::follow)
          .whenComplete((ignored, unreachable) -> time.schedule(POLL_NANOS, this::poll));
    }
  }

  private CompletableFuture<Map<String, Long>> listOpen(
      @Nullable Cursor after, Map<String, Long> found) {
    return store
        .positions(
            new Query(SharedBreaker.KIND, SharedBreaker.OPEN, null, false, after, Pages.MOST))
        .thenCompose(
            page -> {
              page.forEach(open -> found.put(open.id(), open.dueAt()));
              return page.size() < Pages.MOST
                  ? CompletableFuture.completedFuture(found)
                  : listOpen(page.get(Pages.MOST - 1), found);
            });
  }

  private CompletableFuture<Void> follow(Map<String, Long> open) {
    probeTimes = open;
    return CompletableFuture.allOf(
        breakers.stream()
            .map(breaker -> breaker.listed(open.get(breaker.id())))
            .toArray(CompletableFuture<?>[]::new));
  }
}
