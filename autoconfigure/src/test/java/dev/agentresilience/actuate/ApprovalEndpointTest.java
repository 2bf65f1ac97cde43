package dev.agentresilience.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.alert.Inbox;
import dev.agentresilience.testing.Rejected;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ApprovalEndpointTest {
  private static final String ROUTING_KEY = "0123456789abcdef0123456789abcdef";

  private static Inbox channels;
  private static WebApp app;

  @BeforeAll
  static void start() {
    channels = new Inbox(202);
    app =
        new WebApp(
            WebApp.NO_REDIS,
            "management.endpoint.agentresilience.access=unrestricted",
            "management.endpoint.env.show-values=always",
            "management.endpoints.web.exposure.include=env",
            "hook=" + channels.url(),
            "agent.resilience.alerts.slack.webhook-url=${hook}",
            "agent.resilience.alerts.pagerduty.routing-key=" + ROUTING_KEY,
            "agent.resilience.alerts.pagerduty.url=" + channels.url());
  }

  @AfterAll
  static void stop() {
    app.close();
    channels.close();
  }

  private static String refund(long cents) {
    return app.bean(WebApp.Payments.class).refund(cents);
  }

  private static String ask(long cents) {
    return catchThrowableOfType(ApprovalRequiredException.class, () -> refund(cents)).approvalId();
  }

  @Test
  void requestsAreListedInPagesAndDecided() {
    List<String> ids = List.of(ask(500), ask(600));
    assertThat(app.get("agentresilience").get("pendingApprovals")).hasSize(2);
    JsonNode first = app.get("agentresilience/approvals?limit=1").get("approvals").get(0);
    JsonNode rest =
        app.get(
                "agentresilience/approvals?afterId=%s&afterSince=%s"
                    .formatted(first.get("id").asString(), first.get("expiresAt").asString()))
            .get("approvals");
    assertThat(rest).hasSize(1);
    assertThat(Stream.of(first, rest.get(0)).map(request -> request.at("/arguments/cents").asInt()))
        .containsExactlyInAnyOrder(500, 600);

    String approve = "agentresilience/approvals/" + ids.get(0) + "/approve";
    assertThat(app.post(approve, Map.of())).isEqualTo(400);
    assertThat(app.post(approve, Map.of("by", "ada"))).isEqualTo(204);
    assertThat(app.post(approve, Map.of("by", "bob"))).isEqualTo(400);
    assertThat(app.post("agentresilience/approvals/" + ids.get(1) + "/deny", Map.of("by", "bob")))
        .isEqualTo(204);
    assertThat(app.post("agentresilience/approvals/none/deny", Map.of("by", "bob"))).isEqualTo(400);

    assertThat(refund(500)).isEqualTo("refunded");
    Rejected.assertRejected(RejectionReason.DENIED, () -> refund(600));
    assertThat(
            app.get("agentresilience/approvals?id=" + ids.get(0))
                .at("/approvals/0/decidedBy")
                .asString())
        .isEqualTo("ada");
  }

  @Test
  void noEndpointShowsTheChannelsSecrets() {
    assertThat(app.get("env").toString()).contains("alerts.slack.webhook-url", "unrestricted");
    for (String path : List.of("env", "env/hook", "health", "agentresilience")) {
      assertThat(app.get(path).toString()).doesNotContain("s3cr3tpath", ROUTING_KEY);
    }
  }
}
