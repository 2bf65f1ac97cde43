package dev.agentresilience.springai.provider;

import org.springframework.ai.openai.http.okhttp.OpenAiHttpClientBuilderCustomizer;
import org.springframework.ai.openai.http.okhttp.SpringAiOpenAiHttpClient;

/** Adds the {@link SdkInterceptor} to the clients of OpenAI's SDK. */
public final class OpenAiWiring implements OpenAiHttpClientBuilderCustomizer {
  @Override
  public void customize(SpringAiOpenAiHttpClient.Builder builder) {
    builder.interceptor(new SdkInterceptor(OpenAiReader::ioFailure));
  }
}
