package dev.agentresilience.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.springframework.test.util.ReflectionTestUtils.getField;

import dev.agentresilience.testing.Gate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;

/**
 * Waits for the schedulers' threads. To a worker that the system holds up for a moment, a manual
 * clock that goes on is a pause of minutes, in which it loses its lease.
 */
final class SchedulerThreads implements ApplicationListener<ContextRefreshedEvent> {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  /** Below the millisecond that Awaitility can do, since one test waits a thousand times. */
  private static final Duration BETWEEN_LOOKS = Duration.ofNanos(20_000);

  private final List<TaskWorkers> workers = new ArrayList<>();
  private final List<ExecutorService> housekeepers = new ArrayList<>();
  private final List<Gate> gates = new ArrayList<>();

  @Override
  public void onApplicationEvent(ContextRefreshedEvent started) {
    Object running = getField(started.getApplicationContext().getBean(Scheduler.class), "running");
    if (running != null) {
      workers.add((TaskWorkers) getField(running, "workers"));
      housekeepers.add((ExecutorService) getField(running, "maintenanceThread"));
    }
  }

  Gate restingAt(Gate gate) {
    gates.add(gate);
    return gate;
  }

  /** Until each worker has found nothing more to do, or stands at a shut gate. */
  void awaitWorkers() {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (gates.stream().mapToInt(Gate::holding).sum()
        < workers.stream().mapToInt(SchedulerThreads::working).sum()) {
      if (System.nanoTime() - deadline > 0) {
        fail("A worker does not come to rest. A body may wait only at a gate of the site.");
      }
      LockSupport.parkNanos(BETWEEN_LOOKS.toNanos());
    }
  }

  private static int working(TaskWorkers workers) {
    synchronized (workers) {
      return (int) getField(workers, "working");
    }
  }

  /** Until the rounds that have begun are over, also those of applications that have closed. */
  void awaitHousekeeping() {
    try {
      for (ExecutorService housekeeper : housekeepers) {
        if (housekeeper.isShutdown()) {
          assertThat(housekeeper.awaitTermination(PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
        } else {
          housekeeper.submit(() -> {}).get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        }
      }
    } catch (InterruptedException | ExecutionException | TimeoutException stuck) {
      throw new AssertionError(stuck);
    }
  }
}
