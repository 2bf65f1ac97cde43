package dev.agentresilience.langchain4j;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.ToolCall;
import dev.agentresilience.call.SentRequests;
import dev.agentresilience.langchain4j.http.CheckedRequest;
import dev.agentresilience.langchain4j.http.ResponseHeaders;
import dev.agentresilience.model.GuardedModel;
import dev.agentresilience.model.GuardedModel.Tokens;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ChatRequestParameters;
import dev.langchain4j.model.chat.response.ChatModelStreamingEvent;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import java.lang.reflect.Method;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ClassUtils;

/** Makes each round trip of a LangChain4j model one guarded call. */
final class ModelInterceptor implements MethodInterceptor {
  private static final Set<String> ROUND_TRIPS =
      Set.of("chat", "chatAsync", "doChat", "doChatAsync");

  private final GuardedModel guard;

  ModelInterceptor(GuardedModel guard) {
    this.guard = guard;
  }

  @Override
  @SuppressWarnings("NullAway") // On JDK 17 it cannot see that Spring takes null arguments.
  public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
    Method method = invocation.getMethod();
    if (!ROUND_TRIPS.contains(method.getName()) || method.getParameterCount() == 0) {
      return invocation.proceed();
    }
    ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
    Object model = requireNonNull(call.getThis());
    @Nullable Object[] arguments = call.getArguments();
    ChatRequest request = arguments[0] instanceof ChatRequest given ? given : null;
    Method own = ClassUtils.getMostSpecificMethod(method, model.getClass());
    // These overloads only build a request, and would send it past the proxy.
    if (request == null && own.getDeclaringClass() == ChatModel.class) {
      return AopUtils.invokeJoinpointUsingReflection(
          new Via((ChatModel) call.getProxy()), own, arguments);
    }
    if (request == null && own.getDeclaringClass() == StreamingChatModel.class) {
      return AopUtils.invokeJoinpointUsingReflection(
          new StreamingVia((StreamingChatModel) call.getProxy()), own, arguments);
    }
    ServiceCall service = ServiceCalls.current();
    ChatRequest sent =
        request == null
            ? null
            : TokenCounts.bounded(
                service == null ? request : BrokenToolCalls.emptiedIn(request),
                defaultsOf(model),
                guard.maxOutput());
    if (sent != null) {
      arguments[0] = sent;
    }
    Tokens tokens =
        sent == null
            ? new Tokens(0, -1, TokenCounts.modelOf(null, defaultsOf(model)))
            : TokenCounts.of(sent, defaultsOf(model));
    if (model instanceof StreamingChatModel streaming
        && method.getReturnType() == Flow.Publisher.class
        && sent != null) {
      return new EventPublisher(
          handler ->
              asStepOf(
                  service,
                  onAnswer -> {
                    GuardedStream stream = new GuardedStream(streaming, tokens, handler, onAnswer);
                    stream.start(guard, sent, attempt -> streaming.chat(sent, attempt));
                    return stream;
                  }));
    }
    return asStepOf(service, onAnswer -> roundTrip(call, model, tokens, onAnswer));
  }

  /** Outside an AI service the round trip gets null, as nobody waits for its answer. */
  @SuppressWarnings("NullAway") // On JDK 17 it cannot see the type argument's annotation.
  static <T extends @Nullable Object> T asStepOf(
      @Nullable ServiceCall service, Function<@Nullable Consumer<ChatResponse>, T> roundTrip) {
    return service == null ? roundTrip.apply(null) : service.askModel(roundTrip);
  }

  @SuppressWarnings("NullAway") // On JDK 17 it cannot see that Spring takes null arguments.
  private @Nullable Object roundTrip(
      ProxyMethodInvocation call,
      Object model,
      Tokens tokens,
      @Nullable Consumer<ChatResponse> onAnswer) {
    @Nullable Object[] arguments = call.getArguments();
    ChatRequest request = arguments[0] instanceof ChatRequest given ? given : null;
    if (model instanceof StreamingChatModel streaming
        && arguments[arguments.length - 1] instanceof StreamingChatResponseHandler handler) {
      new GuardedStream(streaming, tokens, handler, onAnswer)
          .start(
              guard,
              request,
              own -> {
                @Nullable Object[] replaced = arguments.clone();
                replaced[replaced.length - 1] = own;
                proceed((ProxyMethodInvocation) call.invocableClone(replaced));
              });
      return null;
    }
    if (call.getMethod().getReturnType() == CompletableFuture.class) {
      CompletableFuture<?> answered = askLater(guard, tokens, request, () -> proceedAsync(call));
      return onAnswer == null
          ? answered
          : after(answered, (answer, failure) -> report(answer, onAnswer));
    }
    Object answered = ask(guard, tokens, request, () -> proceed(call));
    report(answered, onAnswer);
    return answered;
  }

  static void report(@Nullable Object answer, @Nullable Consumer<ChatResponse> onAnswer) {
    if (onAnswer != null && answer instanceof ChatResponse whole) {
      onAnswer.accept(whole);
    }
  }

  /** Sends a request of a chat once for each attempt, until its response holds an answer. */
  static <T extends @Nullable Object> T ask(
      GuardedModel guard, Tokens tokens, @Nullable ChatRequest request, Supplier<T> model) {
    return guard.call(
        tokens,
        () -> new CheckedRequest(request).call(() -> send(model, ModelInterceptor::recordUsage)));
  }

  /** As {@link #ask}, with no thread that waits. */
  static <T> CompletableFuture<T> askLater(
      GuardedModel guard,
      Tokens tokens,
      @Nullable ChatRequest request,
      Supplier<CompletableFuture<T>> model) {
    return guard.future(
        tokens,
        () ->
            new CheckedRequest(request)
                .future(() -> sendAsync(model, ModelInterceptor::recordUsage)));
  }

  /** Makes one attempt's request, and records its usage or its error's headers. */
  static <T extends @Nullable Object> T send(
      Supplier<T> request, BiConsumer<ToolCall, Object> recordUsage) {
    try {
      T answer = request.get();
      if (answer != null) {
        recordUsage.accept(ToolCall.current(), answer);
      }
      return answer;
    } catch (RuntimeException failure) {
      ResponseHeaders.keep(failure, SentRequests.ofThisAttempt());
      throw failure;
    }
  }

  /** As {@link #send}, with no thread that waits. */
  static <T> CompletableFuture<T> sendAsync(
      Supplier<CompletableFuture<T>> request, BiConsumer<ToolCall, Object> recordUsage) {
    ToolCall attempt = ToolCall.current();
    SentRequests sent = SentRequests.ofThisAttempt();
    return after(
        request.get(),
        (answer, failure) -> {
          ResponseHeaders.keep(failure, sent);
          recordUsage.accept(attempt, answer);
        });
  }

  static <T> CompletableFuture<T> after(
      CompletableFuture<T> sent, BiConsumer<T, Throwable> action) {
    CompletableFuture<T> done = sent.whenComplete(action);
    // A cancellation does not travel up by itself.
    var unused = done.whenComplete((answer, failure) -> sent.cancel(true));
    return done;
  }

  private static @Nullable ChatRequestParameters defaultsOf(Object model) {
    return model instanceof ChatModel blocking
        ? blocking.defaultRequestParameters()
        : ((StreamingChatModel) model).defaultRequestParameters();
  }

  private static void recordUsage(ToolCall attempt, @Nullable Object answer) {
    if (answer instanceof ChatResponse response) {
      TokenCounts.recordUsage(attempt, response);
    }
  }

  static CompletableFuture<?> proceedAsync(ProxyMethodInvocation call) {
    return (CompletableFuture<?>) requireNonNull(proceed(call));
  }

  /** On a copy, since each attempt proceeds anew. */
  static @Nullable Object proceed(ProxyMethodInvocation call) {
    try {
      return call.invocableClone().proceed();
    } catch (RuntimeException | Error unchanged) {
      throw unchanged;
    } catch (Throwable undeclared) {
      throw new UndeclaredThrowableException(undeclared);
    }
  }

  private record Via(ChatModel proxy) implements ChatModel {
    @Override
    public ChatResponse chat(ChatRequest request) {
      return proxy.chat(request);
    }

    @Override
    public CompletableFuture<ChatResponse> chatAsync(ChatRequest request) {
      return proxy.chatAsync(request);
    }
  }

  private record StreamingVia(StreamingChatModel proxy) implements StreamingChatModel {
    @Override
    public void chat(ChatRequest request, StreamingChatResponseHandler handler) {
      proxy.chat(request, handler);
    }

    @Override
    public Flow.Publisher<ChatModelStreamingEvent> chat(ChatRequest request) {
      return proxy.chat(request);
    }
  }
}
