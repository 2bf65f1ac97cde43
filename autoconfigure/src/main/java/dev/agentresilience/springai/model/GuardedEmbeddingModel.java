package dev.agentresilience.springai.model;

import dev.agentresilience.ToolCall;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.call.CurrentToolCall;
import dev.agentresilience.model.GuardedModel;
import dev.agentresilience.model.GuardedModel.Tokens;
import dev.agentresilience.quota.TokenEstimate;
import dev.agentresilience.spend.BilledTokens;
import dev.agentresilience.springai.provider.Dialect;
import dev.agentresilience.springai.provider.RoundTrip;
import dev.agentresilience.springai.provider.TokenUsages;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.metadata.Usage;
import org.springframework.ai.document.Document;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.ai.embedding.EmbeddingOptions;
import org.springframework.ai.embedding.EmbeddingRequest;
import org.springframework.ai.embedding.EmbeddingResponse;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The guard of an {@code EmbeddingModel} bean. The inherited methods split documents into batches
 * and come to {@link #call} with each, so a failure repeats only its batch.
 */
final class GuardedEmbeddingModel implements EmbeddingModel {
  private final GuardedModel guard;
  private final EmbeddingModel bean;
  private final boolean hasSdk;
  private final @Nullable String ownModel;
  private volatile int dimensions = -1;

  GuardedEmbeddingModel(GuardedModel guard, EmbeddingModel bean) {
    this.guard = guard;
    this.bean = bean;
    hasSdk = Dialect.is(bean, "org.springframework.ai.openai.OpenAiEmbeddingModel");
    // The interface has no options, but most models have this getter.
    Method options = ClassUtils.getMethodIfAvailable(bean.getClass(), "getOptions");
    ownModel =
        options != null
                && Modifier.isPublic(options.getDeclaringClass().getModifiers())
                && ReflectionUtils.invokeMethod(options, bean) instanceof EmbeddingOptions own
            ? own.getModel()
            : null;
  }

  @Override
  public EmbeddingResponse call(EmbeddingRequest request) {
    return guarded(
        request.getInstructions().stream().mapToLong(TokenEstimate::of).sum(),
        request.getOptions(),
        () -> {
          EmbeddingResponse response = bean.call(request);
          Usage usage = response.getMetadata().getUsage();
          if (TokenUsages.isReported(usage)) {
            long input = TokenUsages.count(usage.getPromptTokens());
            ToolCall.current().recordUsage(input, 0);
            CurrentToolCall.recordBill(
                ToolCall.current(),
                new BilledTokens(response.getMetadata().getModel(), input, 0, 0, 0));
          }
          if (response.getResults().isEmpty() && !request.getInstructions().isEmpty()) {
            throw new TransientToolException("The model's response holds no embedding");
          }
          return response;
        });
  }

  @Override
  public float[] embed(Document document) {
    String content = getEmbeddingContent(document);
    // OpenAI's own method makes just this request, but drops the usage.
    return hasSdk && content != null
        ? embed(content)
        : guarded(TokenEstimate.of(content), null, () -> bean.embed(document));
  }

  @Override
  public @Nullable String getEmbeddingContent(Document document) {
    return bean.getEmbeddingContent(document);
  }

  /** A model may have to ask its provider. */
  @Override
  public int dimensions() {
    if (dimensions < 0) {
      dimensions = guard.call(Tokens.NONE, () -> new RoundTrip(false).block(bean::dimensions));
    }
    return dimensions;
  }

  private <T> T guarded(long inputTokens, @Nullable EmbeddingOptions options, Supplier<T> request) {
    String model = Tokens.nameOf(options == null ? null : options.getModel(), ownModel);
    return guard.call(
        new Tokens(inputTokens, 0, model), () -> new RoundTrip(hasSdk).block(request));
  }
}
