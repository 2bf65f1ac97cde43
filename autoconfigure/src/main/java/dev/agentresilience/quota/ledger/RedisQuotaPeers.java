package dev.agentresilience.quota.ledger;

import dev.agentresilience.store.DomainNames;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.redis.RedisScripts;
import dev.agentresilience.store.redis.RedisScripts.Script;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ObjLongConsumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Learns of the other processes and their cooldowns by one poll, however many domains there are.
 */
public final class RedisQuotaPeers implements QuotaPeers {

  private static final Log log = LogFactory.getLog(RedisQuotaPeers.class);
  private static final Script PEERS = Script.load(RedisQuotaPeers.class, "fleet.lua");
  private static final Duration POLL_GAP = Duration.ofMillis(400);
  private static final Duration COUNTED_FOR = Duration.ofSeconds(10);

  /** After an outage the others need a moment to report back, and must not be thought gone. */
  private static final long RECOUNT_FOR = 3 * Micros.SECOND;

  private final RedisScripts scripts;
  private final Timekeeper time;
  private final ObjLongConsumer<String> onPause;
  private final String process = UUID.randomUUID().toString();
  private final List<String> keys;
  private final PeerPolls polls;
  private final AtomicBoolean warned = new AtomicBoolean();
  private volatile int processes = 1;
  private volatile long failedAt = Micros.LONG_AGO;

  private boolean closed;

  /** Tells {@code onPause} of each paused domain, with the microseconds left. */
  public RedisQuotaPeers(RedisScripts scripts, Timekeeper time, ObjLongConsumer<String> onPause) {
    this.scripts = scripts;
    this.time = time;
    this.onPause = onPause;
    String prefix = scripts.keyPrefix() + ":quota-fleet:v1:{fleet}:";
    this.keys = List.of(prefix + "processes", prefix + "pauses");
    polls = new PeerPolls(time, POLL_GAP, this::poll);
  }

  /** This process's name in Redis. */
  public String process() {
    return process;
  }

  public RedisScripts scripts() {
    return scripts;
  }

  public void start() {
    polls.job().start();
  }

  private CompletableFuture<Boolean> poll() {
    return scripts
        .run(PEERS, keys, List.of(process, Long.toString(COUNTED_FOR.toMillis())))
        .thenAccept(this::read)
        .handle(
            (read, failure) -> {
              if (failure != null) {
                failed(failure);
              }
              return failure == null;
            });
  }

  private void read(List<Object> reply) {
    int counted = ((Long) reply.get(0)).intValue();
    boolean countIsComplete = Micros.now(time) - failedAt >= RECOUNT_FOR;
    processes = Math.max(counted, countIsComplete ? 1 : processes);
    if (countIsComplete && warned.compareAndSet(true, false)) {
      log.info("Quotas are shared through Redis again");
    }
    for (int i = 1; i < reply.size(); i += 2) {
      onPause.accept((String) reply.get(i), (Long) reply.get(i + 1) * Micros.MILLISECOND);
    }
  }

  @Override
  public boolean noteCall() {
    return polls.noteCall();
  }

  @Override
  public CompletableFuture<?> catchUp() {
    return polls.catchUp();
  }

  @Override
  public int processes() {
    return processes;
  }

  @Override
  public void announcePause(String domain, long micros) {
    long millis = (micros + Micros.MILLISECOND - 1) / Micros.MILLISECOND;
    // If this fails the others learn from a throttle of their own, and the poll reports the outage.
    scripts.run(
        PEERS,
        keys,
        List.of(
            process,
            Long.toString(COUNTED_FOR.toMillis()),
            DomainNames.canonical(domain),
            Long.toString(millis)));
  }

  boolean isReachable() {
    return scripts.isReachable();
  }

  void failed(Throwable failure) {
    failedAt = Micros.now(time);
    if (!scripts.hasApplicationStopped() && warned.compareAndSet(false, true)) {
      Throwable cause = StoreFailures.unwrap(failure);
      log.warn(
          "Quotas are not shared: this process takes 1/"
              + processes
              + " of each rate until Redis is back. "
              + cause);
    }
  }

  /** Also true of a Redis that answers but refuses, as a full one does. */
  public boolean sharingLost() {
    return !scripts.isReachable() || Micros.now(time) - failedAt < Micros.SECOND;
  }

  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    polls.job().stop();
    if (polls.job().wasStarted()) {
      scripts.run(PEERS, keys, List.of(process, "0"));
    }
  }
}
