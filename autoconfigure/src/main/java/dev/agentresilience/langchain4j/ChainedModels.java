package dev.agentresilience.langchain4j;

import static java.util.Objects.requireNonNullElseGet;

import dev.agentresilience.failure.Causes;
import dev.agentresilience.langchain4j.chain.ChainRequest;
import dev.agentresilience.langchain4j.chain.ChainedModel;
import dev.agentresilience.model.Guarded;
import dev.agentresilience.model.GuardedModel.Tokens;
import dev.agentresilience.model.ModelChain;
import dev.langchain4j.model.ModelProvider;
import dev.langchain4j.model.chat.Capability;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.ChatRequestOptions;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ChatRequestParameters;
import dev.langchain4j.model.chat.response.ChatModelStreamingEvent;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.CompleteToolCall;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import dev.langchain4j.model.chat.response.StreamingHandle;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/**
 * The chain of {@code chat.models} as one of LangChain4j's models. It sits below an AI service's
 * loop of tool calls, so a change of model invokes no tool again.
 */
public abstract class ChainedModels implements Guarded {
  private final ModelChain chain;
  private final List<ChainedModel> models;

  private ChainedModels(ModelChain chain, BeanFactory beans) {
    this.chain = chain;
    models =
        chain.models().stream()
            .map(
                guard ->
                    ChainedModel.of(guard, Guarded.unwrap(beans.getBean(guard.entry().bean()))))
            .toList();
  }

  ChainRequest begin(ChatRequest request) {
    return new ChainRequest(chain, models, request);
  }

  public ChatRequestParameters defaultRequestParameters() {
    return models.get(0).defaults();
  }

  public ModelProvider provider() {
    return models.get(0).provider();
  }

  /** An AI service words its request by these, before it is known which model will answer. */
  public Set<Capability> supportedCapabilities() {
    Set<Capability> common = EnumSet.allOf(Capability.class);
    models.forEach(model -> common.retainAll(model.capabilities()));
    return common;
  }

  private static ChatRequest sentOf(ChainRequest request) {
    ChainedModel model = request.model();
    return TokenCounts.bounded(request.current(), model.defaults(), model.guard().maxOutput());
  }

  private static Tokens tokensOf(ChainRequest request) {
    return TokenCounts.of(sentOf(request), request.model().defaults());
  }

  /** The chain of the listed {@code ChatModel} beans. */
  public static final class Blocking extends ChainedModels implements ChatModel {
    public Blocking(ModelChain chain, BeanFactory beans) {
      super(chain, beans);
    }

    @Override
    public ChatResponse doChat(ChatRequest request) {
      return chat(request);
    }

    @Override
    public CompletableFuture<ChatResponse> doChatAsync(ChatRequest request) {
      return chatAsync(request);
    }

    @Override
    public ChatResponse chat(ChatRequest request, ChatRequestOptions options) {
      return ModelInterceptor.asStepOf(
          ServiceCalls.current(),
          onAnswer -> {
            ChatResponse answer = ask(begin(request), options);
            ModelInterceptor.report(answer, onAnswer);
            return answer;
          });
    }

    private static ChatResponse ask(ChainRequest request, ChatRequestOptions options) {
      while (true) {
        try {
          ChatRequest sent = sentOf(request);
          return request.answered(
              ModelInterceptor.ask(
                  request.model().guard(),
                  tokensOf(request),
                  sent,
                  () -> request.blocking().chat(sent, options)));
        } catch (RuntimeException failure) {
          if (!request.goesOnAfter(failure)) {
            throw (RuntimeException) request.failure();
          }
        }
      }
    }

    @Override
    public CompletableFuture<ChatResponse> chatAsync(
        ChatRequest request, ChatRequestOptions options) {
      return ModelInterceptor.asStepOf(
          ServiceCalls.current(),
          onAnswer -> {
            CompletableFuture<ChatResponse> result = new CompletableFuture<>();
            askLater(begin(request), options, result);
            return ModelInterceptor.after(
                result, (answer, failure) -> ModelInterceptor.report(answer, onAnswer));
          });
    }

