package dev.agentresilience.springai;

import static dev.agentresilience.springai.ModelApps.isSpringAi21;
import static dev.agentresilience.testing.ModelReply.json;
import static dev.agentresilience.testing.ModelReply.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.agentresilience.springai.answer.AnswerChunks;
import dev.agentresilience.springai.answer.AnswerCodec;
import dev.agentresilience.springai.answer.NotRecordableException;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import dev.agentresilience.value.ValueCodec;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.messages.ToolResponseMessage.ToolResponse;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.ai.chat.metadata.ChatGenerationMetadata;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.model.MessageAggregator;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.content.Media;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.MimeType;
import org.springframework.util.MimeTypeUtils;
import reactor.core.publisher.Flux;

/** An answer goes through its stored form, and the real SDK builds the next request from it. */
class StoredAnswerTest {
  @RegisterExtension final ModelApps apps = new ModelApps();
  private final ModelProvider provider = apps.provider;
  private final AnswerCodec codec = new AnswerCodec(new ValueCodec(List.of()));

  private ChatModel model(String sdk) {
    provider.always(text("Done."));
    return apps.of(sdk).start().get(ChatModel.class);
  }

  private ChatResponse stored(ChatResponse answer) throws NotRecordableException {
    return codec.read(codec.write(answer), answer.getMetadata().getModel());
  }

  private String requestAfter(ChatModel model, ChatResponse answer) {
    List<Message> messages = new ArrayList<>(List.of(new UserMessage("Go")));
    AssistantMessage message = answer.getResult().getOutput();
    messages.add(message);
    List<ToolResponse> results =
        message.getToolCalls().stream()
            .map(call -> new ToolResponse(call.id(), call.name(), "ok"))
            .toList();
    messages.add(
        results.isEmpty()
            ? new UserMessage("Why?")
            : ToolResponseMessage.builder().responses(results).build());
    model.call(new Prompt(messages));
    return provider.requests().get(provider.requests().size() - 1).body();
  }

  private static ChatResponse aggregate(Flux<ChatResponse> chunks) {
    AtomicReference<ChatResponse> whole = new AtomicReference<>();
    new MessageAggregator().aggregate(chunks, whole::set).blockLast();
    return whole.get();
  }

  @ParameterizedTest
  @CsvSource({"anthropic,c2lnbmVk", "openai,Let me see"})
  void theNextRequestIsTheSameWithSignedReasoning(String sdk, String reasoning) throws Exception {
    ChatModel model = model(sdk);
    for (int shape = 0; shape < 8; shape++) {
      boolean thinks = (shape & 1) != 0;
      ModelReply reply = (shape & 2) != 0 ? text("^1 On", "e \"moment\" \u00e9\n") : text();
      if (thinks) {
        reply.thinking("Let me see, ^ and more", "c2lnbmVk");
      }
      if ((shape & 4) != 0) {
        reply.andToolCall("stock", "{\"sku\": 1.50}").andToolCall("price", "{}");
      } else if ((shape & 2) == 0) {
        continue;
      }
      provider.answer(reply, reply);
      ChatResponse called = model.call(new Prompt("Go"));
      AnswerChunks chunks = new AnswerChunks();
      ChatResponse streamed = aggregate(chunks.watch(model.stream(new Prompt("Go"))));
      ChatResponse replayed = aggregate(Flux.fromIterable(AnswerChunks.of(stored(chunks.whole()))));

      for (List<ChatResponse> pair :
          List.of(List.of(called, stored(called)), List.of(streamed, replayed))) {
        String live = requestAfter(model, pair.get(0));
        assertThat(requestAfter(model, pair.get(1))).isEqualTo(live);
        assertThat(live.contains(reasoning)).as(live).isEqualTo(thinks);
      }
    }
  }

