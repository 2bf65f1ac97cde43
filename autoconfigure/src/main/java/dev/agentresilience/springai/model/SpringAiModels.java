package dev.agentresilience.springai.model;

import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.engine.CurrentOperation;
import dev.agentresilience.model.ModelKind;
import dev.agentresilience.model.ModelType;
import dev.agentresilience.springai.provider.ModelRetryDisabler;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Flux;

/** Spring AI's interfaces for models, and what guards a bean of each. */
public final class SpringAiModels {
  private SpringAiModels() {}

  public static List<ModelType> types(BeanFactory beans) {
    return List.of(
        new ModelType(
            ChatModel.class,
            ModelKind.CHAT,
            ModelRetryDisabler::stop,
            (model, alone, isGuardedBy) ->
                new Forwarding(
                    ChatModel.class,
                    new GuardedChatModel(alone, beans, name -> (ChatModel) model),
                    isGuardedBy)),
        new ModelType(
            EmbeddingModel.class,
            ModelKind.EMBEDDING,
            ModelRetryDisabler::stop,
            (model, alone, isGuardedBy) ->
                new Forwarding(
                    EmbeddingModel.class,
                    new GuardedEmbeddingModel(alone.models().get(0), (EmbeddingModel) model),
                    isGuardedBy)));
  }

  /** Sends the calls of the interface's methods to the guarded model. */
  private record Forwarding(Class<?> api, Object guarded, Predicate<@Nullable ToolSpec> isGuardedBy)
      implements MethodInterceptor {

    @Override
    @SuppressWarnings("NullAway") // On JDK 17 it cannot see that Spring takes null arguments.
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
      Method called = call.getMethod();
      Method method =
          ClassUtils.getMethodIfAvailable(api, called.getName(), called.getParameterTypes());
      if (method == null) {
        return call.proceed();
      }
      Object result = AopUtils.invokeJoinpointUsingReflection(guarded, method, call.getArguments());
      if (!(result instanceof Flux<?> stream)) {
        return result;
      }
      // A wrapper can build this stream on a thread of its own, and subscribe to it in its attempt.
      return Flux.<Object>deferContextual(
          context ->
              isGuardedBy.test(CurrentOperation.in(key -> context.getOrDefault(key, null)))
                  ? Flux.<Object>from(
                      (Flux<?>)
                          Objects.requireNonNull(
                              ReflectionUtils.invokeMethod(
                                  method, call.getThis(), call.getArguments())))
                  : Flux.<Object>from(stream));
    }
  }
}
