package dev.agentresilience.benchmark;

import dev.agentresilience.quota.ClockedRedis;
import dev.agentresilience.quota.Quota;
import dev.agentresilience.quota.Quotas;
import dev.agentresilience.quota.Settings;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.turn.Party;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import redis.clients.jedis.Jedis;

/** Redis's memory and script time at 1,000,000 requests a day and 10,000,000 tokens a minute. */
public final class QuotaScale {

  private static final int CALLS_A_DAY = 1_000_000;
  private static final int SAMPLE = 1_000;
  private static final long TOKENS_A_CALL = 14_000;
  private static final Duration GAP = Duration.ofMillis(87);

  private QuotaScale() {}

  /** Plays every call of a day on a real Redis with a simulated clock. It takes minutes. */
  public static void main(String[] args) {
    ManualTime time = new ManualTime();
    try (RedisServer server = RedisServer.start();
        Jedis jedis = new Jedis(RedisServer.HOST, server.port(), 30_000)) {
      ClockedRedis redis = new ClockedRedis(jedis, time);
      try (Quotas quotas = new Quotas(time, Math::random, new SimpleMeterRegistry(), redis)) {
        Quota quota =
            quotas.create(
                "model", Settings.tokens("10000000/m").andRequests(CALLS_A_DAY + "/d").build());
        String key = redis.keyPrefix() + ":quota:v1:{model}";
        System.out.printf(
            "%n| %-42s | %9s | %8s |%n|---|---|---|%n", "step", "script us", "key's KB");
        Runnable call = () -> quota.acquire(Party.DEFAULT, TOKENS_A_CALL, -1, 0).join();
        print("the first 1,000 calls, mean", meanMicros(jedis, call, time), jedis, key);
        for (int i = 2 * SAMPLE; i < CALLS_A_DAY; i++) {
          call.run();
          time.advance(GAP);
        }
        print("the last 1,000 of 1,000,000, mean", meanMicros(jedis, call, time), jedis, key);
        print(
            "a refusal that reads a whole log",
            scriptMicros(jedis, () -> quota.acquire(Party.DEFAULT, 10_000_000, -1, 0)),
            jedis,
            key);
        redis.clockError = Duration.ofDays(2);
        print(
            "both logs lapse at once",
            scriptMicros(jedis, () -> quota.acquire(Party.DEFAULT, 1, -1, 0).join()),
            jedis,
            key);
      }
    }
  }

  private static long meanMicros(Jedis jedis, Runnable call, ManualTime time) {
    long micros = 0;
    for (int i = 0; i < SAMPLE; i++) {
      micros += scriptMicros(jedis, call);
      time.advance(GAP);
    }
    return micros / SAMPLE;
  }

  private static long scriptMicros(Jedis jedis, Runnable oneScript) {
    jedis.configResetStat();
    oneScript.run();
    Matcher stats =
        Pattern.compile("cmdstat_evalsha:calls=1,usec=(\\d+)").matcher(jedis.info("commandstats"));
    if (!stats.find()) {
      throw new IllegalStateException("Redis did not run exactly one script");
    }
    return Long.parseLong(stats.group(1));
  }

  private static void print(String step, long micros, Jedis jedis, String key) {
    System.out.printf(
        Locale.ROOT, "| %-42s | %,9d | %8.1f |%n", step, micros, jedis.memoryUsage(key, 0) / 1e3);
  }
}