  private static final String CLAUDE =
      """
      {"id": "msg_01XFDUDYJgAACzvnptvVoYEL", "type": "message", "role": "assistant", "model": "claude",
       "stop_reason": "%s", "stop_sequence": null,
       "usage": {"input_tokens": 10, "output_tokens": 5, "cache_read_input_tokens": 7},
       "content": [
         {"type": "thinking", "thinking": "The order is late, so refund it.", "signature": "c2lnbmVk"},
         {"type": "redacted_thinking", "data": "aGlkZGVu"},
         {"type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {"query": "terms"},
          "caller": {"type": "direct"}},
         {"type": "web_search_tool_result", "tool_use_id": "srv_1", "caller": {"type": "direct"},
          "content": [{"type": "web_search_result", "title": "Terms", "url": "https://shop.example/t",
                       "encrypted_content": "ZW5j", "page_age": null}]},
         {"type": "text", "text": "Late orders are refunded.", "citations": [
           {"type": "char_location", "cited_text": "refunded", "document_index": 0,
            "document_title": "Terms", "start_char_index": 3, "end_char_index": 11, "file_id": null}]}
         %s]}""";

  private static final String CLAUDE_CALLS =
      CLAUDE.formatted(
          "tool_use",
          """
          , {"type": "tool_use", "id": "toolu_1", "name": "refund", "input": {"orderId": "k4"},
             "caller": {"type": "direct"}}""");

  @Test
  void redactedThinkingAndTheProvidersOwnToolsSurvive() throws Exception {
    ChatModel model = model("anthropic");
    provider.answer(json(CLAUDE_CALLS));
    ChatResponse answer = model.call(new Prompt("Go"));

    assertThat(requestAfter(model, stored(answer)))
        .isEqualTo(requestAfter(model, answer))
        .contains("c2lnbmVk", "aGlkZGVu");
  }

  @Test
  void aThoughtSignatureOnAToolCallSurvives() throws Exception {
    ChatModel model = model("openai");
    provider.answer(
        json(
            """
            {"id": "c1", "object": "chat.completion", "created": 1, "model": "gemini", "choices": [
              {"index": 0, "finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": [
                {"id": "call_1", "type": "function", "function": {"name": "refund", "arguments": "{}"},
                 "extra_content": {"google": {"thought_signature": "c2lnbmVk"}}}]}}]}"""));
    ChatResponse answer = model.call(new Prompt("Go"));

    assertThat(requestAfter(model, stored(answer)))
        .isEqualTo(requestAfter(model, answer))
        .contains("c2lnbmVk");
  }

