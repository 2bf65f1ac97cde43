package dev.agentresilience.springai.model;

import dev.agentresilience.ToolCall;
import dev.agentresilience.model.GuardedModel;
import dev.agentresilience.model.GuardedModel.Tokens;
import dev.agentresilience.springai.provider.Dialect;
import dev.agentresilience.springai.provider.RoundTrip;
import dev.agentresilience.springai.provider.TokenUsages;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.metadata.Usage;
import org.springframework.ai.document.Document;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.ai.embedding.EmbeddingRequest;
import org.springframework.ai.embedding.EmbeddingResponse;

/**
 * The guard of an {@code EmbeddingModel} bean. The inherited methods split documents into batches
 * and come to {@link #call} with each, so a failure repeats only its batch.
 */
final class GuardedEmbeddingModel implements EmbeddingModel {
  private final GuardedModel guard;
  private final EmbeddingModel bean;
  private final boolean hasSdk;
  private volatile int dimensions = -1;

  GuardedEmbeddingModel(GuardedModel guard, EmbeddingModel bean) {
    this.guard = guard;
    this.bean = bean;
    hasSdk = Dialect.is(bean, "org.springframework.ai.openai.OpenAiEmbeddingModel");
  }

  @Override
  public EmbeddingResponse call(EmbeddingRequest request) {
    return guarded(
        request.getInstructions().stream().mapToLong(TokenUsages::estimate).sum(),
        () -> {
          EmbeddingResponse response = bean.call(request);
          Usage usage = response.getMetadata().getUsage();
          if (TokenUsages.isReported(usage)) {
            ToolCall.current().recordUsage(TokenUsages.count(usage.getPromptTokens()), 0);
          }
          return response;
        });
  }

  @Override
  public float[] embed(Document document) {
    return guarded(TokenUsages.estimate(getEmbeddingContent(document)), () -> bean.embed(document));
  }

  @Override
  public @Nullable String getEmbeddingContent(Document document) {
    return bean.getEmbeddingContent(document);
  }

  /** A model may have to ask its provider. */
  @Override
  public int dimensions() {
    if (dimensions < 0) {
      dimensions = guard.call(new Tokens(0, 0), () -> new RoundTrip(false).block(bean::dimensions));
    }
    return dimensions;
  }

  private <T> T guarded(long inputTokens, Supplier<T> request) {
    return guard.call(new Tokens(inputTokens, 0), () -> new RoundTrip(hasSdk).block(request));
  }
}
