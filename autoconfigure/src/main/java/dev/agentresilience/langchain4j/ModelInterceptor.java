package dev.agentresilience.langchain4j;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.ToolCall;
import dev.agentresilience.model.GuardedModel;
import dev.agentresilience.model.GuardedModel.Tokens;
import dev.langchain4j.model.ModelProvider;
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
        service == null || request == null ? request : BrokenToolCalls.emptiedIn(request);
    if (sent != null) {
      arguments[0] = sent;
    }
    return inRunOf(service, () -> roundTrip(call, model, sent, service));
  }

  private static <T extends @Nullable Object> T inRunOf(
      @Nullable ServiceCall service, Supplier<T> roundTrip) {
    return service == null ? roundTrip.get() : service.inRun(roundTrip);
  }

  @SuppressWarnings("NullAway") // On JDK 17 it cannot see that Spring takes null arguments.
  private @Nullable Object roundTrip(
      ProxyMethodInvocation call,
      Object model,
      @Nullable ChatRequest request,
      @Nullable ServiceCall service) {
    Tokens tokens =
        request == null ? new Tokens(0, -1) : TokenCounts.of(request, defaultsOf(model));
    @Nullable Object[] arguments = call.getArguments();
    Class<?> returns = call.getMethod().getReturnType();
    if (model instanceof StreamingChatModel streaming) {
      if (arguments[arguments.length - 1] instanceof StreamingChatResponseHandler handler) {
        stream(streaming, tokens, handler, service)
            .start(
                guard,
                own -> {
                  @Nullable Object[] replaced = arguments.clone();
                  replaced[replaced.length - 1] = own;
                  proceed(call.invocableClone(replaced));
                });
        return null;
      }
      if (returns == Flow.Publisher.class && request != null) {
        return new EventPublisher(
            handler ->
                inRunOf(
                    service,
                    () -> {
                      GuardedStream stream = stream(streaming, tokens, handler, service);
                      stream.start(guard, own -> streaming.chat(request, own));
                      return stream;
                    }));
      }
    }
    if (returns == CompletableFuture.class) {
      return guard.future(
          tokens,
          () -> settled((CompletableFuture<?>) requireNonNull(proceed(call.invocableClone()))));
    }
    return guard.call(
        tokens,
        () -> {
          Object answer = proceed(call.invocableClone());
          settle(ToolCall.current(), answer);
          return answer;
        });
  }

  private static <T> CompletableFuture<T> settled(CompletableFuture<T> sent) {
    ToolCall attempt = ToolCall.current();
    CompletableFuture<T> settled = sent.whenComplete((answer, failure) -> settle(attempt, answer));
    // A cancellation does not travel up by itself.
    var unused = settled.whenComplete((answer, failure) -> sent.cancel(true));
    return settled;
  }

  private static GuardedStream stream(
      StreamingChatModel model,
      Tokens tokens,
      StreamingChatResponseHandler handler,
      @Nullable ServiceCall service) {
    ModelProvider provider = model.provider();
    return new GuardedStream(
        handler,
        tokens,
        provider == ModelProvider.OPEN_AI || provider == ModelProvider.ANTHROPIC,
        service);
  }

  private static @Nullable ChatRequestParameters defaultsOf(Object model) {
    return model instanceof ChatModel blocking
        ? blocking.defaultRequestParameters()
        : ((StreamingChatModel) model).defaultRequestParameters();
  }

  private static void settle(ToolCall attempt, @Nullable Object answer) {
    if (answer instanceof ChatResponse response) {
      TokenCounts.settle(attempt, response);
    }
  }

  static @Nullable Object proceed(MethodInvocation attempt) {
    try {
      return attempt.proceed();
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