  @Test
  void theEncryptedReasoningOfTheResponsesApiSurvives() throws Exception {
    assumeTrue(isSpringAi21());
    ChatModel model = apps.responses().start().get(ChatModel.class);
    provider.always(
        json(
            """
            {"id": "resp_1", "object": "response", "status": "completed", "created_at": 1, "model": "gpt",
             "output": [
               {"type": "reasoning", "id": "rs_1", "encrypted_content": "c2lnbmVk",
                "summary": [{"type": "summary_text", "text": "Refund it."}]},
               {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "refund",
                "arguments": "{}", "status": "completed"}]}"""));
    ChatResponse answer = model.call(new Prompt("Go"));

    assertThat(requestAfter(model, stored(answer)))
        .isEqualTo(requestAfter(model, answer))
        .contains("c2lnbmVk", "rs_1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"anthropic", "openai"})
  void theApplicationGetsALastAnswerAsItWas(String sdk) throws Exception {
    ChatModel model = model(sdk);
    provider.answer(
        sdk.equals("openai")
            ? json(
                """
                {"id": "c1", "object": "chat.completion", "created": 1, "model": "gpt", "cost": 0.10,
                 "usage": {"prompt_tokens": 9, "completion_tokens": 5, "total_tokens": 14},
                 "choices": [{"index": 0, "finish_reason": "length", "message": {
                   "role": "assistant", "content": "Late orders", "annotations": [
                     {"type": "url_citation", "url_citation": {"start_index": 0, "end_index": 4,
                      "title": "Terms", "url": "https://shop.example/t"}}]}}]}""")
            : json(CLAUDE.formatted("end_turn", "")));
    ChatResponse answer = model.call(new Prompt("Go"));

    ChatResponse back = stored(answer);

    assertThat(back.getResults()).isEqualTo(answer.getResults());
    assertThat(back.getMetadata().keySet()).isEqualTo(answer.getMetadata().keySet()).isNotEmpty();
    for (Map.Entry<String, Object> entry : answer.getMetadata().entrySet()) {
      assertThat(back.getMetadata().<Object>get(entry.getKey()))
          .usingRecursiveComparison()
          .withEqualsForType(Object::equals, com.anthropic.models.messages.Message.class)
          .isEqualTo(entry.getValue());
    }
    assertThat(back.getMetadata().getId()).isEqualTo(answer.getMetadata().getId());
    assertThat(back.getMetadata().getUsage())
        .usingRecursiveComparison()
        .ignoringFields("nativeUsage")
        .isEqualTo(answer.getMetadata().getUsage());
  }

  @Test
  void aLongAnswerIsStoredOnceAlthoughSpringAiHoldsItThreeTimes() throws Exception {
    ChatModel model = model("anthropic");
    provider.answer(text("word ".repeat(200_000)).thinking("thought ".repeat(10_000), "c2lnbmVk"));

    assertThat(codec.write(model.call(new Prompt("Go"))).length()).isBetween(1_080_000, 1_081_000);
  }

  @Test
  void bytesNumbersAndMediaComeBack() throws Exception {
    Media picture =
        Media.builder().mimeType(MimeTypeUtils.IMAGE_PNG).data(new byte[] {1, 2}).id("p").build();
    Media link = new Media(MimeTypeUtils.IMAGE_GIF, URI.create("https://shop.example/a.gif"));
    ChatResponse answer =
        new ChatResponse(
            List.of(
                new Generation(
                    AssistantMessage.builder()
                        .toolCalls(List.of(new AssistantMessage.ToolCall("", "", "refund", "{}")))
                        .media(List.of(picture, link))
                        .properties(
                            Map.of(
                                "thoughtSignatures", List.of(new byte[] {0, -1}),
                                "numbers", List.of(1, 2L, 0.1, new BigDecimal("1.10"), 1e300)))
                        .build(),
                    ChatGenerationMetadata.builder().contentFilter("mild").build())));

    assertThat(stored(answer).getResults())
        .usingRecursiveComparison()
        .withEqualsForType(Object::equals, MimeType.class)
        .isEqualTo(answer.getResults());
  }

  @Test
  void anyTextsComeBack() throws Exception {
    Random random = new Random(12);
    List<String> pieces =
        List.of("^", "0", "1", "", "\"", "sixteen letters.", "\u0000", "\uD83D\uDE00");
    for (int round = 0; round < 300; round++) {
      List<Generation> results = new ArrayList<>();
      for (int count = 0; count < 8; count++) {
        StringBuilder text = new StringBuilder();
        random.ints(random.nextInt(4), 0, pieces.size()).forEach(at -> text.append(pieces.get(at)));
        results.add(new Generation(new AssistantMessage(text.toString())));
      }
      assertThat(stored(new ChatResponse(results)).getResults()).isEqualTo(results);
    }
  }

  static final class SignedMessage extends AssistantMessage {
    final byte[] signature = {1};

    SignedMessage(String text, List<ToolCall> calls) {
      super(text, Map.of(), calls, List.of());
    }
  }

  @Test
  void whatWouldBeLostIsRefused() {
    AssistantMessage opaque =
        AssistantMessage.builder().properties(Map.of("signed", Thread.currentThread())).build();

    assertThatThrownBy(() -> codec.write(new ChatResponse(List.of(new Generation(opaque)))))
        .hasMessage("the metadata \"signed\" of its message is a java.lang.Thread");
    assertThatThrownBy(
            () ->
                codec.write(
                    new ChatResponse(List.of(new Generation(new SignedMessage("", List.of()))))))
        .hasMessageEndingWith("SignedMessage");
  }

  /** An upgrade of Spring AI may come while a run waits for an approval. */
  @ParameterizedTest
  @ValueSource(strings = {"2.0", "2.1"})
  void whatEitherLineStoredOpensOnBoth(String line) throws IOException {
    String json =
        new ClassPathResource("formats/answer-sa1-spring-ai-" + line + ".json")
            .getContentAsString(StandardCharsets.UTF_8);

    assertThat(requestAfter(model("anthropic"), codec.read(json, "claude")))
        .containsSubsequence("c2lnbmVk", "aGlkZGVu", "toolu_1", "{\"orderId\":\"k4\"}")
        .contains("The order is late, so refund it.", "Late orders are refunded.");
  }
}
