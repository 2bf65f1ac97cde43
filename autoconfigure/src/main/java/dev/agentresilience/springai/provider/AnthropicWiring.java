package dev.agentresilience.springai.provider;

import org.springframework.ai.anthropic.http.okhttp.AnthropicHttpClientBuilderCustomizer;
import org.springframework.ai.anthropic.http.okhttp.SpringAiAnthropicHttpClient;

/** Adds the {@link SdkInterceptor} to the clients of Anthropic's SDK. */
public final class AnthropicWiring implements AnthropicHttpClientBuilderCustomizer {
  @Override
  public void customize(SpringAiAnthropicHttpClient.Builder builder) {
    builder.interceptor(new SdkInterceptor(AnthropicReader::ioFailure));
  }
}
