package dev.agentresilience.settings;

import static dev.agentresilience.settings.TestSettings.withVariables;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.model.ChatSettings.Entry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.mock.env.MockEnvironment;

class ChatSettingsTest {

  private static MockEnvironment theManualsChain() throws IOException {
    String manual = Files.readString(Path.of("../docs/models.md"));
    return TestSettings.yaml(
        manual.substring(manual.indexOf("## A chain of models")).split("```(yaml)?", -1)[1]);
  }

  @Test
  void theManualsChainIsValid() throws IOException {
    ResilienceSettings settings = ResilienceSettings.read(theManualsChain());

    assertThat(settings.mistakes()).isEmpty();
    assertThat(settings.chat().models())
        .containsExactly(
            new Entry("anthropicChatModel", "claude", null, null),
            new Entry("anthropicChatModel", "claude-small", "claude-haiku-4-5", null),
            new Entry("openAiChatModel", "openai", null, null));
  }

  @Test
  void variablesReplaceTheWholeList() throws IOException {
    MockEnvironment environment = theManualsChain();
    withVariables(
        environment,
        "CHAT_MODELS_0_BEAN=openAiChatModel",
        "CHAT_MODELS_0_DOMAIN=CLAUDE_SMALL",
        "CHAT_MAX_WAIT=2s");

    ResilienceSettings settings = ResilienceSettings.read(environment);

    assertThat(settings.mistakes()).isEmpty();
    assertThat(settings.chat().models())
        .containsExactly(new Entry("openAiChatModel", "claude-small", null, null));
    assertThat(settings.chat().maxWait()).isEqualTo(Duration.ofSeconds(2));
  }
}
