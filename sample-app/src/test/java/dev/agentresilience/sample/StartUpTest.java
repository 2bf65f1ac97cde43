package dev.agentresilience.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.sample.agent.Reporter.Report;
import dev.agentresilience.sample.world.World;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class StartUpTest {
  @TempDir Path directory;

  @Test
  void theOrderSurvivesARestartOnH2(CapturedOutput output) {
    ordersOnceOverTwoStarts(output, "jdbc", Sample.storeIn(directory));
  }

  @Test
  void theOrderSurvivesARestartOnRedis(CapturedOutput output) throws IOException {
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    Path log = directory.resolve("redis.log");
    Process redis = startRedis(port, log);
    try {
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> Files.readString(log).contains("Ready to accept connections"));
      ordersOnceOverTwoStarts(
          output,
          "redis",
          "--spring.profiles.active=redis",
          "--spring.data.redis.host=127.0.0.1",
          "--spring.data.redis.timeout=20s",
          "--spring.data.redis.port=" + port);
    } finally {
      redis.destroyForcibly().onExit().join();
    }
  }

  @Test
  void withoutItsStoreItSaysSoAndOrdersNothing(CapturedOutput output) {
    try (Sample sample =
        new Sample(
            Sample.storeIn(directory), "--agent.resilience.store.jdbc.initialize-schema=never")) {
      assertThat(output.getOut()).contains("The check did not finish").doesNotContain("was placed");
      assertThat(sample.world().orders().counts()).isEmpty();
      assertThat(sample.get("/actuator/health").at("/status")).isEqualTo("DOWN");
    }
  }

  @Test
  void aRealProvidersProfileNeedsAKeyAndThenUsesThatProviderAlone() {
    String profile = "--spring.profiles.active=openai";
    String onLoopback = "--spring.ai.openai.base-url=${world.openai}/v1";
    String store = Sample.storeIn(directory);

    assertThatThrownBy(() -> new Sample(profile, onLoopback, store, "--OPENAI_API_KEY="))
        .hasMessageContaining("needs a key in the environment variable OPENAI_API_KEY");
    try (Sample sample = new Sample(profile, onLoopback, store, "--OPENAI_API_KEY=test")) {
      assertThat(sample.world().anthropic().counts()).isEmpty();
      assertThat(sample.world().openAi().counts()).isEqualTo(Map.of("POST 200", 3L + 2L));
    }
  }

  private static void ordersOnceOverTwoStarts(
      CapturedOutput output, String store, String... arguments) {
    String number;
    String request;
    try (Sample first = start(arguments, "--agent.resilience.tasks.report.cron=* * * * * *")) {
      World world = first.world();
      assertThat(world.catalog().counts()).isEqualTo(Map.of("GET 503", 4L, "GET 200", 2L));
      // The check, and the large order up to its approval.
      assertThat(world.anthropic().counts()).isEqualTo(Map.of("POST 503", 4L, "POST 200", 2L + 2L));
      assertThat(world.openAi().counts()).isEqualTo(Map.of("POST 200", 1L));
      assertThat(world.stock().counts()).isEqualTo(Map.of("GET 429", 1L, "GET 200", 3L + 2L));
      assertThat(world.orders().counts()).isEqualTo(Map.of("POST reply lost", 1L, "GET 200", 1L));
      assertThat(world.ordersFor("Q-1001")).hasSize(1);
      number = world.ordersFor("Q-1001").get(0).number();
      assertThat(output.getOut())
          .containsPattern("claude +3 +3 +0 +0 +4 x POST 503, 2 x POST 200")
          .containsPattern("gpt +1 +0 +0 +0 +1 x POST 200")
          .containsPattern("price +3 +3 +1 +0 +4 x GET 503, 2 x GET 200")
          .containsPattern("unitsInStock +3 +1 +0 +0 +1 x GET 429, 3 x GET 200")
          .containsPattern("placeOrder +1 +0 +0 +0 +1 x POST reply lost, 1 x GET 200")
          .contains("The price of BOLT-M8 fell back", "One order was placed: " + number);
      assertThat(first.get("/actuator/health").at("/status")).isEqualTo("UP");
      assertThat(first.get("/actuator/metrics/agent.tool.calls").status()).isEqualTo(200);
      assertThat(first.get("/actuator/agentresilience").at("/store")).isEqualTo(store);

      assertThat(output.getOut())
          .contains("quote LARGE-1 waits", "counted 2 requests for it")
          .containsPattern("http://127.0.0.1:\\d+/actuator/agentresilience/console");
      assertThat(first.get("/actuator/agentresilience/console").status()).isEqualTo(200);
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> new Report(1, 0).equals(world.latestReport()));
      assertThat(first.stateOf("order-LARGE-1")).isEqualTo("NEEDS_APPROVAL");
      request = first.get("/actuator/agentresilience").at("/pendingApprovals/0/id");
      assertThat(first.decide(request, "approve").status()).as("read-only").isIn(404, 405);
    }
    int printedBefore = output.getOut().length();
    try (Sample second =
        start(arguments, "--management.endpoint.agentresilience.access=unrestricted")) {
      assertThat(second.world().orders().counts()).isEmpty();
      assertThat(output.getOut().substring(printedBefore))
          .containsPattern("placeOrder +1 +0 +0 +1 +no request")
          .contains("No new order was placed: " + number, "quote LARGE-1 waits")
          .contains("counted 0 requests for it")
          .doesNotContain("One order was placed", "reply was lost");

      assertThat(second.get("/actuator/agentresilience/live-runs?id=quote-Q-1001").at("/runs/0/id"))
          .isEqualTo("quote-Q-1001");
      assertThat(
              second.get("/actuator/agentresilience/live-run?id=quote-Q-1001").json().at("/steps"))
          .as("the calls before the restart")
          .extracting(step -> step.at("/name").asString() + " " + step.at("/outcome").asString())
          .containsSubsequence("price SUCCEEDED", "unitsInStock SUCCEEDED", "placeOrder SUCCEEDED");

      second.check(QuoteCheckTest.quote("Q-2", "NUT-M8", 1, 12));
      assertThat(second.world().orders().counts())
          .as("the unused fault is gone")
          .isEqualTo(Map.of("POST 201", 1L));

      long requests = second.world().modelRequests();
      Map<String, Long> lookups = second.world().stock().counts();
      assertThat(second.decide(request, "approve").status()).isEqualTo(204);
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> second.stateOf("order-LARGE-1").equals("DONE"));
      assertThat(second.world().ordersFor("LARGE-1")).hasSize(1);
      assertThat(second.world().modelRequests() - requests)
          .as("only the closing answer")
          .isEqualTo(1);
      assertThat(second.world().stock().counts()).isEqualTo(lookups);
    }
  }

  private static Sample start(String[] arguments, String another) {
    return new Sample(
        Stream.concat(Stream.of(arguments), Stream.of(another)).toArray(String[]::new));
  }

  private Process startRedis(int port, Path log) {
    try {
      return new ProcessBuilder(
              "redis-server", "--bind", "127.0.0.1", "--port", Integer.toString(port), "--save", "")
          .directory(directory.toFile())
          .redirectErrorStream(true)
          .redirectOutput(log.toFile())
          .start();
    } catch (IOException missing) {
      String advice = "redis-server was not found. Install it: apt-get install redis-server";
      if (Boolean.parseBoolean(System.getenv("CI"))) {
        throw new AssertionError(advice, missing);
      }
      System.err.println("!!!!!!!! TESTS SKIPPED: " + advice);
      return Assumptions.abort(advice);
    }
  }
}
