package dev.agentresilience.task.definition;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;

class CommandBodyTest {

  @Test
  void aPayloadIsEscapedOnlyWhereTheLocaleWouldLoseItsCharacters() {
    String json = "{\"city\":\"Zürich 🏔\"}";

    assertThat(CommandBody.asVariable(json, StandardCharsets.UTF_8)).isEqualTo(json);
    assertThat(CommandBody.asVariable(json, StandardCharsets.US_ASCII))
        .isEqualTo("{\"city\":\"Z\\u00fcrich \\ud83c\\udfd4\"}");
  }
}
