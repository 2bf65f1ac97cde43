package dev.agentresilience.alert;

import dev.agentresilience.AlertCause;
import dev.agentresilience.alert.PendingAlertUpdates.Kind;
import dev.agentresilience.alert.PendingAlertUpdates.Update;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.time.PeriodicJob;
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
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Where the library reports trouble. Reporting never blocks or throws: the store is written, and
 * channels are called, on other threads.
 */
public final class Alerts {
  private static final Duration TICK = Duration.ofSeconds(2);

  /** While all is well, a reading can find only an alert that its own process has not delivered. */
  private static final long QUIET_READING_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** One slow answer of the store is no outage. */
  private static final long STORE_OUTAGE_AFTER_NANOS = TimeUnit.SECONDS.toNanos(4);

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
  private final FailoverAlertStore stores;
  private final AlertMeters meters;
  private final CoalescingJob writer;
  private final PendingAlertUpdates updates = new PendingAlertUpdates();
  private final Map<AlertCause, BacklogMonitor> monitors = new ConcurrentHashMap<>();
  private final List<Runnable> forgetters = new CopyOnWriteArrayList<>();
  private final List<Runnable> samplers = new CopyOnWriteArrayList<>();

  /** The troubles that last in this process. Its report of each expires unless it is renewed. */
  private final Map<AlertSubject, Update> held = new HashMap<>();

  private volatile List<ChannelRoute> routes = List.of();
  private volatile List<ChannelDispatcher> dispatchers = List.of();
  private volatile boolean running;
  private volatile @Nullable PeriodicJob ticks;
  private volatile long quietUntilNanos = Long.MIN_VALUE;
  private @Nullable Long storeLostAtNanos;

  public Alerts(Parts parts) {
    this.parts = parts;
    time = parts.time();
    stores = new FailoverAlertStore(parts.store(), time);
    meters = new AlertMeters(parts.meters(), stores);
    writer = new CoalescingJob(time.trackAsPoll(parts.threads()), this::writeReports);
  }

  /** An attempt of a task failed. Failures in a row are counted over all its runs and processes. */
  public void taskFailed(String task, String runId, String error) {
    String detail = AlertText.detail("Run", runId, error);
    report(new AlertSubject(AlertCause.TASK_FAILING, task), Kind.FAILED, 1, detail);
    wake();
  }

  /** An attempt of a task succeeded. While the task has no alert, this costs no round trip. */
  public void taskSucceeded(String task) {
    AlertSubject subject = new AlertSubject(AlertCause.TASK_FAILING, task);
    if (report(subject, Kind.SUCCEEDED, 0, "") || stores.isRaised(subject)) {
      wake();
    }
  }

  /** A trouble has begun or grown in this process. Its alert lasts until all have released it. */
  public void hold(AlertCause cause, String subject, int failuresInARow, String detail) {
    report(new AlertSubject(cause, subject), Kind.HELD, failuresInARow, detail);
    wake();
  }

  public void release(AlertCause cause, String subject) {
    report(new AlertSubject(cause, subject), Kind.RELEASED, 0, "");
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
    BacklogMonitor monitor = new BacklogMonitor(cause, backlog, time);
    monitors.put(cause, monitor);
    meters.waiting(
        cause == AlertCause.APPROVAL_WAITING ? "approval" : AlertMeters.tag(cause), monitor::since);
  }

  /** An item of a watched backlog has been stored, or has left it. */
  public void changed(AlertCause cause) {
    BacklogMonitor monitor = monitors.get(cause);
    if (monitor != null) {
      monitor.outdate();
      wake();
    }
  }

  /**
   * Begins to store what is reported.
   *
   * @param scheduled whether this process also polls and delivers
   */
  public void start(List<ChannelRoute> routes, boolean scheduled) {
    this.routes = List.copyOf(routes);
    running = true;
    if (scheduled) {
      dispatchers =
          routes.stream()
              .map(
                  route ->
                      new ChannelDispatcher(
                          route,
                          parts.application(),
                          time,
                          meters,
                          time.trackAsPoll(parts.threads())))
              .toList();
      PeriodicJob job = PeriodicJob.of(time, TICK, this::tick);
      ticks = job;
      job.start();
    }
  }

