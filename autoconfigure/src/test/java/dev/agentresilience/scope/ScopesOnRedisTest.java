package dev.agentresilience.scope;

import static dev.agentresilience.RejectionReason.BREAKER_OPEN;
import static dev.agentresilience.RejectionReason.COOLDOWN;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentScope;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Two applications on one Redis. */
class ScopesOnRedisTest {
  private final Callers callers = new Callers();
  @RegisterExtension final Apps apps = new Apps();

  private App start(RedisServer redis, String... keys) {
    return apps.of(Tools.class)
        .bean(RedisConnectionFactory.class, redis.connectionFactory())
        .settings("store.type=redis", "store.key-prefix=shop", "store.timeout=10s")
        .settings("plans.gold.domains.service.rate-limit.requests=5/h")
        .bean(AgentScope.class, callers)
        .domain("service", keys)
        .startConnected();
  }

  private int admitted(App app, String tenant, int calls) throws Exception {
    return ScopesFixture.admitted(callers.as(tenant, app.get(Tools.class)), calls);
  }

  @Test
  void sharesCooldownsAndBreakersHoldAcrossProcesses() throws Exception {
    String[] keys = {
      "per-scope.rate-limit.requests=3/h",
      "rate-limit.requests=100/m",
      "rate-limit.max-wait=0",
      "credentials=per-scope",
      "retry.max-attempts=1",
      "breaker.shared=true",
      "breaker.consecutive-failures=2",
      "breaker.open-for=1h"
    };
    try (RedisServer redis = RedisServer.start();
        App one = start(redis, keys);
        App two = start(redis, keys)) {
      assertThat(admitted(one, "a", 2) + admitted(two, "a", 9)).isEqualTo(3);
      // Only a domain's name is compared by its letters.
      assertThat(admitted(two, "A", 9) + admitted(two, "{a}", 9)).isEqualTo(6);

      one.get(Engine.class).forget();
      assertThat(admitted(one, "a", 9)).isZero();
      callers.plans.put("a", "gold");
      assertThat(admitted(two, "a", 1) + admitted(one, "a", 9)).isEqualTo(2);

      Tools tools = one.get(Tools.class);
      Script throttle = Script.of(Script.http(429, "Retry-After", "60"));
      assertThatThrownBy(() -> callers.as("paused", tools).blocking(throttle));
      assertRejected(COOLDOWN, () -> callers.as("paused", tools).blocking(() -> "ok"));
      assertRejected(COOLDOWN, () -> callers.as("paused", two.get(Tools.class)).blocking(() -> 1));

      admitted(two, "open", 1);
      assertThatThrownBy(() -> callers.as("open", tools).blocking(Script.outage()));
      assertThatThrownBy(() -> callers.as("open", tools).blocking(Script.outage()));
      await()
          .untilAsserted(
              () ->
                  assertRejected(
                      BREAKER_OPEN,
                      () -> callers.as("open", two.get(Tools.class)).blocking(() -> 1)));
      assertThat(admitted(two, "well", 9)).isEqualTo(3);

      List<String> stored = redis.command("KEYS", "shop:quota:*").lines().toList();
      assertThat(stored)
          .isNotEmpty()
          .noneMatch(key -> key.contains("paused"))
          .allMatch(key -> Long.parseLong(redis.command("TTL", key).strip()) > 0);
    }
  }
}
