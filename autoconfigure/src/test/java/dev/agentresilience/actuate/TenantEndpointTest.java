package dev.agentresilience.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.ApprovalRequiredException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import tools.jackson.databind.JsonNode;

class TenantEndpointTest {
  private static final String DISCARD = "agentresilience/dead-letters/discard";
  private static final String REPLAY = "agentresilience/dead-letters/replay";
  private static final ThreadLocal<String> tenant = ThreadLocal.withInitial(() -> "operators");

  static class Tenants {
    @Bean
    AgentScope scope() {
      return tenant::get;
    }
  }

  @Test
  void anOperatorWhoseThreadHasATenantSeesAllAndNamesOneWhereAnIdIsShared() {
    try (WebApp app =
        new WebApp(
            WebApp.NO_REDIS,
            "spring.main.sources=" + Tenants.class.getName(),
            "management.endpoint.agentresilience.access=unrestricted",
            "agent.resilience.tasks.check.command=false",
            "agent.resilience.tasks.check.retry.max-attempts=1")) {
      for (String scope : List.of("a", "b", "", "c")) {
        tenant.set(scope);
        app.bean(AgentTasks.class).submit("check", "x", null);
      }
      String outcome = app.loseReply("k");
      assertThatThrownBy(() -> app.bean(WebApp.Payments.class).refund(500))
          .isInstanceOf(ApprovalRequiredException.class);
      await().atMost(Duration.ofSeconds(60)).until(() -> deadLetters(app, "").size() == 4);

      JsonNode overview = app.get("agentresilience");
      assertThat(overview.at("/unknownOutcomes/0/id").asString()).isEqualTo(outcome);
      String request = overview.at("/pendingApprovals/0/id").asString();
      Map<String, String> ada = Map.of("by", "ada");
      assertThat(app.post("agentresilience/approvals/" + request + "/deny", ada)).isEqualTo(204);
      assertThat(app.post("agentresilience/outcomes/" + outcome + "/not-applied", ada))
          .isEqualTo(204);

      assertThat(app.get("agentresilience/runs?id=x").get("runs")).hasSize(4);
      assertThat(app.get("agentresilience/runs?id=x&scope=b").findValuesAsString("scope"))
          .containsExactly("b");
      assertThat(app.post(DISCARD, Map.of("id", "x"))).isEqualTo(400);
      assertThat(app.post(REPLAY, Map.of("id", "x"))).isEqualTo(400);
      for (String scope : List.of("a", "", "c")) {
        assertThat(app.post(DISCARD, Map.of("id", "x", "scope", scope))).isEqualTo(200);
        assertThat(app.post(DISCARD, Map.of("id", "x", "scope", scope))).isEqualTo(400);
      }
      assertThat(app.post(REPLAY, Map.of("task", "check", "scope", "a"))).isEqualTo(200);
      assertThat(deadLetters(app, "?scope=b").at("/0/failures")).hasSize(1);

      assertThat(app.post(DISCARD, Map.of("id", "x", "by", "bob"))).isEqualTo(200);
      assertThat(deadLetters(app, "")).isEmpty();
      assertThat(app.get("agentresilience/actions?id=x&scope=b").findValuesAsString("by"))
          .containsExactly("bob");
    } finally {
      tenant.remove();
    }
  }

  private static JsonNode deadLetters(WebApp app, String query) {
    return app.get("agentresilience/dead-letters" + query).get("runs");
  }
}
