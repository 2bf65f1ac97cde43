package dev.agentresilience.domain;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.Content;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.RecordKind.Marker;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.SerialQueue;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Shares a breaker between processes. A record exists while the breaker is open, and its due time
 * is when the next probe may go; whoever moves that time on holds the probe. While the store is
 * unreachable each process decides alone.
 */
final class SharedBreaker {
  static final RecordKind<Marker> KIND = RecordKind.ofMarkers("breaker");
  static final String OPEN = "open";

  /** A breaker that no process has called for this long is closed again. */
  private static final Duration KEPT = Duration.ofHours(1);

  private final Breaker breaker;
  private final Records<Marker> records;
  private final Timekeeper time;
  private final String id;
  private final Duration openFor;
  private final Duration probeLease;

  /** One operation at a time, so that an older reply never undoes a newer one. */
  private final SerialQueue queue = new SerialQueue();

  private volatile boolean seenOpen;
  private volatile @Nullable Stored<Marker> heldProbe;

  /** The due time last read, or 0, and the same by this process's clock. */
  private volatile long seenDueAt;

  private volatile long probeAtNanos;

  SharedBreaker(
      String domain, DomainSettings settings, Breaker breaker, RecordStore store, Timekeeper time) {
    this.breaker = breaker;
    records = new Records<>(store, KIND);
    this.time = time;
    id = Digests.id(DomainNames.canonical(domain));
    openFor = settings.breaker().openFor();
    probeLease = openFor.plus(settings.timeout().attempt());
  }

  String id() {
    return id;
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
            return records.get(id).thenApply(this::follow).thenApply(reply -> true);
          }
          breaker.followSharedOpen(probeAtNanos - time.nanos());
          return completedFuture(true);
        });
  }

  private StoreReply<Marker> follow(StoreReply<Marker> reply) {
    if (reply.exists()) {
      long remaining = TimeUnit.MILLISECONDS.toNanos(reply.dueAt() - reply.now());
      probeAtNanos = time.nanos() + remaining;
      breaker.followSharedOpen(remaining);
    } else if (seenOpen) {
      breaker.followSharedClose();
    }
    seenOpen = reply.exists();
    seenDueAt = seenOpen ? reply.dueAt() : 0;
    return reply;
  }

  CompletableFuture<Boolean> takeProbe() {
    return queue
        .take(() -> records.get(id).thenApply(this::follow).thenCompose(this::takeProbe))
        .exceptionally(unreachable -> true);
  }

  private CompletableFuture<Boolean> takeProbe(StoreReply<Marker> reply) {
    if (!reply.exists() && !breaker.isOpen()) {
      return completedFuture(true);
    }
    if (reply.exists() && reply.dueAt() > reply.now()) {
      return completedFuture(false);
    }
    return records
        .replace(reply, probeDueIn(probeLease))
        .thenApply(
            race -> {
              seenOpen = true;
              seenDueAt = 0;
              heldProbe = race.written() ? race : null;
              return race.written();
            });
  }

  void returnProbe() {
    queue.take(
        () -> {
          Stored<Marker> held = releaseHeldProbe();
          return held == null
              ? completedFuture(false)
              : records.replace(held, probeDueIn(Duration.ZERO)).thenApply(StoreReply::written);
        });
  }

  /** Publishes that this process's own attempts have opened or closed the breaker. */
  void changedHere(boolean open) {
    queue.take(
        () ->
            (open ? publishOpen(releaseHeldProbe()) : publishClosed(releaseHeldProbe()))
                .thenApply(this::follow));
  }

  private CompletableFuture<StoreReply<Marker>> publishOpen(@Nullable Stored<Marker> held) {
    return records.replace(held == null ? records.absent(id) : held, probeDueIn(openFor));
  }

  private CompletableFuture<StoreReply<Marker>> publishClosed(@Nullable Stored<Marker> held) {
    return held == null ? records.get(id) : records.delete(held);
  }

  private @Nullable Stored<Marker> releaseHeldProbe() {
    Stored<Marker> held = heldProbe;
    heldProbe = null;
    return held;
  }

  private static Content<Marker> probeDueIn(Duration wait) {
    return Content.of(Marker.V1).listed(OPEN, null, wait).expiringIn(wait.plus(KEPT));
  }
}
