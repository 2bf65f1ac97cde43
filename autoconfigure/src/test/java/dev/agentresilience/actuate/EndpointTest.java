package dev.agentresilience.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.Outcomes;
import dev.agentresilience.actuate.WebApp.Payments;
import dev.agentresilience.actuate.WebApp.Receipt;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class EndpointTest {
  private static WebApp app;

  @BeforeAll
  static void start() {
    app =
        new WebApp(
            WebApp.NO_REDIS,
            "management.endpoint.agentresilience.access=unrestricted",
            "agent.resilience.defaults.breaker.enabled=false");
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @AfterEach
  void settle() {
    Outcomes outcomes = app.bean(Outcomes.class);
    outcomes.unknown().forEach(outcome -> outcomes.markNotApplied(outcome.id(), "test"));
  }

  @Test
  void isReadOnlyByDefault() {
    try (WebApp plain = new WebApp(WebApp.NO_REDIS)) {
      String id = plain.loseReply("a");

      assertThat(plain.post("agentresilience/outcomes/" + id + "/not-applied", Map.of("by", "ada")))
          .isIn(404, 405);

      JsonNode overview = plain.get("agentresilience");
      assertThat(overview.at("/unknownOutcomes/0/id").asString()).isEqualTo(id);
      assertThat(overview.at("/domains/service/breaker").asString()).isEqualTo("CLOSED");
      assertThat(overview.at("/envelope/0/worstCase").asInt()).isEqualTo(4);
    }
  }

  @Test
  void appliedIsReplayedAndNotAppliedRuns() throws Exception {
    String applied = "agentresilience/outcomes/" + app.loseReply("yes") + "/applied";
    String notApplied = "agentresilience/outcomes/" + app.loseReply("no") + "/not-applied";
    Script body = Script.of(new Receipt("new"));

    assertThat(app.post(applied, Map.of("by", "ada", "result", "{\"number\":\"R-1\"}")))
        .isEqualTo(204);
    assertThat(app.post(notApplied, Map.of("by", "ada"))).isEqualTo(204);

    assertThat(app.bean(Payments.class).charge("yes", body)).isEqualTo(new Receipt("R-1"));
    assertThat(app.bean(Payments.class).charge("no", body)).isEqualTo(new Receipt("new"));
    assertThat(body.runs()).isEqualTo(1);
    assertThat(app.post(applied.replace("/applied", "/not-applied"), Map.of("by", "ada")))
        .isEqualTo(400);
  }

  @Test
  void aBadDecisionChangesNothing() {
    String outcome = "agentresilience/outcomes/" + app.loseReply("bad");

    assertThat(app.post(outcome + "/not-applied", Map.of())).isEqualTo(400);
    assertThat(app.post(outcome + "/maybe", Map.of("by", "ada"))).isEqualTo(400);
    assertThat(app.post(outcome + "/applied", Map.of("by", "ada", "result", "{"))).isEqualTo(400);
    assertThat(app.post(outcome + "/applied", Map.of("by", "ada", "result", "[1]"))).isEqualTo(400);
    assertThat(app.post(outcome + "x/applied", Map.of("by", "ada"))).isEqualTo(400);

    assertThat(app.bean(Outcomes.class).unknown()).hasSize(1);
  }

  @Test
  void pagesThroughTheOutcomes() {
    List<String> ids = IntStream.range(0, 5).mapToObj(i -> app.loseReply("page-" + i)).toList();
    List<String> seen = new ArrayList<>();
    String after = "";
    for (int size : new int[] {2, 2, 1, 0}) {
      JsonNode page = app.get("agentresilience/outcomes?limit=2" + after).get("unknownOutcomes");
      assertThat(page.size()).isEqualTo(size);
      for (JsonNode outcome : page) {
        seen.add(outcome.get("id").asString());
        after =
            "&afterId="
                + outcome.get("id").asString()
                + "&afterSince="
                + outcome.get("since").asString();
      }
    }
    assertThat(seen).containsExactlyInAnyOrderElementsOf(ids);
    assertThat(app.get("agentresilience/outcomes?scope=other").get("unknownOutcomes").size())
        .isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "outcomes?limit=0, 400",
    "outcomes?limit=1001, 400",
    "outcomes?limit=x, 400",
    "outcomes?afterId=a, 400",
    "outcomes?afterId=a&afterSince=x, 400",
    "outcomes?afterId=a&afterSince=%2B1000000000-01-01T00:00:00Z, 400",
    "actions?limit=0, 400",
    "actions?scope=acme, 400",
    "actions?afterId=a%20b&afterSince=2026-01-01T00:00:00Z, 400",
    "other, 404"
  })
  void aBadQueryIsRefused(String query, int status) {
    assertThat(app.status("agentresilience/" + query)).isEqualTo(status);
  }

  @Test
  void metricsCountCallsAndAttemptsAndHoldNoKey() throws Exception {
    app.bean(Tools.class).blocking(Script.of(new IOException("down"), Script.http(503), "well"));
    String id = app.loseReply("secret-key");

    assertThat(metric("agent.tool.calls?tag=tool:blocking&tag=domain:service&tag=outcome:success"))
        .isEqualTo(1);
    assertThat(
            metric("agent.tool.attempts?tag=tool:blocking&tag=domain:service&tag=result:transient"))
        .isEqualTo(2);
    assertThat(metric("agent.tool.calls?tag=tool:charge&tag=outcome:unknown")).isPositive();
    assertThat(
            metric(
                "resilience4j.retry.calls?tag=name:agent.service&tag=kind:successful_with_retry"))
        .isEqualTo(1);
    assertThat(metric("resilience4j.bulkhead.available.concurrent.calls?tag=name:agent.service"))
        .isEqualTo(100);
    assertThat(metric("resilience4j.circuitbreaker.state?tag=name:agent.service")).isEqualTo(1);
    assertThat(
            app.bean(MeterRegistry.class).getMeters().stream()
                .map(meter -> meter.getId().toString()))
        .noneMatch(meter -> meter.contains("secret-key") || meter.contains(id));
    assertThat(app.status("metrics/agent.tool.call"))
        .as("an observation without tracing")
        .isEqualTo(404);
  }

  private static double metric(String query) {
    return app.get("metrics/" + query).requiredAt("/measurements/0/value").asDouble();
  }
}