    /** A guard's future completes in the caller's context, so the next model is in its run too. */
    private static void askLater(
        ChainRequest request, ChatRequestOptions options, CompletableFuture<ChatResponse> result) {
      ChatRequest sent = sentOf(request);
      ChatModel model = request.blocking();
      CompletableFuture<ChatResponse> asked =
          ModelInterceptor.askLater(
              request.model().guard(),
              tokensOf(request),
              sent,
              () -> model.chatAsync(sent, options));
      var unusedCancellation = result.whenComplete((answer, failure) -> asked.cancel(true));
      var unused =
          asked
              .handle(
                  (answer, failure) -> {
                    if (failure == null) {
                      result.complete(request.answered(answer));
                    } else if (result.isDone()) {
                      return false;
                    } else if (request.goesOnAfter(Causes.unwrap(failure))) {
                      askLater(request, options, result);
                    } else {
                      result.completeExceptionally(request.failure());
                    }
                    return true;
                  })
              .exceptionally(fault -> result.completeExceptionally(Causes.unwrap(fault)));
    }
  }

  /** The chain of the listed {@code StreamingChatModel} beans. */
  public static final class Streaming extends ChainedModels implements StreamingChatModel {
    public Streaming(ModelChain chain, BeanFactory beans) {
      super(chain, beans);
    }

    @Override
    public void doChat(ChatRequest request, StreamingChatResponseHandler handler) {
      chat(request, handler);
    }

    @Override
    public Flow.Publisher<ChatModelStreamingEvent> doChat(ChatRequest request) {
      return chat(request);
    }

    @Override
    public void chat(
        ChatRequest request, ChatRequestOptions options, StreamingChatResponseHandler handler) {
      start(ServiceCalls.current(), request, options, handler);
    }

    @Override
    public Flow.Publisher<ChatModelStreamingEvent> chat(ChatRequest request) {
      ServiceCall service = ServiceCalls.current();
      return new EventPublisher(
          handler -> start(service, request, ChatRequestOptions.EMPTY, handler));
    }

    private StreamingHandle start(
        @Nullable ServiceCall service,
        ChatRequest request,
        ChatRequestOptions options,
        StreamingChatResponseHandler handler) {
      return ModelInterceptor.asStepOf(
          service,
          onAnswer -> {
            ChainStream stream = new ChainStream(begin(request), options, handler, onAnswer);
            stream.ask();
            return stream;
          });
    }
  }

  /** One streamed round trip, which moves to the next model only before its first event. */
  private static final class ChainStream extends PartialEvents implements StreamingHandle {
    private final ChainRequest request;
    private final ChatRequestOptions options;
    private final @Nullable Consumer<ChatResponse> onAnswer;
    private volatile @Nullable GuardedStream current;
    private volatile @Nullable ChatResponse reported;
    private volatile boolean begun;
    private volatile boolean cancelled;

    ChainStream(
        ChainRequest request,
        ChatRequestOptions options,
        StreamingChatResponseHandler caller,
        @Nullable Consumer<ChatResponse> onAnswer) {
      super(caller);
      this.request = request;
      this.options = options;
      this.onAnswer = onAnswer;
    }

    void ask() {
      ChatRequest sent = sentOf(request);
      StreamingChatModel model = request.streaming();
      GuardedStream next =
          new GuardedStream(model, tokensOf(request), this, onAnswer == null ? null : this::report);
      current = next;
      if (!cancelled) {
        next.start(request.model().guard(), sent, attempt -> model.chat(sent, options, attempt));
      }
    }

    /** The caller must get the very object, by which a conversation counts an answer once. */
    private void report(ChatResponse whole) {
      reported = request.answered(whole);
      ModelInterceptor.report(reported, onAnswer);
    }

    @Override
    StreamingHandle callersHandle() {
      return this;
    }

    @Override
    void forward(String text, @Nullable StreamingHandle handle, Runnable callback) {
      begun = true;
      callback.run();
    }

    @Override
    public void onCompleteToolCall(CompleteToolCall call) {
      forward("", null, () -> caller.onCompleteToolCall(call));
    }

    @Override
    public void onCompleteResponse(ChatResponse whole) {
      ChatResponse answer = requireNonNullElseGet(reported, () -> request.answered(whole));
      forward("", null, () -> caller.onCompleteResponse(answer));
    }

    @Override
    public void onError(Throwable failure) {
      if (begun) {
        caller.onError(failure);
      } else if (!request.goesOnAfter(failure)) {
        caller.onError(request.failure());
      } else {
        try {
          ask();
        } catch (RuntimeException fault) {
          caller.onError(fault);
        }
      }
    }

    @Override
    public void cancel() {
      cancelled = true;
      GuardedStream running = current;
      if (running != null) {
        running.cancel();
      }
    }

    @Override
    public boolean isCancelled() {
      return cancelled;
    }
  }
}
