package dev.agentresilience.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.benchmark.Throughput.Contender;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/** Fresh effects a second on Redis, beside the least that a claim and a stored result can cost. */
public final class EffectThroughput {
  private static final int THREADS = 16;
  private static final String CLAIM =
      "return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', 30000) and 1 or 0";
  private static final String COMPLETE =
      "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('SET', KEYS[1], ARGV[2], 'EX', 604800) and 1 or 0";

  private EffectThroughput() {}

  /** An effect that takes no time. */
  public static class Payments {
    @AgentTool(effect = Effect.ONCE, key = "#order")
    public String charge(String order, long cents) {
      return order;
    }
  }

  public static void main(String[] arguments) throws Exception {
    LoggingSystem.get(EffectThroughput.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
    try (RedisServer redis = RedisServer.start();
        App app =
            App.of(DataRedisAutoConfiguration.class, Payments.class)
                .properties(redis.properties())
                .settings("store.key-prefix=bench")
                .start();
        RedisClient lettuce =
            RedisClient.create("redis://" + RedisServer.HOST + ":" + redis.port())) {
      Payments payments = app.get(Payments.class);
      RedisCommands<String, String> bare = lettuce.connect().sync();
      String claim = bare.scriptLoad(CLAIM);
      String complete = bare.scriptLoad(COMPLETE);
      AtomicLong orders = new AtomicLong();
      Throughput.compare(
          "Effects a second, " + THREADS + " threads",
          List.of(
              new Contender(
                  "Agent Resilience",
                  THREADS,
                  thread -> payments.charge("o-" + orders.incrementAndGet(), 1) != null),
              new Contender(
                  "two bare scripts",
                  THREADS,
                  thread -> {
                    String[] key = {"o-" + orders.incrementAndGet()};
                    return bare.<Boolean>evalsha(claim, ScriptOutputType.BOOLEAN, key, "owner")
                        && bare.<Boolean>evalsha(
                            complete, ScriptOutputType.BOOLEAN, key, "owner", key[0]);
                  })));
      assertThat(app.calls("replayed")).isZero();
    }
  }
}
