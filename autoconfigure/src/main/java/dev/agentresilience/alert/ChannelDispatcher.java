package dev.agentresilience.alert;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.time.Backoff;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Delivers one channel's messages. A slow or broken channel holds up no other. */
final class ChannelDispatcher {
  private static final Log log = LogFactory.getLog(ChannelDispatcher.class);
  private static final long LEASE_MILLIS = TimeUnit.MINUTES.toMillis(2);
  private static final Backoff BACKOFF =
      new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(1), 2, 0);
  private static final int REMEMBERED = 1_000;

  private final ChannelRoute route;
  private final String application;
  private final Timekeeper time;
  private final AlertMeters meters;
  private final CoalescingJob job;

  /** What has been sent, in case the store could not be told. */
  private final Set<String> sent = new LinkedHashSet<>();

  private volatile List<AlertStore> stores = List.of();
  private long pausedUntilNanos;

  ChannelDispatcher(
      ChannelRoute route,
      String application,
      Timekeeper time,
      AlertMeters meters,
      Executor threads) {
    this.route = route;
    this.application = application;
    this.time = time;
    this.meters = meters;
    job = new CoalescingJob(threads, this::deliverAll);
  }

  void deliverFrom(List<AlertStore> usable) {
    stores = usable;
    if (usable.stream().anyMatch(store -> oldestDue(store) != null)) {
      job.wake();
    }
  }

  void finish(long deadline) throws InterruptedException {
    try {
      job.awaitIdle(deadline);
    } finally {
      stores = List.of();
    }
  }

  private void deliverAll() {
    for (AlertStore store : stores) {
      try {
        for (AlertSubject due = oldestDue(store);
            due != null && stores.contains(store) && time.nanos() >= pausedUntilNanos;
            due = oldestDue(store)) {
          deliverNext(store, due);
        }
      } catch (StoreUnavailableException unreachable) {
        log.debug("Stored alerts wait for the store", unreachable);
      }
    }
  }

  private @Nullable AlertSubject oldestDue(AlertStore store) {
    long now = store.now();
    return store.records().stream()
        .filter(record -> due(record, now) != null)
        .min(Comparator.comparingLong(record -> requireNonNull(due(record, now)).next().at()))
        .map(AlertRecord::alertSubject)
        .orElse(null);
  }

  private @Nullable PendingDelivery due(AlertRecord record, long now) {
    PendingDelivery delivery = record.outboxes.get(route.name());
    return delivery != null && delivery.notBefore <= now ? delivery : null;
  }

  private void deliverNext(AlertStore store, AlertSubject subject) {
    AtomicReference<PendingDelivery> taken = new AtomicReference<>();
    boolean leased =
        store.update(
            subject,
            (record, now) -> {
              PendingDelivery delivery = due(record, now);
              if (delivery != null) {
                delivery.sending = true;
                delivery.notBefore = now + LEASE_MILLIS;
                taken.set(delivery);
              }
            });
    if (leased) {
      PendingDelivery delivery = requireNonNull(taken.get());
      AlertMessage message = delivery.next();
      Duration wait =
          sent.contains(message.id()) ? null : send(message, subject, delivery.failures);
      store.update(subject, (record, now) -> note(record, message, wait, now));
    }
  }

  /** Returns how long to wait before the next try, or null if there is to be none. */
  private @Nullable Duration send(AlertMessage message, AlertSubject subject, int failures) {
    try {
      route.channel().send(message.about(subject, application));
      meters.sent(route.name(), "delivered");
    } catch (DeliveryFailedException failed) {
      if (!failed.permanent) {
        pausedUntilNanos = time.nanos() + Timekeeper.nanosOf(failed.pause);
        return tryLater(String.valueOf(failed.getMessage()), failures, failed.pause);
      }
      meters.sent(route.name(), "refused");
      log.error("Channel " + route.name() + " refused an alert for good: " + failed.getMessage());
    } catch (Exception | LinkageError failed) {
      // A client's message often holds the URL.
      return tryLater(failed.getClass().getName(), failures, Duration.ZERO);
    }
    sent.add(message.id());
    if (sent.size() > REMEMBERED) {
      sent.remove(sent.iterator().next());
    }
    return null;
  }

  private Duration tryLater(String why, int failures, Duration atLeast) {
    meters.sent(route.name(), "failed");
    if (failures % 10 == 0) {
      log.warn("Channel " + route.name() + " did not take an alert, which is kept: " + why);
    }
    long backoff = BACKOFF.after(failures + 1, 0).toMillis();
    return Duration.ofMillis(Math.max(backoff, atLeast.toMillis()));
  }

  private void note(AlertRecord record, AlertMessage message, @Nullable Duration wait, long now) {
    PendingDelivery delivery = record.outboxes.get(route.name());
    if (delivery == null || !delivery.next().id().equals(message.id())) {
      return;
    }
    delivery.sending = false;
    if (wait != null) {
      delivery.failures++;
      delivery.notBefore = now + wait.toMillis();
    } else if (delivery.messages.size() == 1) {
      record.outboxes.remove(route.name());
    } else {
      delivery.messages.remove(0);
      delivery.failures = 0;
      delivery.notBefore = 0;
    }
  }
}
