package dev.agentresilience.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.agent.Conversation;
import dev.agentresilience.agent.ModelToolCall;
import dev.agentresilience.agent.ToolReply;
import dev.agentresilience.alert.Inbox;
import dev.agentresilience.testing.Rejected;
import dev.agentresilience.tool.listed.ModelTools;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.ai.support.ToolCallbacks;
import org.springframework.ai.tool.ToolCallback;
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

  /** What a model is told that asks for this refund. */
  private static String modelRefunds(long cents) {
    ToolCallback tool = ToolCallbacks.from(app.bean(WebApp.Payments.class))[0];
    ToolReply<String> reply =
        Conversation.begin(app.bean(ModelTools.class), null)
            .callTool(
                new ModelToolCall<String>(
                    "refund", tool.getToolDefinition().inputSchema(), "{\"cents\":" + cents + "}") {
                  @Override
                  protected String invoke() {
                    return tool.call(inputToUse());
                  }

                  @Override
                  protected String textOf(String result) {
                    return result;
                  }

                  @Override
                  protected String resultOf(String text) {
                    return text;
                  }
                })
            .join();
    return reply.result() != null ? reply.result() : reply.message();
  }

  private static String pendingId() {
    return app.get("agentresilience/approvals").at("/approvals/0/id").asString();
  }

  private static int decide(String id, String decision, String name, String value) {
    return app.post(
        "agentresilience/approvals/" + id + "/" + decision, Map.of("by", "ada", name, value));
  }

  @Test
  void anApprovalTakesEditsAndADenialANote() {
    modelRefunds(700);
    String edited = pendingId();
    assertThat(decide(edited, "approve", "edits", "[300]")).isEqualTo(400);
    assertThat(decide(edited, "approve", "edits", "{\"cents\": \"all\"}")).isEqualTo(400);
    assertThat(decide(edited, "approve", "note", "Fine")).isEqualTo(400);
    assertThat(decide(edited, "approve", "edits", "{\"cents\": 300}")).isEqualTo(204);
    assertThat(modelRefunds(700)).contains("{\"cents\":300}", "refunded");

    modelRefunds(800);
    String denied = pendingId();
    assertThat(decide(denied, "deny", "note", "x".repeat(2_001))).isEqualTo(400);
    assertThat(decide(denied, "deny", "note", "Too much")).isEqualTo(204);
    assertThat(modelRefunds(800)).endsWith("Their note: Too much");

    JsonNode shown = app.get("agentresilience/approvals?id=" + edited).at("/approvals/0");
    assertThat(shown.at("/edits/cents").asInt()).isEqualTo(300);
    assertThat(shown.toString()).doesNotContain("schema", "input");
  }

  @Test
  void noEndpointShowsTheChannelsSecrets() {
    assertThat(app.get("env").toString()).contains("alerts.slack.webhook-url", "unrestricted");
    for (String path : List.of("env", "env/hook", "health", "agentresilience")) {
      assertThat(app.get(path).toString()).doesNotContain("s3cr3tpath", ROUTING_KEY);
    }
  }
}
