package dev.agentresilience.alert;

import dev.agentresilience.AlertCause;
import dev.agentresilience.alert.Signals.Kind;
import dev.agentresilience.alert.Signals.Signal;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.time.Timekeeper;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Where the library reports trouble. Reporting never blocks or throws: the store is written, and
 * channels are called, on other threads.
 */
public final class Alerts {
  private static final long TICK_NANOS = TimeUnit.SECONDS.toNanos(2);

  /** One slow answer of the store is no outage. */
  private static final long STORE_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(4);

  private static final long STORE_FAILURE_NANOS = TimeUnit.SECONDS.toNanos(30);

  /**
   * What alerts are built from.
   *
   * @param storeName what people call the store
   * @param threads runs at most one job for each route, and one more
   */
  public record Parts(
      String application,
      RecordStore store,
      String storeName,
      Timekeeper time,
      MeterRegistry meters,
      Executor threads) {}

  private final String process = UUID.randomUUID().toString();
  private final Parts parts;
  private final Timekeeper time;
  private final Books books;
  private final AlertMeters meters;
  private final Lane bookkeeping;
  private final Signals signals = new Signals();
  private final Map<AlertCause, Survey> surveys = new ConcurrentHashMap<>();
  private final List<Runnable> samplers = new CopyOnWriteArrayList<>();

  /** The troubles that last in this process. Its word on them runs out unless it is renewed. */
  private final Map<Topic, Signal> held = new HashMap<>();

  private volatile List<Route> routes = List.of();
  private volatile List<Courier> couriers = List.of();
  private volatile boolean running;
  private @Nullable Future<?> nextTick;
  private @Nullable Long storeLostAtNanos;

  public Alerts(Parts parts) {
    this.parts = parts;
    time = parts.time();
    books = new Books(parts.store(), time);
    meters = new AlertMeters(parts.meters(), books);
    bookkeeping = new Lane(parts.threads(), this::keepBooks);
  }

  /** An attempt of a task failed. Failures in a row are counted over all its runs and processes. */
  public void taskFailed(String task, String runId, String error) {
    String detail = Wording.detail("Run", runId, error);
    report(new Topic(AlertCause.TASK_FAILING, task), Kind.FAILED, 1, detail);
    wake();
  }

  /** An attempt of a task succeeded. While the task has no alert, this costs no round trip. */
  public void taskSucceeded(String task) {
    Topic topic = new Topic(AlertCause.TASK_FAILING, task);
    if (report(topic, Kind.SUCCEEDED, 0, "") || books.isRaised(topic)) {
      wake();
    }
  }

  /** A trouble has begun or grown in this process. Its alert lasts until all have released it. */
  public void hold(AlertCause cause, String subject, int failuresInARow, String detail) {
    report(new Topic(cause, subject), Kind.HELD, failuresInARow, detail);
    wake();
  }

  public void release(AlertCause cause, String subject) {
    report(new Topic(cause, subject), Kind.RELEASED, 0, "");
    wake();
  }

  /** Runs a look at this process's own state every two seconds. It must not block. */
  public void sample(Runnable sampler) {
    samplers.add(sampler);
  }

  /**
   * Alerts for each subject while the backlog has items of it, and resolves when it has none. It is
   * read every 30 seconds, and after {@link #changed}.
   */
  public void watch(AlertCause cause, Backlog backlog) {
    Survey survey = new Survey(cause, backlog, time);
    surveys.put(cause, survey);
    meters.waiting(
        cause == AlertCause.APPROVAL_WAITING ? "approval" : AlertMeters.tag(cause), survey::since);
  }

  /** An item of a watched backlog has been stored, or has left it. */
  public void changed(AlertCause cause) {
    Survey survey = surveys.get(cause);
    if (survey != null) {
      survey.outdate();
      wake();
    }
  }

  /**
   * Begins to write down what is reported.
   *
   * @param scheduled whether this process also polls and delivers
   */
  public void start(List<Route> routes, boolean scheduled) {
    this.routes = List.copyOf(routes);
    running = true;
    if (scheduled) {
      couriers =
          routes.stream()
              .map(route -> new Courier(route, parts.application(), time, meters, parts.threads()))
              .toList();
      tick();
    }
  }

  /** Stores what has been reported and delivers what is due, for as long as the grace allows. */
  public void stop(Duration grace) {
    synchronized (this) {
      running = false;
      if (nextTick != null) {
        nextTick.cancel(false);
      }
    }
    long deadline = System.nanoTime() + Timekeeper.nanosOf(grace);
    try {
      if (!signals.isEmpty() || surveys.values().stream().anyMatch(Survey::isOutdated)) {
        bookkeeping.wake();
      }
      bookkeeping.awaitRest(deadline);
      for (Courier courier : couriers) {
        courier.finish(deadline);
      }
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
    couriers = List.of();
  }

  private boolean report(Topic topic, Kind kind, int failures, String detail) {
    return signals.add(topic, new Signal(kind, failures, detail, time.nanos()));
  }

  private void wake() {
    if (running) {
      bookkeeping.wake();
    }
  }

  private void tick() {
    synchronized (this) {
      if (!running) {
        return;
      }
      nextTick = time.schedule(TICK_NANOS, this::tick);
    }
    samplers.forEach(Runnable::run);
    wake();
  }

  private void keepBooks() {
    // Taken before the store is read, so that the reading holds all that came before them.
    Map<Topic, Deque<Signal>> reported = signals.takeAll();
    boolean reachable = books.refresh();
    followStore(reachable);
    reported.forEach((topic, inOrder) -> inOrder.forEach(signal -> writeDown(topic, signal)));
    held.forEach(this::renew);
    if (reachable) {
      surveys.values().forEach(survey -> survey.takeIfDue(books.shared, routes));
    }
    books.age();
    couriers.forEach(courier -> courier.deliverFrom(books.usable()));
  }

  private void writeDown(Topic topic, Signal signal) {
    switch (signal.kind()) {
      case FAILED ->
          books.update(
              topic,
              (record, now) ->
                  record.failed(
                      process, signal.failures(), signal.detail(), when(signal, now), routes));
      case SUCCEEDED ->
          books.update(topic, (record, now) -> record.succeeded(process, when(signal, now)));
      case HELD -> {
        held.put(topic, signal);
        renew(topic, signal);
      }
      case RELEASED -> {
        held.remove(topic);
        books.update(topic, (record, now) -> record.releasedBy(process, now));
      }
    }
  }

  private void renew(Topic topic, Signal signal) {
    books.update(
        topic,
        (record, now) -> record.heldBy(process, signal.failures(), signal.detail(), routes, now));
  }

  private long when(Signal signal, long storeNow) {
    return storeNow - TimeUnit.NANOSECONDS.toMillis(time.nanos() - signal.atNanos());
  }

  private void followStore(boolean reachable) {
    Topic topic = new Topic(AlertCause.STORE_UNREACHABLE, parts.storeName());
    long now = time.nanos();
    if (reachable) {
      storeLostAtNanos = null;
      if (held.containsKey(topic)) {
        writeDown(topic, new Signal(Kind.RELEASED, 0, "", now));
      }
    } else if (storeLostAtNanos == null) {
      storeLostAtNanos = now;
    } else if (now - storeLostAtNanos >= STORE_PATIENCE_NANOS) {
      int failures = (int) (1 + (now - storeLostAtNanos) / STORE_FAILURE_NANOS);
      String detail = "Effects, tasks and approvals need it. Each process reports this for itself.";
      writeDown(topic, new Signal(Kind.HELD, failures, detail, now));
    }
  }
}
