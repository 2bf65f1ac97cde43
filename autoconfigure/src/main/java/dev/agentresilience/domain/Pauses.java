package dev.agentresilience.domain;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.SerialQueue;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.StoredJson;
import dev.agentresilience.time.Timekeeper;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * What operators have paused. One record holds it for all processes, so one read a second keeps
 * each up to date. While the store is unreachable a process keeps what it last read.
 */
public final class Pauses {
  private static final Log log = LogFactory.getLog(Pauses.class);
  private static final int VERSION = 1;
  private static final RecordKey KEY = new RecordKey("pauses", "all");
  private static final long POLL_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** Who paused something, and when. */
  public record Pause(String by, Instant since) {}

  private record Stored(int v, @Nullable Map<String, Pause> paused) {}

  /** The pause of one domain or task. */
  public final class Switch {
    private final String name;
    private volatile @Nullable Pause pause;

    private Switch(String name) {
      this.name = name;
    }

    /** Null while it is not paused. */
    public @Nullable Pause pause() {
      return pause;
    }

    /**
     * Stores the decision, and waits for that.
     *
     * @throws StoreUnavailableException if the store cannot be reached
     */
    public void set(boolean paused, String by) {
      StoreFailures.await(
          queue.take(
              () -> store.get(KEY).thenCompose(seen -> change(seen, name, paused ? by : null))));
    }
  }

  private final RecordStore store;
  private final Timekeeper time;
  private final Map<String, Switch> switches = new HashMap<>();

  /** One operation at a time, so that an older reply never undoes a newer one. */
  private final SerialQueue queue = new SerialQueue();

  private Map<String, Pause> known = Map.of();
  private @Nullable Object polling;
  private boolean keepReading;
  private boolean readable = true;
  private volatile boolean haveBeenRead;
  private CompletableFuture<Boolean> firstReading = completedFuture(false);

  Pauses(RecordStore store, Timekeeper time) {
    this.store = store;
    this.time = time;
  }

  public Switch ofDomain(String canonicalName) {
    return switchOf("domain/" + canonicalName);
  }

  public Switch ofTask(String canonicalName) {
    return switchOf("task/" + canonicalName);
  }

  private synchronized Switch switchOf(String name) {
    Switch found = switches.computeIfAbsent(name, Switch::new);
    found.pause = known.get(name);
    return found;
  }

  /** The store for work that a pause must stop, even in a process that started in an outage. */
  public RecordStore recordsOnceRead() {
    return new RecordsAfterPauses(store, this);
  }

  boolean haveBeenRead() {
    return haveBeenRead;
  }

  /** Fails if the store does. Callers share one attempt. */
  CompletableFuture<Boolean> firstReading() {
    CompletableFuture<Boolean> start = new CompletableFuture<>();
    CompletableFuture<Boolean> shared;
    synchronized (this) {
      if (firstReading.isDone()) {
        firstReading = start.thenCompose(now -> fetch());
      }
      shared = firstReading;
    }
    // Outside the lock, since the store may answer on this thread.
    start.complete(true);
    return shared;
  }

  /**
   * Reads the record and waits for that, so that a restart lets no paused call through.
   *
   * @param keepReading false to go on only until the store has answered once
   */
  public void start(boolean keepReading) {
    read().join();
    Object round = new Object();
    synchronized (this) {
      polling = round;
      this.keepReading = keepReading;
    }
    pollSoon(round);
  }

  public synchronized void stop() {
    polling = null;
  }

  private synchronized boolean isPolling(Object round) {
    return round.equals(polling) && (keepReading || !haveBeenRead);
  }

  private void pollSoon(Object round) {
    if (isPolling(round)) {
      time.schedule(
          POLL_NANOS,
          () -> {
            if (isPolling(round)) {
              read().thenRun(() -> pollSoon(round));
            }
          });
    }
  }

  private CompletableFuture<Boolean> read() {
    return fetch().exceptionally(this::noteReading);
  }

  private CompletableFuture<Boolean> fetch() {
    return queue.take(() -> store.get(KEY).thenApply(this::followIfReadable));
  }

  /** A record that cannot be read is no outage, and must not stop all work. */
  private boolean followIfReadable(Reply reply) {
    try {
      follow(reply);
      return noteReading(null);
    } catch (IllegalStateException unreadable) {
      return noteReading(unreadable);
    } finally {
      haveBeenRead = true;
    }
  }

  /** Says once that pauses may be missed, since calls that an operator has stopped could run. */
  private synchronized boolean noteReading(@Nullable Throwable failure) {
    if (failure != null && readable) {
      log.warn(
          "Pauses cannot be read, so this process keeps to the %d that it knows: %s"
              .formatted(known.size(), StoreFailures.unwrap(failure)));
    }
    readable = failure == null;
    return readable;
  }

  private CompletableFuture<Map<String, Pause>> change(
      Reply seen, String name, @Nullable String by) {
    Map<String, Pause> paused = new TreeMap<>(follow(seen));
    if (paused.containsKey(name) == (by != null)) {
      return completedFuture(paused);
    }
    if (by == null) {
      paused.remove(name);
    } else {
      paused.put(name, new Pause(by, Instant.ofEpochMilli(seen.now())));
    }
    Write write =
        new Write(
            UUID.randomUUID().toString(),
            StoredJson.write(new Stored(VERSION, paused)),
            null,
            null);
    return store
        .putOver(KEY, seen.current(), write)
        .thenCompose(
            reply -> reply.written() ? completedFuture(follow(reply)) : change(reply, name, by));
  }

  private synchronized Map<String, Pause> follow(Reply reply) {
    StoredRecord current = reply.current();
    known = current == null ? Map.of() : parse(current.json());
    switches.values().forEach(each -> each.pause = known.get(each.name));
    return known;
  }

  private static Map<String, Pause> parse(String json) {
    Stored stored = StoredJson.read(json, Stored.class);
    if (stored == null || stored.v() != VERSION || stored.paused() == null) {
      throw new IllegalStateException("The record of pauses is damaged, or of a newer version");
    }
    return stored.paused();
  }
}
