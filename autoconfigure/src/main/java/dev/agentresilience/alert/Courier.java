package dev.agentresilience.alert;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.store.StoreUnavailableException;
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
final class Courier {
  private static final Log log = LogFactory.getLog(Courier.class);
  private static final long LEASE_MILLIS = TimeUnit.MINUTES.toMillis(2);
  private static final long FIRST_BACKOFF_MILLIS = TimeUnit.SECONDS.toMillis(1);
  private static final long LONGEST_BACKOFF_MILLIS = TimeUnit.MINUTES.toMillis(1);
  private static final int REMEMBERED = 1_000;

  private final Route route;
  private final String application;
  private final Timekeeper time;
  private final AlertMeters meters;
  private final Lane lane;

  /** What has been sent, in case the store could not be told. */
  private final Set<String> sent = new LinkedHashSet<>();

  private volatile List<AlertBook> books = List.of();
  private long pausedUntilNanos;

  Courier(Route route, String application, Timekeeper time, AlertMeters meters, Executor threads) {
    this.route = route;
    this.application = application;
    this.time = time;
    this.meters = meters;
    lane = new Lane(threads, this::deliverAll);
  }

  void deliverFrom(List<AlertBook> usable) {
    books = usable;
    if (usable.stream().anyMatch(book -> oldestDue(book) != null)) {
      lane.wake();
    }
  }

  void finish(long deadline) throws InterruptedException {
    try {
      lane.awaitRest(deadline);
    } finally {
      books = List.of();
    }
  }

  private void deliverAll() {
    for (AlertBook book : books) {
      try {
        for (Topic due = oldestDue(book);
            due != null && books.contains(book) && time.nanos() >= pausedUntilNanos;
            due = oldestDue(book)) {
          deliverNext(book, due);
        }
      } catch (StoreUnavailableException unreachable) {
        log.debug("Stored alerts wait for the store", unreachable);
      }
    }
  }

  private @Nullable Topic oldestDue(AlertBook book) {
    long now = book.now();
    return book.records().stream()
        .filter(record -> due(record, now) != null)
        .min(Comparator.comparingLong(record -> requireNonNull(due(record, now)).next().at()))
        .map(AlertRecord::topic)
        .orElse(null);
  }

  private @Nullable Outbox due(AlertRecord record, long now) {
    Outbox box = record.outboxes.get(route.name());
    return box != null && box.notBefore <= now ? box : null;
  }

  private void deliverNext(AlertBook book, Topic topic) {
    AtomicReference<Outbox> taken = new AtomicReference<>();
    boolean leased =
        book.update(
            topic,
            (record, now) -> {
              Outbox box = due(record, now);
              if (box != null) {
                box.sending = true;
                box.notBefore = now + LEASE_MILLIS;
                taken.set(box);
              }
            });
    if (leased) {
      Outbox box = requireNonNull(taken.get());
      Message news = box.next();
      Duration wait = sent.contains(news.id()) ? null : send(news, topic, box.failures);
      book.update(topic, (record, now) -> note(record, news, wait, now));
    }
  }

  /** Returns how long to wait before the next try, or null if there is to be none. */
  private @Nullable Duration send(Message news, Topic topic, int failures) {
    try {
      route.channel().send(news.about(topic, application));
      meters.sent(route.name(), "delivered");
    } catch (Undelivered failed) {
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
    long backoff = Math.min(FIRST_BACKOFF_MILLIS << Math.min(failures, 16), LONGEST_BACKOFF_MILLIS);
    return Duration.ofMillis(Math.max(backoff, atLeast.toMillis()));
  }

  private void note(AlertRecord record, Message news, @Nullable Duration wait, long now) {
    Outbox box = record.outboxes.get(route.name());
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
