package dev.agentresilience.langchain4j;

import dev.agentresilience.agent.Turn;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.journal.RecordedAnswer;
import dev.agentresilience.store.StoreFailures;
import dev.langchain4j.model.ModelProvider;
import dev.langchain4j.model.chat.Capability;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.ChatRequestOptions;
import dev.langchain4j.model.chat.listener.ChatModelListener;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ChatRequestParameters;
import dev.langchain4j.model.chat.response.ChatResponse;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * An AI service's model, which gives a recorded conversation its next answer from the journal, or
 * asks for it and records it. It lies outside the model's guard, and needs none.
 */
record RecordingChatModel(ChatModel target) implements ChatModel {

  @Override
  public ChatResponse chat(ChatRequest request) {
    return answer(request, () -> target.chat(request));
  }

  @Override
  public ChatResponse chat(ChatRequest request, ChatRequestOptions options) {
    return answer(request, () -> target.chat(request, options));
  }

  @Override
  public CompletableFuture<ChatResponse> chatAsync(ChatRequest request) {
    return answerLater(request, () -> target.chatAsync(request));
  }

  @Override
  public CompletableFuture<ChatResponse> chatAsync(
      ChatRequest request, ChatRequestOptions options) {
    return answerLater(request, () -> target.chatAsync(request, options));
  }

  private static ChatResponse answer(ChatRequest request, Supplier<ChatResponse> model) {
    ServiceCall call = ServiceCalls.recording(request);
    if (call == null) {
      return model.get();
    }
    return StoreFailures.await(call.conversation().nextTurn())
        .answer(model, call.answers()::write, call.answers()::read);
  }

  private static CompletableFuture<ChatResponse> answerLater(
      ChatRequest request, Supplier<CompletableFuture<ChatResponse>> model) {
    ServiceCall call = ServiceCalls.recording(request);
    if (call == null) {
      return model.get();
    }
    CompletableFuture<ChatResponse> result = new CompletableFuture<>();
    var unused =
        call.onOwnThread(() -> nextAnswer(call, model, result))
            .thenCompose(Function.identity())
            .whenComplete(
                (answer, failure) -> {
                  if (failure == null) {
                    result.complete(answer);
                  } else {
                    result.completeExceptionally(Causes.unwrap(failure));
                  }
                });
    return result;
  }

  private static CompletableFuture<ChatResponse> nextAnswer(
      ServiceCall call,
      Supplier<CompletableFuture<ChatResponse>> model,
      CompletableFuture<?> result) {
    Turn turn = StoreFailures.await(call.conversation().nextTurn());
    RecordedAnswer recorded = turn.recorded();
    if (recorded != null) {
      return CompletableFuture.completedFuture(call.answers().read(recorded));
    }
    CompletableFuture<ChatResponse> sent = send(model);
    // A cancellation does not travel up by itself.
    var unused = result.whenComplete((answer, failure) -> sent.cancel(true));
    return sent.whenComplete(
            (answer, failure) -> {
              if (failure != null) {
                turn.failed(Causes.unwrap(failure));
              }
            })
        .thenCompose(
            answer ->
                call.onOwnThread(
                    () -> turn.awaitRecord(answer, call.answers()::write, call.answers()::read)));
  }

  private static CompletableFuture<ChatResponse> send(
      Supplier<CompletableFuture<ChatResponse>> model) {
    try {
      return model.get();
    } catch (RuntimeException failure) {
      return CompletableFuture.failedFuture(failure);
    }
  }

  @Override
  public ChatRequestParameters defaultRequestParameters() {
    return target.defaultRequestParameters();
  }

  @Override
  public List<ChatModelListener> listeners() {
    return target.listeners();
  }

  @Override
  public ModelProvider provider() {
    return target.provider();
  }

  @Override
  public Set<Capability> supportedCapabilities() {
    return target.supportedCapabilities();
  }
}
