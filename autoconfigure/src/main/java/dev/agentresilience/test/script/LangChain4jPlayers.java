package dev.agentresilience.test.script;

import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.test.script.Request.Line;
import dev.agentresilience.test.script.Request.Role;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ChatRequestParameters;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.CompleteToolCall;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.langchain4j.model.embedding.request.EmbeddingRequest;
import dev.langchain4j.model.embedding.response.EmbeddingResponse;
import dev.langchain4j.model.output.FinishReason;
import dev.langchain4j.model.output.TokenUsage;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Plays a script as LangChain4j's models. */
final class LangChain4jPlayers {

  private LangChain4jPlayers() {}

  static Map<Class<?>, Object> of(Script script, String name) {
    return Map.of(
        ChatModel.class,
        new Chat(script, name),
        StreamingChatModel.class,
        new Streaming(script, name),
        EmbeddingModel.class,
        new Embeddings(name));
  }

  private record Chat(Script script, String name) implements ChatModel {

    @Override
    public ChatRequestParameters defaultRequestParameters() {
      return defaults(name);
    }

    @Override
    public ChatResponse doChat(ChatRequest request) {
      return responseOf(script.replyTo(requestOf(request)).requireWhole(), request);
    }

    @Override
    public CompletableFuture<ChatResponse> doChatAsync(ChatRequest request) {
      return CompletableFuture.supplyAsync(() -> doChat(request), Runnable::run);
    }
  }

  private record Streaming(Script script, String name) implements StreamingChatModel {

    @Override
    public ChatRequestParameters defaultRequestParameters() {
      return defaults(name);
    }

    @Override
    public void doChat(ChatRequest request, StreamingChatResponseHandler handler) {
      ChatResponse response;
      try {
        Reply reply = script.replyTo(requestOf(request));
        reply.chunks().forEach(handler::onPartialResponse);
        response = responseOf(reply.requireWhole(), request);
      } catch (RuntimeException | AssertionError failure) {
        handler.onError(failure);
        return;
      }
      List<ToolExecutionRequest> calls = response.aiMessage().toolExecutionRequests();
      for (int index = 0; index < calls.size(); index++) {
        handler.onCompleteToolCall(new CompleteToolCall(index, calls.get(index)));
      }
      handler.onCompleteResponse(response);
    }
  }

  private record Embeddings(String modelName) implements EmbeddingModel {

    @Override
    public EmbeddingResponse embed(EmbeddingRequest request) {
      return doEmbed(request);
    }

    @Override
    public EmbeddingResponse doEmbed(EmbeddingRequest request) {
      return EmbeddingResponse.builder()
          .modelName(modelName)
          .embeddings(
              request.inputs().stream()
                  .map(input -> Embedding.from(WordVectors.of(input.text())))
                  .toList())
          .build();
    }

    @Override
    public CompletableFuture<EmbeddingResponse> doEmbedAsync(EmbeddingRequest request) {
      return CompletableFuture.completedFuture(doEmbed(request));
    }
  }

  private static ChatRequestParameters defaults(String name) {
    return ChatRequestParameters.builder().modelName(name).build();
  }

  private static Request requestOf(ChatRequest request) {
    return new Request(request.messages().stream().map(LangChain4jPlayers::lineOf).toList());
  }

  private static Line lineOf(ChatMessage message) {
    if (message instanceof ToolExecutionResultMessage result) {
      return new Line(Role.TOOL, textOf(result.contents()), result.id());
    }
    if (message instanceof AiMessage answer) {
      return new Line(Role.ASSISTANT, requireNonNullElse(answer.text(), ""), null);
    }
    if (message instanceof UserMessage question) {
      return new Line(Role.USER, textOf(question.contents()), null);
    }
    return new Line(Role.SYSTEM, message instanceof SystemMessage rule ? rule.text() : "", null);
  }

  private static String textOf(List<Content> contents) {
    return contents.stream()
        .map(content -> content instanceof TextContent text ? text.text() : "")
        .collect(Collectors.joining());
  }

  private static ChatResponse responseOf(Reply reply, ChatRequest request) {
    List<ToolExecutionRequest> calls =
        reply.calls().stream()
            .map(
                call ->
                    ToolExecutionRequest.builder()
                        .id(call.id())
                        .name(call.tool())
                        .arguments(call.arguments())
                        .build())
            .toList();
    return ChatResponse.builder()
        .aiMessage(calls.isEmpty() ? AiMessage.from(reply.text()) : AiMessage.from(calls))
        .modelName(request.modelName())
        .finishReason(calls.isEmpty() ? FinishReason.STOP : FinishReason.TOOL_EXECUTION)
        .tokenUsage(new TokenUsage(reply.inputTokens(), reply.outputTokens()))
        .build();
  }
}
