package dev.agentresilience.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.http.MediaType;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.JsonNode;

/** Follows the tutorial with the files, requests and output that its page gives. */
class TutorialTest {
  private static final Page TUTORIAL = Page.named("docs/tutorial.md");
  private static final Duration PATIENCE = Duration.ofSeconds(90);
  private static final String ENDPOINT = "/actuator/agentresilience";

  @TempDir Path folder;

  @Test
  void theAgentIsKilledResumesWaitsForApprovalAndPassesItsSweep() throws Exception {
    List<String> printed = TUTORIAL.blocks("text");
    try (TutorialProject project = new TutorialProject(TUTORIAL, folder)) {
      // The sweep shares nothing with the application, so it runs meanwhile.
      Path sweepLog = folder.resolve("sweep.log");
      Process sweep = project.startTests(sweepLog);

      Path firstLog = folder.resolve("first.log");
      Process first = project.start(firstLog, "example.SupportAgent", arguments(0));
      MatchResult curl = find(TUTORIAL.text(), "curl localhost:8080(\\S+) -d '(.*)'");
      clientOf(firstLog)
          .post()
          .uri(curl.group(1))
          .contentType(MediaType.APPLICATION_FORM_URLENCODED)
          .body(curl.group(2))
          .retrieve()
          .toBodilessEntity();
      awaitIn(firstLog, "kill -9 " + first.pid());
      first.destroyForcibly().waitFor();
      assertThat(agentLines(firstLog)).isEqualTo(printed.get(0).lines().toList());

      Path secondLog = folder.resolve("second.log");
      project.start(secondLog, "example.SupportAgent", arguments(1));
      RestClient http = clientOf(secondLog);
      JsonNode request =
          await()
              .atMost(PATIENCE)
              .until(
                  () -> get(http, ENDPOINT).path("pendingApprovals").path(0), JsonNode::isObject);
      assertThat(agentLines(secondLog)).isEqualTo(printed.get(1).lines().toList());

      String console = find(TUTORIAL.text(), "<http://localhost:8080(\\S+)>").group(1);
      assertThat(http.get().uri(console).retrieve().body(String.class)).contains("Approve");
      http.post()
          .uri(ENDPOINT + "/approvals/{id}/approve", request.path("id").asString())
          .contentType(MediaType.APPLICATION_JSON)
          .body(Map.of("by", "ada"))
          .retrieve()
          .toBodilessEntity();
      awaitIn(secondLog, "Agent: .*\\R");
      assertThat(agentLines(secondLog))
          .isEqualTo((printed.get(1) + printed.get(2)).lines().toList());

      await().atMost(PATIENCE).until(() -> !sweep.isAlive());
      assertThat(read(sweepLog)).contains("have passed. No tool would need a person.");
      assertThat(sweep.exitValue()).as(read(sweepLog)).isZero();
    }
  }

  @Test
  void thePomNamesWhatThisBuildTests() throws IOException {
    String pom = TUTORIAL.blocks("xml").get(0);
    String parent = Files.readString(Page.ROOT.resolve("pom.xml"));
    String versionAfter = "%s</artifactId>\\s*<version>(.*)</version>";

    assertThat(find(pom, versionAfter.formatted("starter-parent")).group(1))
        .isEqualTo(find(parent, versionAfter.formatted("spring-boot-dependencies")).group(1));
    assertThat(find(pom, versionAfter.formatted("spring-boot-starter")).group(1))
        .isEqualTo(find(parent, versionAfter.formatted("agent-resilience-parent")).group(1));
    assertThat(find(pom, versionAfter.formatted("anthropic")).group(1))
        .isEqualTo(find(parent, "<spring-ai.version>(.*)</").group(1));
  }

  /** Those of the page's nth start of the jar, on a free port. */
  private static String[] arguments(int n) {
    List<String> starts =
        Pattern.compile("java -jar \\S+(.*)")
            .matcher(TUTORIAL.text())
            .results()
            .map(start -> start.group(1))
            .toList();
    return ("--server.port=0" + starts.get(n)).split(" ", -1);
  }

  private static RestClient clientOf(Path log) throws IOException {
    return RestClient.create(
        "http://127.0.0.1:" + awaitIn(log, "started on port (\\d+) ").group(1));
  }

  private static JsonNode get(RestClient http, String path) {
    return http.get().uri(path).retrieve().requiredBody(JsonNode.class);
  }

  private static List<String> agentLines(Path log) throws IOException {
    return read(log).lines().filter(line -> line.matches("(Model|Bank|Agent): .*")).toList();
  }

  private static MatchResult awaitIn(Path log, String regex) throws IOException {
    await().atMost(PATIENCE).untilAsserted(() -> find(read(log), regex));
    return find(read(log), regex);
  }

  private static MatchResult find(String text, String regex) {
    assertThat(text).containsPattern(regex);
    return Pattern.compile(regex).matcher(text).results().findFirst().orElseThrow();
  }

  private static String read(Path log) throws IOException {
    return Files.readString(log, StandardCharsets.ISO_8859_1);
  }
}
