package dev.agentresilience.langchain4j;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.ToolCall;
import dev.agentresilience.call.CurrentToolCall;
import dev.agentresilience.model.GuardedModel;
import dev.agentresilience.model.GuardedModel.Tokens;
import dev.agentresilience.quota.TokenEstimate;
import dev.agentresilience.spend.BilledTokens;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.langchain4j.model.embedding.request.EmbeddingInput;
import dev.langchain4j.model.embedding.request.EmbeddingRequest;
import dev.langchain4j.model.embedding.response.EmbeddingResponse;
import dev.langchain4j.model.output.Response;
import dev.langchain4j.model.output.TokenUsage;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** Makes each call of a LangChain4j embedding model one guarded call. */
final class EmbeddingInterceptor implements MethodInterceptor {
  private static final Set<String> ROUND_TRIPS =
      Set.of("embed", "embedAll", "embedAsync", "doEmbed", "doEmbedAsync");

  private final GuardedModel guard;
  private volatile @Nullable Object dimension;

  EmbeddingInterceptor(GuardedModel guard) {
    this.guard = guard;
  }

  @Override
  @SuppressWarnings("NullAway") // On JDK 17 it cannot see the type argument's annotation.
  public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
    ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
    Method method = call.getMethod();
    if (method.getName().equals("dimension")) {
      return dimension(call);
    }
    if (method.getName().startsWith("addListener")
        && method.getDeclaringClass() == EmbeddingModel.class) {
      // It returns a model around the one that it runs on, which must be the proxy.
      return MethodHandles.privateLookupIn(EmbeddingModel.class, MethodHandles.lookup())
          .unreflectSpecial(method, EmbeddingModel.class)
          .invoke(call.getProxy(), call.getArguments()[0]);
    }
    if (!ROUND_TRIPS.contains(method.getName()) || method.getParameterCount() == 0) {
      return call.proceed();
    }
    Object input = call.getArguments()[0];
    String own = ((EmbeddingModel) requireNonNull(call.getThis())).modelName();
    String model =
        Tokens.nameOf(
            input instanceof EmbeddingRequest request ? request.modelName() : null,
            // LangChain4j's word for a model that does not say.
            "unknown".equals(own) ? null : own);
    Tokens tokens = new Tokens(estimate(input), 0, model);
    if (method.getReturnType() == CompletableFuture.class) {
      return guard.future(
          tokens,
          () ->
              ModelInterceptor.sendAsync(
                  () -> ModelInterceptor.proceedAsync(call), EmbeddingInterceptor::recordUsage));
    }
    return guard.call(
        tokens,
        () ->
            ModelInterceptor.send(
                () -> ModelInterceptor.proceed(call), EmbeddingInterceptor::recordUsage));
  }

  /** A model may have to ask its provider. */
  private @Nullable Object dimension(ProxyMethodInvocation call) {
    if (dimension == null) {
      dimension = guard.call(Tokens.NONE, () -> ModelInterceptor.proceed(call));
    }
    return dimension;
  }

  private static long estimate(@Nullable Object input) {
    if (input instanceof EmbeddingRequest request) {
      return estimate(request.inputs());
    }
    if (input instanceof List<?> all) {
      return all.stream().mapToLong(EmbeddingInterceptor::estimate).sum();
    }
    if (input instanceof EmbeddingInput one) {
      return estimate(one.text());
    }
    if (input instanceof TextSegment segment) {
      return estimate(segment.text());
    }
    return input instanceof String text ? TokenEstimate.of(text) : 0;
  }

  private static void recordUsage(ToolCall attempt, @Nullable Object answer) {
    TokenUsage usage =
        answer instanceof EmbeddingResponse response
            ? response.tokenUsage()
            : answer instanceof Response<?> response ? response.tokenUsage() : null;
    if (usage != null && usage.inputTokenCount() != null) {
      long input = Math.max(0, usage.inputTokenCount());
      attempt.recordUsage(input, 0);
      CurrentToolCall.recordBill(attempt, new BilledTokens(null, input, 0, 0, 0));
    }
  }
}
