package dev.agentresilience.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.Outcomes;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisConnectionFactory;

class HealthTest {
  @Test
  void isDegradedWhileABreakerIsOpenOrAnOutcomeUnknownAndTheApplicationStaysUp() throws Exception {
    try (WebApp app =
        new WebApp(
            WebApp.NO_REDIS,
            "agent.resilience.domains.service.breaker.consecutive-failures=1",
            "agent.resilience.domains.service.breaker.open-for=1ms",
            "agent.resilience.domains.service.retry.max-attempts=1")) {
      app.awaitHealth("UP");

      assertThatThrownBy(() -> app.bean(Tools.class).blocking(Script.outage()))
          .isInstanceOf(IOException.class);
      assertDegraded(app);
      assertThat(app.health().at("/details/openBreakers/0").asString()).isEqualTo("service");
      await()
          .ignoreExceptions()
          .until(() -> app.bean(Tools.class).blocking(() -> "well").equals("well"));
      app.awaitHealth("UP");

      String id = app.loseReply("a");
      assertDegraded(app);
      assertThat(app.health().at("/details/unknownOutcomes").asInt()).isEqualTo(1);
      app.bean(Outcomes.class).markNotApplied(id, "ada");
      app.awaitHealth("UP");
    }
  }

  @Test
  void followsRedis() {
    try (RedisServer redis = RedisServer.start();
        WebApp app =
            new WebApp(
                redis.properties()[0],
                redis.properties()[1],
                "management.endpoint.agentresilience.access=unrestricted")) {
      app.awaitHealth("UP");

      redis.freeze();
      app.awaitHealth("DOWN");
      assertThat(app.status("health")).isEqualTo(503);
      assertThat(app.health().at("/details/storeProblem").asString()).isNotBlank();
      assertThat(app.get("agentresilience").has("domains")).isTrue();
      assertThat(app.status("agentresilience/outcomes")).isEqualTo(503);

      assertThat(app.post("agentresilience/outcomes/a/not-applied", Map.of("by", "ada")))
          .isEqualTo(503);

      redis.thaw();
      app.awaitHealth("UP");
    }
  }

  @Test
  void answersWhileTheStoreIsFrozenAndItsTimeoutIsFarOff() {
    try (RedisServer redis = RedisServer.start();
        WebApp app =
            new WebApp(
                redis.properties()[0],
                redis.properties()[1],
                "agent.resilience.store.timeout=1h")) {
      redis.freeze();
      try {
        assertThat(app.health().at("/details/store").asString()).isEqualTo("redis");
        assertThat(app.status("metrics/agent.outcomes.unknown")).isEqualTo(200);
        assertThat(app.get("agentresilience/live").has("domains")).isTrue();
      } finally {
        redis.thaw();
      }
    }
  }

  @Test
  void withoutEffectsALostRedisOnlyDegrades() {
    try (RedisServer redis = RedisServer.start();
        App app =
            App.of(Tools.class)
                .properties("spring.application.name=actuate")
                .domain("service", "rate-limit.requests=100/s")
                .bean(RedisConnectionFactory.class, redis.connectionFactory())
                .start()) {
      ResilienceHealthIndicator indicator = app.get(ResilienceHealthIndicator.class);
      await().until(() -> indicator.health().getStatus().getCode().equals("UP"));

      redis.stop();

      await()
          .atMost(Duration.ofSeconds(60))
          .untilAsserted(
              () -> {
                assertThat(app.get(Tools.class).blocking(() -> "works")).isEqualTo("works");
                assertThat(indicator.health().getStatus().getCode()).isEqualTo("DEGRADED");
              });
      assertThat(indicator.health().getDetails()).containsEntry("quotasShared", false);
    }
  }

  private static void assertDegraded(WebApp app) {
    assertThat(app.health().get("status").asString()).isEqualTo("DEGRADED");
    assertThat(app.get("health").get("status").asString()).isEqualTo("UP");
    assertThat(app.status("health")).isEqualTo(200);
  }
}
