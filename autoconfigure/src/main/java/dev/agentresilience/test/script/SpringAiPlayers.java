package dev.agentresilience.test.script;

import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.test.script.Request.Line;
import dev.agentresilience.test.script.Request.Role;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.metadata.ChatGenerationMetadata;
import org.springframework.ai.chat.metadata.ChatResponseMetadata;
import org.springframework.ai.chat.metadata.DefaultUsage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.document.Document;
import org.springframework.ai.embedding.Embedding;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.ai.embedding.EmbeddingOptions;
import org.springframework.ai.embedding.EmbeddingRequest;
import org.springframework.ai.embedding.EmbeddingResponse;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Plays a script as Spring AI's models. */
final class SpringAiPlayers {

  private SpringAiPlayers() {}

  static Map<Class<?>, Object> of(Script script, String name) {
    return Map.of(
        ChatModel.class, new Chat(script, name), EmbeddingModel.class, new Embeddings(name));
  }

  private record Chat(Script script, String name) implements ChatModel {

    @Override
    public ChatOptions getOptions() {
      return ToolCallingChatOptions.builder().model(name).build();
    }

    @Override
    public ChatResponse call(Prompt prompt) {
      Reply reply = replyTo(prompt).requireWhole();
      return ending(reply, reply.text(), prompt);
    }

    @Override
    public Flux<ChatResponse> stream(Prompt prompt) {
      Reply reply;
      try {
        // Now, while this thread still says which run asks.
        reply = replyTo(prompt);
      } catch (RuntimeException | AssertionError failure) {
        return Flux.error(failure);
      }
      return Flux.fromIterable(reply.chunks())
          .map(word -> new ChatResponse(List.of(new Generation(new AssistantMessage(word)))))
          .concatWith(Mono.fromSupplier(() -> ending(reply.requireWhole(), "", prompt)));
    }

    private Reply replyTo(Prompt prompt) {
      return script.replyTo(
          new Request(prompt.getInstructions().stream().flatMap(Chat::linesOf).toList()));
    }

    private static Stream<Line> linesOf(Message message) {
      if (message instanceof ToolResponseMessage results) {
        return results.getResponses().stream()
            .map(result -> new Line(Role.TOOL, result.responseData(), result.id()));
      }
      Role role = Role.valueOf(message.getMessageType().name());
      return Stream.of(new Line(role, requireNonNullElse(message.getText(), ""), null));
    }

    private ChatResponse ending(Reply reply, String text, Prompt prompt) {
      List<AssistantMessage.ToolCall> calls =
          reply.calls().stream()
              .map(
                  call ->
                      new AssistantMessage.ToolCall(
                          call.id(), "function", call.tool(), call.arguments()))
              .toList();
      Generation answer =
          new Generation(
              AssistantMessage.builder().content(text).toolCalls(calls).build(),
              ChatGenerationMetadata.builder()
                  .finishReason(calls.isEmpty() ? "STOP" : "TOOL_CALLS")
                  .build());
      ChatOptions options = prompt.getOptions();
      return new ChatResponse(
          List.of(answer),
          ChatResponseMetadata.builder()
              .model(requireNonNullElse(options == null ? null : options.getModel(), name))
              .usage(new DefaultUsage(reply.inputTokens(), reply.outputTokens()))
              .build());
    }
  }

  /** The guard prices an embedding model by this getter, which most real ones have. */
  public interface NamedEmbeddingModel extends EmbeddingModel {
    EmbeddingOptions getOptions();
  }

  private record Embeddings(String name) implements NamedEmbeddingModel {

    @Override
    public EmbeddingOptions getOptions() {
      return EmbeddingOptions.builder().model(name).build();
    }

    @Override
    public EmbeddingResponse call(EmbeddingRequest request) {
      List<String> texts = request.getInstructions();
      return new EmbeddingResponse(
          IntStream.range(0, texts.size())
              .mapToObj(index -> new Embedding(WordVectors.of(texts.get(index)), index))
              .toList());
    }

    @Override
    public float[] embed(Document document) {
      return WordVectors.of(requireNonNullElse(document.getText(), ""));
    }
  }
}
