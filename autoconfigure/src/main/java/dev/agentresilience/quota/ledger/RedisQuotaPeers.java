package dev.agentresilience.quota.ledger;

import dev.agentresilience.store.DomainNames;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.redis.RedisScripts;
import dev.agentresilience.store.redis.RedisScripts.Script;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ObjLongConsumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Learns of the other processes and their cooldowns by one poll, however many domains there are.
 */
public final class RedisQuotaPeers extends PolledPeers {

  private static final Log log = LogFactory.getLog(RedisQuotaPeers.class);
  private static final Script PEERS = Script.load(RedisQuotaPeers.class, "fleet.lua");
  private static final Duration POLL_GAP = Duration.ofMillis(400);

  private final RedisScripts scripts;
  private final ObjLongConsumer<String> onPause;
  private final List<String> keys;
  private final AtomicBoolean warned = new AtomicBoolean();

  private boolean closed;

  /** Tells {@code onPause} of each paused domain, with the microseconds left. */
  public RedisQuotaPeers(RedisScripts scripts, Timekeeper time, ObjLongConsumer<String> onPause) {
    super(time, POLL_GAP);
    this.scripts = scripts;
    this.onPause = onPause;
    String prefix = scripts.keyPrefix() + ":quota-fleet:v1:{fleet}:";
    this.keys = List.of(prefix + "processes", prefix + "pauses");
  }

  public RedisScripts scripts() {
    return scripts;
  }

  public void start() {
    polls.start();
  }

  @Override
  CompletableFuture<Integer> poll() {
    return scripts
        .run(PEERS, keys, List.of(process(), Long.toString(COUNTED_FOR.toMillis())))
        .thenApply(this::read);
  }

  private int read(List<Object> reply) {
    if (!hasFailedWithin(RECOUNT_FOR) && warned.compareAndSet(true, false)) {
      log.info("Quotas are shared through Redis again");
    }
    for (int i = 1; i < reply.size(); i += 2) {
      onPause.accept((String) reply.get(i), (Long) reply.get(i + 1) * Micros.MILLISECOND);
    }
    return ((Long) reply.get(0)).intValue();
  }

  @Override
  public void announcePause(String domain, long micros) {
    long millis = (micros + Micros.MILLISECOND - 1) / Micros.MILLISECOND;
    // If this fails the others learn from a throttle of their own, and the poll reports the outage.
    scripts.run(
        PEERS,
        keys,
        List.of(
            process(),
            Long.toString(COUNTED_FOR.toMillis()),
            DomainNames.canonical(domain),
            Long.toString(millis)));
  }

  boolean isReachable() {
    return scripts.isReachable();
  }

  @Override
  void failed(Throwable failure) {
    super.failed(failure);
    if (!scripts.hasApplicationStopped() && warned.compareAndSet(false, true)) {
      Throwable cause = StoreFailures.unwrap(failure);
      log.warn(
          "Quotas are not shared: this process takes 1/"
              + processes()
              + " of each rate until Redis is back. "
              + cause);
    }
  }

  /** Also true of a Redis that answers but refuses, as a full one does. */
  public boolean sharingLost() {
    return !scripts.isReachable() || hasFailedWithin(Micros.SECOND);
  }

  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    polls.stop();
    if (polls.wasStarted()) {
      scripts.run(PEERS, keys, List.of(process(), "0"));
    }
  }
}
