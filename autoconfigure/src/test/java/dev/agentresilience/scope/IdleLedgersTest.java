package dev.agentresilience.scope;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.quota.ClockedRedis;
import dev.agentresilience.quota.QuotaSettings;
import dev.agentresilience.quota.Quotas;
import dev.agentresilience.settings.TestSettings;
import dev.agentresilience.store.redis.RedisScripts;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.turn.Party;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

class IdleLedgersTest {
  private final ManualTime time = new ManualTime();

  private record Evicting(RedisScripts redis) implements RedisScripts {
    @Override
    public CompletableFuture<List<Object>> run(
        Script script, List<String> keys, List<String> args) {
      return redis.run(script, keys, args);
    }

    @Override
    public String keyPrefix() {
      return "shop";
    }

    @Override
    public boolean isReachable() {
      return true;
    }

    @Override
    public boolean mayEvictExpiringKeys() {
      return true;
    }
  }

  @Test
  void whereKeysCannotExpireAnyProcessDeletesThemOnceTheirUseHasLapsed() {
    QuotaSettings settings = TestSettings.domain("rate-limit.requests=1/2m").quota();
    try (RedisServer server = RedisServer.start();
        Jedis jedis = new Jedis(RedisServer.HOST, server.port())) {
      RedisScripts redis = new Evicting(new ClockedRedis(jedis, time));
      try (Quotas gone = new Quotas(time, () -> 0, new SimpleMeterRegistry(), redis)) {
        for (int tenant = 0; tenant < 120; tenant++) {
          assertThat(
                  gone.createShare("crm", "t" + tenant, settings).acquire(Party.DEFAULT, 0, 0, 0))
              .isCompleted();
        }
      }
      try (Quotas next = new Quotas(time, () -> 0, new SimpleMeterRegistry(), redis)) {
        time.advance(Duration.ofSeconds(60));
        next.createShare("crm", "other", settings);
        time.advance(Duration.ofSeconds(59));
        assertThat(jedis.keys("shop:quota:*")).hasSize(120).allMatch(key -> jedis.ttl(key) == -1);

        time.advance(Duration.ofSeconds(80));
        assertThat(jedis.keys("shop:quota:*")).isEmpty();
        assertThat(jedis.keys("*:scoped")).isEmpty();
      }
    }
  }
}
