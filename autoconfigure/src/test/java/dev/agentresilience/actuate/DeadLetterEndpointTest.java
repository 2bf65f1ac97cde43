package dev.agentresilience.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTasks;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import tools.jackson.databind.JsonNode;

@DisabledOnOs(OS.WINDOWS)
class DeadLetterEndpointTest {
  private static final String REPLAY = "agentresilience/dead-letters/replay";
  private static final String CANCEL = "agentresilience/runs/cancel";
  private static final String DISCARD = "agentresilience/dead-letters/discard";

  @Test
  void aPersonReadsReplaysAndDiscardsDeadLetters() {
    try (WebApp app =
        new WebApp(
            WebApp.NO_REDIS,
            "management.endpoint.agentresilience.access=unrestricted",
            "agent.resilience.tasks.check.command=sh,-c,echo broken; exit 2",
            "agent.resilience.tasks.check.permanent-exit-codes=2")) {
      AgentTasks tasks = app.bean(AgentTasks.class);
      for (String id : List.of("a/1", "b", "c")) {
        tasks.submit("check", id, Map.of("repo", "shop"));
      }
      await().atMost(Duration.ofSeconds(60)).until(() -> tasks.deadLetters().size() == 3);

      JsonNode overview = app.get("agentresilience");
      assertThat(overview.at("/deadLetters/0/lastError").asString()).startsWith("Exit code 2");
      assertThat(overview.get("envelope").findValuesAsString("domain")).contains("task:check");
      JsonNode first = app.get("agentresilience/dead-letters?limit=1").at("/runs/0");
      assertThat(first.get("payload").asString()).isEqualTo("{\"repo\":\"shop\"}");
      assertThat(first.get("output").asString()).isEqualTo("broken\n");
      assertThat(first.at("/failures/0/startedAt").isString()).isTrue();
      String after =
          "afterId=" + first.get("id").asString() + "&afterSince=" + first.get("since").asString();
      assertThat(app.get("agentresilience/dead-letters?" + after).get("runs")).hasSize(2);
      assertThat(app.get("agentresilience/archive").get("runs")).isEmpty();

      assertThat(app.post(DISCARD, Map.of("id", "c", "by", "ada"))).isEqualTo(200);
      assertThat(app.get("agentresilience/runs?id=c").get("runs")).isEmpty();
      assertThat(app.post(REPLAY, Map.of("id", "a/1"))).isEqualTo(200);
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> app.get("agentresilience/runs?id=a/1").at("/runs/0/failures").size() == 2);
      assertThat(app.post(REPLAY, Map.of("task", "check"))).isEqualTo(200);
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> tasks.find("b").orElseThrow().failures().size() == 2);

      tasks.submit("check", "d", null, Instant.now().plusSeconds(600));
      assertThat(app.post(CANCEL, Map.of("id", "d", "by", "bob"))).isEqualTo(200);
      JsonNode cancelled = app.get("agentresilience/runs?id=d").at("/runs/0");
      assertThat(cancelled.get("state").asString()).isEqualTo("CANCELLED");
      assertThat(cancelled.get("cancelledBy").asString()).isEqualTo("bob");

      assertThat(app.post("agentresilience/runs/undo", Map.of("id", "d", "by", "eve")))
          .isEqualTo(200);
      await()
          .atMost(Duration.ofSeconds(60))
          .until(
              () ->
                  app.get("agentresilience/runs?id=d")
                      .at("/runs/0/state")
                      .asString()
                      .equals("UNDONE"));
      assertThat(app.get("agentresilience/runs?id=d").at("/runs/0/undoneBy").asString())
          .isEqualTo("eve");

      assertThat(app.post(CANCEL, Map.of("id", "d", "scope", "acme"))).isEqualTo(400);
      assertThat(app.post(REPLAY, Map.of("id", "c"))).isEqualTo(400);
      assertThat(app.post(REPLAY, Map.of())).isEqualTo(400);
      assertThat(app.post(DISCARD, Map.of("task", "check"))).isEqualTo(400);
      assertThat(app.status("agentresilience/runs")).isEqualTo(400);

      assertThat(app.get("agentresilience/actions").get("actions"))
          .as("what was carried out, and nothing that was refused")
          .extracting(
              done ->
                  done.get("action").asString()
                      + " "
                      + done.get("on").asString()
                      + " "
                      + done.get("by").asString())
          .containsExactlyInAnyOrder(
              "runs/cancel d bob",
              "runs/undo d eve",
              "dead-letters/discard c ada",
              "dead-letters/replay a/1 anonymous",
              "dead-letters/replay-all check anonymous");
      assertThat(app.get("agentresilience/actions?id=c").at("/actions/0/authenticated").asString())
          .isEqualTo("false");
    }
  }
}
