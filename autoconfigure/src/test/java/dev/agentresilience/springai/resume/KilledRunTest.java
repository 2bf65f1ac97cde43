package dev.agentresilience.springai.resume;

import static dev.agentresilience.springai.resume.Shop.refunding;
import static dev.agentresilience.testing.ModelReply.hang;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ScriptedRuns.calling;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.anthropic.models.messages.Metadata;
import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.springai.SpringAi;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ChildJvm;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.ai.anthropic.AnthropicChatOptions;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;

/** One JVM is killed in a conversation, and another goes on with it. */
class KilledRunTest {
  @AutoClose private final ModelProvider provider = new ModelProvider();
  @AutoClose private final RedisServer redis = RedisServer.start();

  @ImportAutoConfiguration(DataRedisAutoConfiguration.class)
  static class Redis {}

  static class Bank {
    private final Path ledger;

    Bank(@Value("${ledger}") String ledger) {
      this.ledger = Path.of(ledger);
    }

    @Tool
    public long clock() {
      return System.nanoTime();
    }

    @Tool
    @AgentTool(effect = Effect.ONCE, key = "#orderId")
    public String refund(String orderId) throws IOException {
      Files.write(ledger, List.of(orderId), StandardOpenOption.APPEND);
      return "refunded";
    }
  }

  public static void main(String[] properties) {
    work(properties);
  }

  /**
   * The first conversation has no effect, so it is replayed only if both JVMs read its setting
   * alike.
   */
  private static String work(String[] properties) {
    try (App app =
            App.of(SpringAi.class, Redis.class, Bank.class)
                .properties(properties)
                .properties("spring.ai.model.chat=anthropic", "spring.application.name=shop")
                .settings("store.timeout=30s")
                .startConnected();
        AgentRun ignored = app.resilience().openDurableRun("ticket-1")) {
      ChatClient client =
          app.get(ChatClient.Builder.class)
              .defaultTools(app.get(Bank.class))
              .defaultToolContext(Map.of("a", 1, "b", 2, "c", 3, "d", new Object()))
              .defaultOptions(
                  AnthropicChatOptions.builder()
                      .thinkingEnabled(1024)
                      .metadata(Metadata.builder().userId("u").build()))
              .build();
      return client.prompt("Is k4 late?").call().content()
          + client.prompt("Refund k4").call().content();
    }
  }

  @Test
  void aModelThatWouldWriteTheKeyDifferentlyIsNotAskedAgain(@TempDir Path directory)
      throws Exception {
    Path ledger = Files.createFile(directory.resolve("ledger"));
    List<String> properties = new ArrayList<>(List.of("ledger=" + ledger));
    properties.addAll(List.of(provider.properties()));
    properties.addAll(List.of(redis.properties()));
    provider.answer(
        text("Late. "), calling("clock").thinking("When?", "c2ln"), refunding("k4"), hang());
    provider.always(
        request -> request.body().contains("refunded") ? text("Refunded.") : refunding("K4"));
    Process child =
        ChildJvm.of(KilledRunTest.class, properties.toArray(String[]::new))
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve("log").toFile())
            .start();
    try {
      await()
          .atMost(Duration.ofMinutes(2))
          .until(() -> provider.requests().size() == 4 || !child.isAlive());
      assertThat(child.isAlive()).as(Files.readString(directory.resolve("log"))).isTrue();
    } finally {
      child.destroyForcibly().waitFor();
    }

    assertThat(work(properties.toArray(String[]::new))).isEqualTo("Late. Refunded.");

    assertThat(Files.readAllLines(ledger)).containsExactly("k4");
    assertThat(provider.requests()).hasSize(5);
    assertThat(provider.requests().get(4).json().path("messages"))
        .isEqualTo(provider.requests().get(3).json().path("messages"));
  }
}
