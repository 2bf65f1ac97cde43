package dev.agentresilience.quota;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.redis.RedisScripts;
import dev.agentresilience.testing.ManualTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import redis.clients.jedis.Jedis;

/** Runs the real scripts on a real Redis, with the test's clock in place of {@code TIME}. */
public final class ClockedRedis implements RedisScripts {

  private final Jedis jedis;
  private final ManualTime time;
  private final String prefix;
  private final Map<String, String> loaded = new HashMap<>();

  final List<RuntimeException> errors = new ArrayList<>();
  boolean down;
  boolean deliversTwice;
  Duration roundTrip = Duration.ZERO;
  public Duration clockError = Duration.ZERO;
  int scriptsRun;
  Runnable deliverLastAgain;

  public ClockedRedis(Jedis jedis, ManualTime time) {
    this(jedis, time, UUID.randomUUID().toString());
  }

  private ClockedRedis(Jedis jedis, ManualTime time, String prefix) {
    this.jedis = jedis;
    this.time = time;
    this.prefix = prefix;
  }

  /** A way to the same keys that can go down by itself. */
  ClockedRedis anotherLink() {
    return new ClockedRedis(jedis, time, prefix);
  }

  @Override
  public CompletableFuture<List<Object>> run(Script script, List<String> keys, List<String> args) {
    if (down) {
      return failedFuture(new StoreUnavailableException("Redis is down", null, false));
    }
    scriptsRun++;
    deliverLastAgain = () -> deliver(script, keys, args);
    if (deliversTwice) {
      deliver(script, keys, args);
    }
    List<Object> reply = deliver(script, keys, args);
    return roundTrip.isZero()
        ? completedFuture(reply)
        : time.sleep(roundTrip.toNanos()).thenApply(woken -> reply);
  }

  private List<Object> deliver(Script script, List<String> keys, List<String> args) {
    String sha =
        loaded.computeIfAbsent(script.sha(), original -> jedis.scriptLoad(clocked(script)));
    Instant now = time.now().plus(clockError);
    List<String> withClock = new ArrayList<>(args);
    withClock.add("[" + now.getEpochSecond() + "," + now.getNano() / 1_000 + "]");
    try {
      return new ArrayList<>((List<?>) jedis.evalsha(sha, keys, withClock));
    } catch (RuntimeException error) {
      errors.add(error);
      throw error;
    }
  }

  private static String clocked(Script script) {
    assertThat(script.text()).containsOnlyOnce("redis.call('TIME')");
    return "local CLOCK = cjson.decode(table.remove(ARGV))\n"
        + script.text().replace("redis.call('TIME')", "CLOCK");
  }

  @Override
  public String keyPrefix() {
    return prefix;
  }

  @Override
  public boolean isReachable() {
    return !down;
  }
}
