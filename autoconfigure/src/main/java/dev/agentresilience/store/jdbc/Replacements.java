package dev.agentresilience.store.jdbc;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/** Hands the next free writer all the writes that wait. A write to an idle store leaves at once. */
final class Replacements {
  /** One can go ahead while the other is slow, and the other threads stay free to read. */
  private static final int MOST_WRITERS = 2;

  /** A statement costs as much as ten rows, so writes gather while a quick one is under way. */
  private static final long MILLIS_FOR_OTHER_WRITER = 2;

  private static final int MOST_WRITES = 128;
  private static final int MOST_CHARACTERS = 256 * 1024;
  private static final long NANOS_FOR_NEXT_STEP = 200_000;

  private final Executor threads;
  private final Consumer<List<Replacement>> writer;
  private final Queue<Replacement> waiting = new ArrayDeque<>();
  private final Lock writing = new ReentrantLock(true);
  private int writers;
  private volatile boolean isExpectingStep;

  Replacements(Executor threads, Consumer<List<Replacement>> writer) {
    this.threads = threads;
    this.writer = writer;
  }

  synchronized void add(Replacement replacement) {
    // While the writers are stuck, those that have timed out would pile up.
    while (!waiting.isEmpty() && waiting.element().request().answer().isDone()) {
      waiting.remove();
    }
    if (isExpectingStep) {
      isExpectingStep = false;
    } else if (writers < MOST_WRITERS) {
      threads.execute(this::write);
      writers++;
    }
    waiting.add(replacement);
  }

  private void write() {
    List<Replacement> batch;
    do {
      boolean isAlone = awaitOtherWriter();
      batch = take();
      try {
        if (!batch.isEmpty()) {
          writer.accept(batch);
          if (batch.get(0).expected() == null) {
            awaitNextStep();
          }
        }
      } catch (RuntimeException | Error unexpected) {
        batch.forEach(each -> each.request().answer().completeExceptionally(unexpected));
      } finally {
        if (isAlone) {
          writing.unlock();
        }
      }
    } while (!batch.isEmpty());
  }

  private boolean awaitOtherWriter() {
    try {
      return writing.tryLock(MILLIS_FOR_OTHER_WRITER, TimeUnit.MILLISECONDS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** A run's next step often follows at once, and waking a thread for it takes longer than this. */
  @SuppressWarnings("ThreadPriorityCheck") // The run may need this very core to take that step.
  private void awaitNextStep() {
    synchronized (this) {
      if (writers > 1 || !waiting.isEmpty()) {
        return;
      }
      isExpectingStep = true;
    }
    long began = System.nanoTime();
    while (isExpectingStep && System.nanoTime() - began < NANOS_FOR_NEXT_STEP) {
      Thread.yield();
    }
    isExpectingStep = false;
  }

  /** An empty batch retires the writer. */
  private synchronized List<Replacement> take() {
    List<Replacement> batch = new ArrayList<>();
    long characters = 0;
    while (!waiting.isEmpty() && batch.size() < MOST_WRITES && characters < MOST_CHARACTERS) {
      Replacement next = waiting.remove();
      batch.add(next);
      characters += next.write().json().length();
    }
    if (batch.isEmpty()) {
      writers--;
    }
    return batch;
  }
}
