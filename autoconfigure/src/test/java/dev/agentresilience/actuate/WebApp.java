package dev.agentresilience.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** An application with the actuator on a free loopback port. */
final class WebApp implements AutoCloseable {
  static final String NO_REDIS =
      "spring.autoconfigure.exclude=org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration";

  private final HttpClient http = HttpClient.newHttpClient();
  private final ConfigurableApplicationContext context;

  WebApp(String... properties) {
    context =
        new SpringApplicationBuilder(Application.class)
            .initializers(App::markAsTest)
            .run(
                Stream.concat(
                        Stream.of(
                            "server.address=127.0.0.1",
                            "server.port=0",
                            // With none, Netty can miss the signal to stop and wait for ever.
                            "spring.reactor.netty.shutdown-quiet-period=10ms",
                            "spring.application.name=actuate",
                            "spring.main.banner-mode=off",
                            "management.endpoints.web.exposure.include=health,metrics,agentresilience",
                            "management.endpoint.health.show-details=always",
                            "management.health.redis.enabled=false",
                            "agent.resilience.shutdown.grace=0",
                            "agent.resilience.domains.service.retry.initial-delay=1ms"),
                        Stream.of(properties))
                    .map(pair -> "--" + pair)
                    .toArray(String[]::new));
  }

  <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  JsonNode get(String path) {
    return JsonMapper.shared().readTree(send(request(path)).body());
  }

  int status(String path) {
    return send(request(path)).statusCode();
  }

  int post(String path, Map<String, String> body) {
    return send(request(path)
            .header("Content-Type", "application/json")
            .POST(
                HttpRequest.BodyPublishers.ofString(JsonMapper.shared().writeValueAsString(body))))
        .statusCode();
  }

  JsonNode health() {
    return get("health").requiredAt("/components/agentResilience");
  }

  void awaitHealth(String status) {
    await()
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(() -> assertThat(health().get("status").asString()).isEqualTo(status));
  }

  /** Leaves an unknown outcome, and returns its id. */
  String loseReply(String key) {
    Throwable thrown = catchThrowable(() -> bean(Payments.class).charge(key, Script.outage()));
    assertThat(thrown).isInstanceOf(OutcomeUnknownException.class);
    return ((OutcomeUnknownException) thrown).outcomeId();
  }

  String url(String path) {
    return managementUrl("/actuator/" + path);
  }

  String managementUrl(String path) {
    return "http://127.0.0.1:"
        + context.getEnvironment().getProperty("local.management.port")
        + path;
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(url(path))).timeout(Duration.ofSeconds(30));
  }

  private HttpResponse<String> send(HttpRequest.Builder request) {
    return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join();
  }

  @Override
  public void close() {
    context.close();
  }

  public record Receipt(String number) {}

  public static class Payments {
    @AgentTool(effect = Effect.ONCE, key = "#key", ignoreArguments = "body")
    public Receipt charge(String key, Callable<Object> body) throws Exception {
      return (Receipt) body.call();
    }

    @Tool
    @AgentTool(effect = Effect.NONE, approveWhen = "#cents > 100")
    public String refund(long cents) {
      return "refunded";
    }
  }

  @EnableAutoConfiguration(
      excludeName = {
        "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration",
        "org.springframework.boot.tomcat.autoconfigure.reactive.TomcatReactiveWebServerAutoConfiguration",
        "org.springframework.boot.tomcat.autoconfigure.actuate.web.server.TomcatReactiveManagementContextAutoConfiguration"
      })
  @Import({Tools.class, Payments.class})
  static class Application {}
}
