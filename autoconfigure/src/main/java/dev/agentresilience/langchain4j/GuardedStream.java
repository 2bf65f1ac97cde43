package dev.agentresilience.langchain4j;

import dev.agentresilience.langchain4j.http.CheckedRequest;
import dev.agentresilience.model.GuardedModel;
import dev.agentresilience.model.GuardedModel.Tokens;
import dev.langchain4j.model.ModelProvider;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import dev.langchain4j.model.chat.response.StreamingHandle;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One streamed round trip as its caller sees it, whatever the number of attempts. */
final class GuardedStream implements StreamingHandle {
  final StreamingChatResponseHandler caller;
  final Tokens tokens;

  final ModelProvider provider;

  /** Takes the whole answer before its last tool call is passed on; null outside an AI service. */
  final @Nullable Consumer<ChatResponse> onAnswer;

  private volatile boolean cancelled;
  private volatile @Nullable CompletableFuture<ChatResponse> call;
  private volatile @Nullable StreamAttempt attempt;

  GuardedStream(
      StreamingChatModel model,
      Tokens tokens,
      StreamingChatResponseHandler caller,
      @Nullable Consumer<ChatResponse> onAnswer) {
    this.onAnswer = onAnswer;
    this.caller = caller;
    this.tokens = tokens;
    provider = model.provider();
  }

  /**
   * Begins it.
   *
   * @param send makes one request, which reports to the handler that it is given
   */
  void start(
      GuardedModel guard,
      @Nullable ChatRequest request,
      Consumer<StreamingChatResponseHandler> send) {
    CompletableFuture<ChatResponse> started =
        guard.callbacks(
            tokens,
            () -> {
              CheckedRequest checked = new CheckedRequest(request);
              StreamAttempt next = new StreamAttempt(this, checked);
              attempt = next;
              checked.stream(() -> send.accept(next));
              return next.answer;
            });
    call = started;
    // An AI service runs its tools in this callback, so it comes after the attempt and its permit.
    var unused = started.whenComplete(this::ended);
    if (cancelled) {
      started.cancel(true);
    }
  }

  private void ended(@Nullable ChatResponse answer, @Nullable Throwable failure) {
    if (cancelled) {
      return;
    }
    if (failure != null) {
      caller.onError(failure);
    } else {
      callHandler(() -> caller.onCompleteResponse(answer));
    }
  }

  /**
   * As in LangChain4j, what a callback throws goes to the handler, and is no fault of the model.
   */
  void callHandler(Runnable callback) {
    try {
      callback.run();
    } catch (RuntimeException callersOwn) {
      caller.onError(callersOwn);
    }
  }

  @Override
  public void cancel() {
    cancelled = true;
    StreamAttempt running = attempt;
    if (running != null) {
      running.recordEstimatedUsage();
    }
    CompletableFuture<ChatResponse> started = call;
    if (started != null) {
      started.cancel(true);
    }
  }

  @Override
  public boolean isCancelled() {
    return cancelled;
  }
}
