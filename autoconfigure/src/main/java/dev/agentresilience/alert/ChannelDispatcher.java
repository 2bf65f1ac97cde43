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

  private volatile List<AlertStore> books = List.of();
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
    books = usable;
    if (usable.stream().anyMatch(book -> oldestDue(book) != null)) {
      job.wake();
    }
  }

  void finish(long deadline) throws InterruptedException {
    try {
      job.awaitRest(deadline);
    } finally {
      books = List.of();
    }
  }

  private void deliverAll() {
    for (AlertStore book : books) {
      try {
        for (AlertSubject due = oldestDue(book);
            due != null && books.contains(book) && time.nanos() >= pausedUntilNanos;
            due = oldestDue(book)) {
          deliverNext(book, due);
        }
      } catch (StoreUnavailableException unreachable) {
        log.debug("Stored alerts wait for the store", unreachable);
      }
    }
  }

  private @Nullable AlertSubject oldestDue(AlertStore book) {
    long now = book.now();
    return book.records().stream()
        .filter(record -> due(record, now) != null)
        .min(Comparator.comparingLong(record -> requireNonNull(due(record, now)).next().at()))
        .map(AlertRecord::topic)
        .orElse(null);
  }

  private @Nullable PendingDelivery due(AlertRecord record, long now) {
    PendingDelivery box = record.outboxes.get(route.name());
    return box != null && box.notBefore <= now ? box : null;
  }

  private void deliverNext(AlertStore book, AlertSubject subject) {
    AtomicReference<PendingDelivery> taken = new AtomicReference<>();
    boolean leased =
        book.update(
            subject,
            (record, now) -> {
              PendingDelivery box = due(record, now);
              if (box != null) {
                box.sending = true;
                box.notBefore = now + LEASE_MILLIS;
                taken.set(box);
              }
            });
    if (leased) {
      PendingDelivery box = requireNonNull(taken.get());
      AlertMessage news = box.next();
      Duration wait = sent.contains(news.id()) ? null : send(news, subject, box.failures);
      book.update(subject, (record, now) -> note(record, news, wait, now));
    }
  }

  /** Returns how long to wait before the next try, or null if there is to be none. */
  private @Nullable Duration send(AlertMessage news, AlertSubject subject, int failures) {
    try {
      route.channel().send(news.about(subject, application));
      meters.sent(route.name(), "delivered");
    } catch (DeliveryFailedException failed) {
      if (!failed.hopeless) {
        pausedUntilNanos = time.nanos() + Timekeeper.nanosOf(failed.pause);
        return tryLater(String.valueOf(failed.getMessage()), failures, failed.pause);
      }
      meters.sent(route.name(), "refused");
      log.error("Channel " + route.name() + " refused an alert for good: " + failed.getMessage());
    } catch (Exception | LinkageError failed) {
      // A client's message often holds the URL.
      return tryLater(failed.getClass().getName(), failures, Duration.ZERO);
    }
    sent.add(news.id());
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

  private void note(AlertRecord record, AlertMessage news, @Nullable Duration wait, long now) {
    PendingDelivery box = record.outboxes.get(route.name());
    if (box == null || !box.next().id().equals(news.id())) {
      return;
    }
    box.sending = false;
    if (wait != null) {
      box.failures++;
      box.notBefore = now + wait.toMillis();
    } else if (box.messages.size() == 1) {
      record.outboxes.remove(route.name());
    } else {
      box.messages.remove(0);
      box.failures = 0;
      box.notBefore = 0;
    }
  }
}
