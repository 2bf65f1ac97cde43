package dev.agentresilience.sample;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.sample.world.World;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The running sample, on a free port. */
final class Sample implements AutoCloseable {
  private final HttpClient http = HttpClient.newHttpClient();
  private final ConfigurableApplicationContext context;

  Sample(String... arguments) {
    context =
        SpringApplication.run(
            SampleApplication.class,
            Stream.concat(
                    Stream.of("--server.port=0", "--agent.resilience.store.timeout=20s"),
                    Stream.of(arguments))
                .toArray(String[]::new));
  }

  static String storeIn(Path directory) {
    return "--agent.resilience.store.jdbc.url=jdbc:h2:file:" + directory.resolve("agent");
  }

  record Answer(int status, String text) {
    JsonNode json() {
      return JsonMapper.shared().readTree(text);
    }

    String at(String pointer) {
      return json().requiredAt(pointer).asString();
    }
  }

  World world() {
    return context.getBean(World.class);
  }

  Answer get(String path) {
    return send("GET", path, "");
  }

  Answer check(String quote) {
    return send("POST", "/quotes/check", quote);
  }

  Answer decide(String approvalId, String decision) {
    String path = "/actuator/agentresilience/approvals/" + approvalId + "/" + decision;
    return send("POST", path, "{\"by\":\"ada\"}");
  }

  String stateOf(String run) {
    return context.getBean(AgentTasks.class).find(run).orElseThrow().state().name();
  }

  Answer send(String method, String path, String body) {
    URI url =
        URI.create(
            "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + path);
    HttpResponse<String> response =
        http.sendAsync(
                HttpRequest.newBuilder(url)
                    .header("Content-Type", "application/json")
                    .method(method, HttpRequest.BodyPublishers.ofString(body))
                    .build(),
                HttpResponse.BodyHandlers.ofString())
            .join();
    return new Answer(response.statusCode(), response.body());
  }

  @Override
  public void close() {
    context.close();
  }
}
