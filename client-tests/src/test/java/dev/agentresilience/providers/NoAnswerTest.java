package dev.agentresilience.providers;

import static dev.agentresilience.testing.ModelReply.raw;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.prompt.Prompt;

/** Responses with the status 200 and no answer, through Gemini's and Ollama's real modules. */
class NoAnswerTest {
  private static final String JSON = "application/json";
  private static final String USAGE =
      "\"usageMetadata\":{\"promptTokenCount\":9,\"totalTokenCount\":9},\"modelVersion\":\"g\"}";

  @RegisterExtension final Apps apps = new Apps();
  @AutoClose final ModelProvider provider = new ModelProvider();

  private App app;

  private void start(String name) {
    app =
        apps.of()
            .bean(ChatModel.class, Provider.named(name).model().apply(provider.url()))
            .domain("model", "retry.max-attempts=1", "breaker.enabled=false")
            .start();
  }

  private void ask(boolean stream) {
    ChatModel model = app.get(ChatModel.class);
    if (stream) {
      model.stream(new Prompt("Hi")).blockLast();
    } else {
      model.call(new Prompt("Hi"));
    }
  }

  private static ModelReply gemini(boolean stream, String json) {
    return stream ? ModelReply.events(json) : raw(JSON, json);
  }

  private static String candidate(String finishReason) {
    return "{\"candidates\":[{\"finishReason\":\"" + finishReason + "\",\"index\":0}]," + USAGE;
  }

  private void assertEachIsTransient(boolean stream, Map<String, ModelReply> own) {
    Map<String, ModelReply> all = new HashMap<>(own);
    all.put("empty", raw(JSON, ""));
    all.put("HTML", raw("text/html", "<html>Please wait</html>"));
    assertSoftly(
        softly ->
            all.forEach(
                (name, reply) -> {
                  long before = app.attempts("transient");
                  provider.answer(reply);
                  Throwable thrown = catchThrowable(() -> ask(stream));
                  softly
                      .assertThat(app.attempts("transient"))
                      .as(name + ": " + thrown)
                      .isEqualTo(before + 1);
                }));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void geminisMalformedCallIsAFaultAndItsFiltersAreNot(boolean stream) {
    start("gemini");
    assertEachIsTransient(
        stream,
        Map.of(
            "malformed", gemini(stream, candidate("MALFORMED_FUNCTION_CALL")),
            "unexpected", gemini(stream, candidate("UNEXPECTED_TOOL_CALL")),
            "no token", gemini(stream, candidate("STOP")),
            "no field", gemini(stream, "{}")));

    provider.answer(
        gemini(stream, candidate("SAFETY")),
        gemini(stream, candidate("MAX_TOKENS")),
        gemini(stream, "{\"promptFeedback\":{\"blockReason\":\"SAFETY\"}," + USAGE));
    for (int call = 0; call < 3; call++) {
      ask(stream);
    }
    assertThat(app.attempts("success")).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void ollamasResponseWithNoMessageIsAFault(boolean stream) {
    start("ollama");
    String type = stream ? "application/x-ndjson" : JSON;
    assertEachIsTransient(
        stream,
        Map.of(
            "an error", raw(type, "{\"error\":\"The runner has stopped\"}\n"),
            "not done",
                raw(
                    type,
                    "{\"model\":\"q\",\"message\":{\"role\":\"assistant\",\"content\":\"Hel\"},\"done\":false}\n")));
  }
}