  /** Stores what has been reported and delivers what is due, for as long as the grace allows. */
  public void stop(Duration grace) {
    running = false;
    PeriodicJob job = ticks;
    if (job != null) {
      job.stop();
    }
    long deadline = System.nanoTime() + Timekeeper.nanosOf(grace);
    try {
      if (hasNews()) {
        writer.wake();
      }
      writer.awaitIdle(deadline);
      for (ChannelDispatcher dispatcher : dispatchers) {
        dispatcher.finish(deadline);
      }
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
    dispatchers = List.of();
  }

  /** For a source of alerts, whose own memory of a trouble must go when that of its alert does. */
  public void onForget(Runnable forget) {
    forgetters.add(forget);
  }

  /** Loses what only this process knows. It has been stopped, and its threads are idle. */
  public void forget() {
    updates.takeAll();
    held.clear();
    storeLostAtNanos = null;
    quietUntilNanos = Long.MIN_VALUE;
    stores.forget();
    forgetters.forEach(Runnable::run);
    monitors.values().forEach(BacklogMonitor::outdate);
  }

  private boolean report(AlertSubject subject, Kind kind, int failures, String detail) {
    return updates.add(subject, new Update(kind, failures, detail, time.nanos()));
  }

  private void wake() {
    if (running) {
      writer.wake();
    }
  }

  private void tick() {
    samplers.forEach(Runnable::run);
    if (hasNews() || time.nanos() >= quietUntilNanos) {
      wake();
    }
  }

  private boolean hasNews() {
    return !updates.isEmpty() || monitors.values().stream().anyMatch(BacklogMonitor::isOutdated);
  }

  private void writeReports() {
    long began = time.nanos();
    quietUntilNanos = began;
    // Taken before the store is read, so that the reading holds all that came before them.
    Map<AlertSubject, Deque<Update>> reported = updates.takeAll();
    boolean reachable = stores.refresh();
    followStore(reachable);
    reported.forEach((subject, inOrder) -> inOrder.forEach(update -> write(subject, update)));
    held.forEach(this::renew);
    if (reachable) {
      monitors.values().forEach(monitor -> monitor.readIfDue(stores.shared, routes));
    }
    stores.age();
    dispatchers.forEach(dispatcher -> dispatcher.deliverFrom(stores.usable()));
    if (reachable && held.isEmpty() && stores.records().findAny().isEmpty()) {
      quietUntilNanos = began + QUIET_READING_NANOS;
    }
  }

  private void write(AlertSubject subject, Update update) {
    switch (update.kind()) {
      case FAILED ->
          stores.update(
              subject,
              (record, now) ->
                  record.failed(
                      process, update.failures(), update.detail(), when(update, now), routes));
      case SUCCEEDED ->
          stores.update(subject, (record, now) -> record.succeeded(process, when(update, now)));
      case HELD -> {
        held.put(subject, update);
        renew(subject, update);
      }
      case RELEASED -> {
        held.remove(subject);
        stores.update(subject, (record, now) -> record.releasedBy(process, now));
      }
    }
  }

  private void renew(AlertSubject subject, Update update) {
    stores.update(
        subject,
        (record, now) -> record.heldBy(process, update.failures(), update.detail(), routes, now));
  }

  private long when(Update update, long storeNow) {
    return storeNow - TimeUnit.NANOSECONDS.toMillis(time.nanos() - update.atNanos());
  }

  private void followStore(boolean reachable) {
    AlertSubject subject = new AlertSubject(AlertCause.STORE_UNREACHABLE, parts.storeName());
    long now = time.nanos();
    if (reachable) {
      storeLostAtNanos = null;
      if (held.containsKey(subject)) {
        write(subject, new Update(Kind.RELEASED, 0, "", now));
      }
    } else if (storeLostAtNanos == null) {
      storeLostAtNanos = now;
    } else if (now - storeLostAtNanos >= STORE_OUTAGE_AFTER_NANOS) {
      int failures = (int) (1 + (now - storeLostAtNanos) / STORE_FAILURE_NANOS);
      String detail = "Effects, tasks and approvals need it. Each process reports this for itself.";
      write(subject, new Update(Kind.HELD, failures, detail, now));
    }
  }
}
