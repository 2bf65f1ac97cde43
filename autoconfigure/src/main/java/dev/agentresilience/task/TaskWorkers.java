package dev.agentresilience.task;

import dev.agentresilience.context.ThreadPools;
import dev.agentresilience.store.Stored;
import dev.agentresilience.task.definition.SchedulerSettings;
import dev.agentresilience.task.definition.TaskDefinition;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** A bounded number of threads that serve the tasks in turn, and exist only while runs are due. */
final class TaskWorkers {
  private static final Log log = LogFactory.getLog(TaskWorkers.class);
  private static final int PAGE_PER_WORKER = 16;
  private static final int MAX_PAGE = 200;

  private record Candidate(DueRunQueue queue, Stored<TaskRecord> run) {}

  private final TaskAttemptRunner attempts;
  private final Timekeeper time;
  private final SchedulerSettings settings;
  private final Map<String, DueRunQueue> queues;
  private final ExecutorService threads;
  private final CompletableFuture<Boolean> drained = new CompletableFuture<>();

  /** Its lock is held while a queue lists, so that workers do not all ask the store at once. */
  private final Deque<DueRunQueue> rotation;

  private int working;
  private int unfinished;
  private volatile long wakeUps;
  private volatile boolean closed;

  TaskWorkers(
      List<TaskDefinition> tasks,
      TaskRecords records,
      TaskAttemptRunner attempts,
      Timekeeper time,
      SchedulerSettings settings) {
    this.attempts = attempts;
    this.time = time;
    this.settings = settings;
    int pageSize = Math.min(MAX_PAGE, PAGE_PER_WORKER * settings.workers());
    queues =
        tasks.stream()
            .collect(
                Collectors.toMap(
                    task -> task.key(), task -> new DueRunQueue(task, records, pageSize)));
    rotation = new ArrayDeque<>(queues.values());
    threads = ThreadPools.fixed("agent-task-", settings.workers(), settings.workers());
  }

  /** A run of this task has become due. Never blocks. */
  void wake(String task) {
    String key = TaskDefinition.keyOf(task);
    wake(queues.get(key), key);
  }

  /** The same for the group of one tenant. */
  void wakeTenant(String group) {
    wake(queues.get(TenantQueues.taskKeyOf(group)), group);
  }

  private void wake(@Nullable DueRunQueue queue, String group) {
    if (queue != null) {
      queue.wake(group);
      signal();
    }
  }

  /** Task runs of any task may be due. Never blocks. */
  void wakeAll() {
    queues.values().forEach(DueRunQueue::rewind);
    signal();
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Written under the lock, and only read outside it.
  private synchronized void signal() {
    wakeUps++;
    startWorker();
  }

  private synchronized void startWorker() {
    if (!closed && working < settings.workers()) {
      working++;
      time.track(threads).execute(this::work);
    }
  }

  private void work() {
    long seen;
    do {
      seen = wakeUps;
      try {
        for (Candidate due = next(); due != null; due = next()) {
          startWorker();
          attempt(due.queue(), due.run());
        }
      } catch (RuntimeException | Error unexpected) {
        log.error("A task worker failed", unexpected);
      }
    } while (!stopWorker(seen));
  }

  private @Nullable Candidate next() {
    synchronized (rotation) {
      for (int asked = 0; asked < rotation.size() && !closed; asked++) {
        DueRunQueue queue = rotation.remove();
        rotation.add(queue);
        Stored<TaskRecord> run = queue.next();
        if (run != null) {
          return new Candidate(queue, run);
        }
      }
      return null;
    }
  }

  private void attempt(DueRunQueue queue, Stored<TaskRecord> run) {
    boolean othersWait = queue.runsOneAtATime();
    CompletableFuture<Optional<Duration>> stored =
        CompletableFuture.completedFuture(Optional.empty());
    count(1);
    try {
      stored = attempts.make(queue, run);
    } finally {
      stored.whenComplete(
          (dueIn, unexpected) -> {
            queue.release(run);
            count(-1);
            if (unexpected != null) {
              log.error("The end of an attempt could not be reported", unexpected);
            } else {
              dueIn.ifPresent(
                  wait -> wakeIn(wait, queue, TenantQueues.groupOf(run.requireValue())));
            }
            if (othersWait || queue.runsOneAtATime()) {
              signal();
            }
          });
    }
  }

  /** A longer wait is left to the polls, so that a waiting task run takes no memory here. */
  private void wakeIn(Duration wait, DueRunQueue queue, String group) {
    if (wait.isZero()) {
      wake(queue, group);
    } else if (wait.compareTo(settings.pollInterval()) < 0) {
      time.schedule(wait.plusMillis(1).toNanos(), () -> wake(queue, group));
    }
  }

  /** False where a wake-up came while this worker was finding nothing. */
  private synchronized boolean stopWorker(long seen) {
    if (seen != wakeUps && !closed) {
      return false;
    }
    working--;
    count(0);
    return true;
  }

  private synchronized void count(int change) {
    unfinished += change;
    if (closed && working == 0 && unfinished == 0) {
      drained.complete(true);
    }
  }

  /** Takes no new work. The future completes when all that was begun has ended and is stored. */
  synchronized CompletableFuture<Boolean> close() {
    closed = true;
    threads.shutdown();
    count(0);
    return drained;
  }
}
