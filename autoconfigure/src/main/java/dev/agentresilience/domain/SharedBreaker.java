package dev.agentresilience.domain;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.Digests;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.SerialQueue;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Shares a breaker between processes. A record exists while the breaker is open, and its due time
 * is when the next probe may go; whoever moves that time on holds the probe. While the store is
 * unreachable each process decides alone.
 */
final class SharedBreaker {
  static final String KIND = "breaker";
  static final String OPEN = "open";

  private static final String JSON = "{\"v\":1}";

  /** A fleet that has had no call for this long starts closed again. */
  private static final Duration KEPT = Duration.ofHours(1);

  private final Breaker breaker;
  private final RecordStore store;
  private final Timekeeper time;
  private final RecordKey key;
  private final Duration openFor;
  private final Duration probeLease;

  /** One operation at a time, so that an older reply never undoes a newer one. */
  private final SerialQueue queue = new SerialQueue();

  private volatile boolean seenOpen;
  private volatile @Nullable String heldProbe;

  /** The due time last read, or 0, and the same by this process's clock. */
  private volatile long seenDueAt;

  private volatile long probeAtNanos;

  SharedBreaker(
      String domain, DomainSettings settings, Breaker breaker, RecordStore store, Timekeeper time) {
    this.breaker = breaker;
    this.store = store;
    this.time = time;
    key = new RecordKey(KIND, Digests.id(DomainNames.canonical(domain)));
    openFor = settings.breaker().openFor();
    probeLease = openFor.plus(settings.timeout().attempt());
  }

  String id() {
    return key.id();
  }

  /**
   * Follows a poll. That may be older than this process's last change, so where the two differ the
   * record decides.
   *
   * @param dueAt when the next probe may go, or null if the poll did not find it open
   */
  CompletableFuture<?> listed(@Nullable Long dueAt) {
    if (dueAt == null && !seenOpen) {
      return completedFuture(true);
    }
    return queue.take(
        () -> {
          if (dueAt == null || dueAt != seenDueAt) {
            return store.get(key).thenApply(this::follow).thenApply(reply -> true);
          }
          breaker.openWithFleet(probeAtNanos - time.nanos());
          return completedFuture(true);
        });
  }

  private Reply follow(Reply reply) {
    StoredRecord open = reply.current();
    if (open != null) {
      long remaining = TimeUnit.MILLISECONDS.toNanos(open.dueAt() - reply.now());
      probeAtNanos = time.nanos() + remaining;
      breaker.openWithFleet(remaining);
    } else if (seenOpen) {
      breaker.closeWithFleet();
    }
    seenOpen = open != null;
    seenDueAt = open == null ? 0 : open.dueAt();
    return reply;
  }

  CompletableFuture<Boolean> takeProbe() {
    return queue
        .take(() -> store.get(key).thenApply(this::follow).thenCompose(this::takeProbe))
        .exceptionally(unreachable -> true);
  }

  private CompletableFuture<Boolean> takeProbe(Reply reply) {
    StoredRecord open = reply.current();
    if (open == null && !breaker.isOpen()) {
      return completedFuture(true);
    }
    if (open != null && open.dueAt() > reply.now()) {
      return completedFuture(false);
    }
    Write taken = probeDueIn(probeLease);
    return store
        .putOver(key, open, taken)
        .thenApply(
            race -> {
              seenOpen = true;
              seenDueAt = 0;
              heldProbe = race.written() ? taken.revision() : null;
              return race.written();
            });
  }

  void returnProbe() {
    queue.take(
        () -> {
          String held = letGo();
          return held == null
              ? completedFuture(false)
              : store.compareAndSet(key, held, probeDueIn(Duration.ZERO)).thenApply(Reply::written);
        });
  }

  /** Publishes that this process's own attempts have opened or closed the breaker. */
  void changedHere(boolean open) {
    queue.take(
        () -> (open ? publishOpen(letGo()) : publishClosed(letGo())).thenApply(this::follow));
  }

  private CompletableFuture<Reply> publishOpen(@Nullable String held) {
    return held == null
        ? store.putIfAbsent(key, probeDueIn(openFor))
        : store.compareAndSet(key, held, probeDueIn(openFor));
  }

  private CompletableFuture<Reply> publishClosed(@Nullable String held) {
    return held == null ? store.get(key) : store.compareAndDelete(key, held);
  }

  private @Nullable String letGo() {
    String held = heldProbe;
    heldProbe = null;
    return held;
  }

  private static Write probeDueIn(Duration wait) {
    return new Write(
        UUID.randomUUID().toString(), JSON, new Listing(OPEN, null, wait), wait.plus(KEPT));
  }
}
