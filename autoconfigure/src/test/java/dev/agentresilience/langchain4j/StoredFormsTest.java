package dev.agentresilience.langchain4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.journal.RecordedAnswer;
import dev.agentresilience.value.ValueCodec;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.audio.Audio;
import dev.langchain4j.data.image.Image;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.model.anthropic.AnthropicServerToolResult;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.output.FinishReason;
import dev.langchain4j.model.output.TokenUsage;
import dev.langchain4j.service.tool.ToolExecutionResult;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.core.ResolvableType;
import org.springframework.core.io.ClassPathResource;

class StoredFormsTest {
  private final ValueCodec values = new ValueCodec(List.of());
  private final AnswerCodec answers = new AnswerCodec(values);
  private final ToolResultCodec results =
      new ToolResultCodec(values, ResolvableType.forClass(Shop.Receipt.class));

  private static final ChatResponse ANSWER =
      ChatResponse.builder()
          .id("msg_1")
          .modelName("claude")
          .finishReason(FinishReason.TOOL_EXECUTION)
          .tokenUsage(new TokenUsage(10, 5))
          .aiMessage(
              AiMessage.builder()
                  .text("Say \"hi\"")
                  .thinking("Look first.")
                  .toolExecutionRequests(
                      List.of(
                          ToolExecutionRequest.builder()
                              .name("stock")
                              .arguments("{\"sku\": 1.50")
                              .build()))
                  .attributes(
                      Map.of(
                          "thinking_signature",
                          "c2ln",
                          "redacted_thinking",
                          List.of("b3BhcXVl"),
                          "count",
                          3L,
                          AiMessage.GENERATED_IMAGES_KEY,
                          List.of(Image.builder().base64Data("aW1n").mimeType("image/png").build()),
                          AiMessage.GENERATED_AUDIO_KEY,
                          List.of(Audio.builder().base64Data("d2F2").mimeType("audio/wav").build()),
                          "server_tool_results",
                          List.of(
                              AnthropicServerToolResult.builder()
                                  .type("web_search_tool_result")
                                  .toolUseId("srv_1")
                                  .content(List.of(Map.of("title", "Found")))
                                  .build())))
                  .build())
          .build();

  private static final List<ToolExecutionResult> RESULTS =
      List.of(
          ToolExecutionResult.builder().resultText("{\"a\":1}").build(),
          ToolExecutionResult.builder().resultText("No such file").isError(true).build(),
          ToolExecutionResult.builder()
              .resultText("Paid")
              .result(new Shop.Receipt("k4", 7))
              .attributes(Map.of("found_tools", List.of("stock")))
              .build(),
          ToolExecutionResult.builder()
              .resultContents(
                  List.of(TextContent.from("See"), ImageContent.from("aW1n", "image/png")))
              .build());

  private static String fixture(String name) throws IOException {
    return new ClassPathResource("formats/" + name).getContentAsString(StandardCharsets.UTF_8);
  }

  @Test
  void anAnswerComesBackEqual() throws IOException {
    assertThat(answers.read(answers.write(ANSWER))).isEqualTo(ANSWER);
    assertThat(answers.read(new RecordedAnswer("lc1", fixture("answer-lc1.json"), "claude", 10, 5)))
        .isEqualTo(ANSWER);
  }

  @Test
  void aResultComesBackEqual() throws IOException {
    assertThat(RESULTS.stream().map(results::write).map(results::read)).isEqualTo(RESULTS);
    assertThat(fixture("tool-results-lc1.txt").lines().map(results::read)).isEqualTo(RESULTS);
  }

  @Test
  void anAnswerThatWouldLoseAnAttributeKeepsOnlyItsTokens() {
    AiMessage odd =
        AiMessage.builder().text("Hi").attributes(Map.of("handle", new Object())).build();

    RecordedAnswer recorded = answers.write(ANSWER.toBuilder().aiMessage(odd).build());

    assertThat(recorded).isEqualTo(new RecordedAnswer("lc1", null, "claude", 10, 5));
  }

  @Test
  void anotherFormatIsRefusedByName() {
    assertThatThrownBy(() -> answers.read(new RecordedAnswer("lc2", "{}", "claude", 0, 0)))
        .hasMessageContaining("\"lc2\"");
  }
}
