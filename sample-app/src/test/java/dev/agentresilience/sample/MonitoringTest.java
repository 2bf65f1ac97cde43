package dev.agentresilience.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.OutcomeUnknownException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.ApplicationRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.web.client.RestClient;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Holds the dashboard and the alert rules against what the sample really exports. */
class MonitoringTest {
  private static final Path FILES = Path.of("../docs/monitoring");

  /** Causes what the sample's demonstration does not, since most series start with an event. */
  static class Troubles {
    private final RestClient client;

    Troubles(RestClient.Builder builder, @Value("${refusing.url}") String url) {
      client = builder.baseUrl(url).build();
    }

    @AgentTool(effect = Effect.NONE)
    public void failAndResend() {
      assertThatThrownBy(client.get().retrieve()::toBodilessEntity).hasMessageContaining("503");
      assertThatThrownBy(client.get().retrieve()::toBodilessEntity).hasMessageContaining("503");
      throw new IllegalStateException("a permanent failure");
    }

    @AgentTool(effect = Effect.ONCE, key = "#key")
    public void endUnknown(String key) {
      throw new IllegalStateException("no proof either way");
    }

    @AgentTask
    public void idle() {}

    @Bean
    static ApplicationRunner causeTroubles(Troubles troubles) {
      return arguments -> {
        assertThatThrownBy(troubles::failAndResend).hasMessage("a permanent failure");
        assertThatThrownBy(() -> troubles.endUnknown("key"))
            .isInstanceOf(OutcomeUnknownException.class);
        assertThatThrownBy(() -> troubles.endUnknown(" "))
            .isInstanceOf(CallRejectedException.class);
      };
    }
  }

  @Test
  void everyMetricAndLabelThatTheyNameIsInAScrape(@TempDir Path directory) throws IOException {
    List<String> queries = queries();
    HttpServer refusing =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    refusing.createContext(
        "/",
        exchange -> {
          exchange.getRequestBody().readAllBytes();
          exchange.sendResponseHeaders(exchange.getRequestMethod().equals("GET") ? 503 : 400, -1);
          exchange.close();
        });
    refusing.start();
    try (Sample sample =
        new Sample(
            Sample.storeIn(directory),
            "--spring.main.sources=" + Troubles.class.getName(),
            "--refusing.url=http://127.0.0.1:" + refusing.getAddress().getPort(),
            "--agent.resilience.alerts.slack.webhook-url=${refusing.url}/hook")) {
      await()
          .atMost(Duration.ofSeconds(30))
          .untilAsserted(
              () -> {
                Scrape scrape = new Scrape(sample.get("/actuator/prometheus").text());
                assertThat(queries.stream().flatMap(scrape::missingFor).distinct()).isEmpty();
              });
    } finally {
      refusing.stop(0);
    }
  }

  @Test
  void aMisspeltMetricLabelOrValueIsFound() {
    Scrape scrape = new Scrape("calls_total{outcome=\"failure\",tool=\"price\"} 1.0");

    assertThat(
            scrape.missingFor("sum by (job, tool) (rate(calls_total{tool=~\"$tool\"}[5m])) > 0.5"))
        .isEmpty();
    assertThat(
            Stream.of(
                "calls",
                "calls_total / cals_total",
                "calls_total{result!=\"success\"}",
                "calls_total{outcome=~\"failure|rejected\"}",
                "sum by (domain) (calls_total)"))
        .allSatisfy(query -> assertThat(scrape.missingFor(query)).hasSize(1));
  }

  @Test
  void theManualListsEveryAlert() throws IOException {
    assertThat(
            Pattern.compile("(?m)^\\| `(Agent\\w+)`")
                .matcher(Files.readString(FILES.resolve("README.md")))
                .results()
                .map(row -> row.group(1)))
        .containsExactlyElementsOf(rules().findValuesAsString("alert"));
  }

  private static JsonNode rules() throws IOException {
    Object rules = new Yaml().load(Files.readString(FILES.resolve("alerts.yml")));
    return JsonMapper.shared().valueToTree(rules);
  }

  private static List<String> queries() throws IOException {
    JsonNode dashboard = JsonMapper.shared().readTree(FILES.resolve("dashboard.json"));
    List<String> queries = new ArrayList<>(rules().findValuesAsString("expr"));
    assertThat(queries).isNotEmpty();
    assertThat(queries.addAll(dashboard.findValuesAsString("expr"))).isTrue();
    for (JsonNode variable : dashboard.at("/templating/list")) {
      if (variable.get("type").asString().equals("query")) {
        String query = variable.get("query").asString();
        queries.add(query.replaceFirst("label_values\\((.+), (\\w+)\\)", "count by ($2) ($1)"));
      }
    }
    return queries;
  }
}
