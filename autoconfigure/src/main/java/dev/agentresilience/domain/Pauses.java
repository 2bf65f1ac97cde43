package dev.agentresilience.domain;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.Content;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.SerialQueue;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Versioned;
import dev.agentresilience.time.PeriodicJob;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * What operators have paused. One record holds it for all processes, so one read keeps each up to
 * date. While the store is unreachable a process keeps what it last read.
 */
public final class Pauses {
  private static final Log log = LogFactory.getLog(Pauses.class);
  private static final RecordKind<PausesRecord> KIND =
      RecordKind.of("pauses", PausesRecord.class, 1);
  private static final String ID = "all";
  private static final Duration POLL_GAP = Duration.ofSeconds(1);
  private static final Duration SLOW_POLL_GAP = Duration.ofSeconds(2);

  /** Who paused something, and when. */
  public record Pause(String by, Instant since) {}

  private record PausesRecord(int v, Map<String, Pause> paused) implements Versioned {
    @Override
    public boolean hasRequiredFields() {
      return paused != null;
    }
  }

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
      await(
          queue.take(
              () ->
                  records
                      .update(ID, seen -> change(seen, name, paused ? by : null))
                      .thenApply(Pauses.this::follow)));
    }
  }

  private final RecordStore store;
  private final Records<PausesRecord> records;
  private final Timekeeper time;
  private final Map<String, Switch> switches = new HashMap<>();

  /** One operation at a time, so that an older reply never undoes a newer one. */
  private final SerialQueue queue = new SerialQueue();

  private Map<String, Pause> known = Map.of();
  private @Nullable PeriodicJob polling;
  private boolean readable = true;
  private volatile boolean haveBeenRead;
  private Duration pollGap = POLL_GAP;
  private CompletableFuture<Boolean> firstReading = completedFuture(false);

  Pauses(RecordStore store, Timekeeper time) {
    this.store = store;
    records = new Records<>(store, KIND);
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

  /** For an application with no effects, approvals or tasks, whose calls are safe to repeat. */
  public synchronized void pollSlowly() {
    pollGap = SLOW_POLL_GAP;
  }

  /**
   * Reads the record and waits for that, so that a restart lets no paused call through.
   *
   * @param keepReading false to go on only until the store has answered once
   */
  public void start(boolean keepReading) {
    read().join();
    synchronized (this) {
      stop();
      polling = PeriodicJob.ofAsync(time, pollGap, () -> poll(keepReading));
      if (keepReading || !haveBeenRead) {
        polling.startAfter(pollGap);
      }
    }
  }

  public synchronized void stop() {
    if (polling != null) {
      polling.stop();
    }
  }

  private CompletableFuture<Boolean> poll(boolean keepReading) {
    if (keepReading || !haveBeenRead) {
      return read();
    }
    stop();
    return completedFuture(true);
  }

  private CompletableFuture<Boolean> read() {
    return fetch().exceptionally(this::noteReading);
  }

  private CompletableFuture<Boolean> fetch() {
    return queue.take(() -> records.get(ID).thenApply(this::followIfReadable));
  }

  /** A record that cannot be read is no outage, and must not stop all work. */
  private boolean followIfReadable(StoreReply<PausesRecord> reply) {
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

  private @Nullable Content<PausesRecord> change(
      StoreReply<PausesRecord> seen, String name, @Nullable String by) {
    Map<String, Pause> paused = new TreeMap<>(follow(seen));
    if (paused.containsKey(name) == (by != null)) {
      return null;
    }
    if (by == null) {
      paused.remove(name);
    } else {
      paused.put(name, new Pause(by, Instant.ofEpochMilli(seen.now())));
    }
    return Content.of(new PausesRecord(1, paused));
  }

  private synchronized Map<String, Pause> follow(Stored<PausesRecord> stored) {
    known = stored.exists() ? stored.requireValue().paused() : Map.of();
    switches.values().forEach(each -> each.pause = known.get(each.name));
    return known;
  }
}
