package dev.agentresilience.providers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.genai.Client;
import com.google.genai.types.GenerateContentConfig;
import com.google.genai.types.HttpOptions;
import com.google.genai.types.HttpRetryOptions;
import dev.agentresilience.autoconfigure.AgentResilienceHttpAutoConfiguration;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.URI;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.anthropic.autoconfigure.AnthropicChatAutoConfiguration;
import org.springframework.ai.model.google.genai.autoconfigure.chat.GoogleGenAiChatAutoConfiguration;
import org.springframework.ai.model.ollama.autoconfigure.OllamaApiAutoConfiguration;
import org.springframework.ai.model.ollama.autoconfigure.OllamaChatAutoConfiguration;
import org.springframework.ai.model.openai.autoconfigure.OpenAiChatAutoConfiguration;
import org.springframework.ai.model.tool.autoconfigure.ToolCallingAutoConfiguration;
import org.springframework.ai.retry.autoconfigure.SpringAiRetryAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.http.client.autoconfigure.HttpClientAutoConfiguration;
import org.springframework.boot.http.client.autoconfigure.imperative.ImperativeHttpClientAutoConfiguration;
import org.springframework.boot.restclient.autoconfigure.RestClientAutoConfiguration;
import org.springframework.boot.webclient.autoconfigure.WebClientAutoConfiguration;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.http.nio.netty.NettyNioAsyncHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.retries.api.BackoffStrategy;
import software.amazon.awssdk.services.bedrockruntime.BedrockRuntimeAsyncClient;
import software.amazon.awssdk.services.bedrockruntime.BedrockRuntimeAsyncClientBuilder;
import software.amazon.awssdk.services.bedrockruntime.BedrockRuntimeClient;
import software.amazon.awssdk.services.bedrockruntime.model.BedrockRuntimeException;

/**
 * The retries of auto-configured models and of AWS's client are off in a round trip, and only
 * there.
 */
class OwnRetriesTest {
  @RegisterExtension final Apps apps = new Apps();
  @AutoClose final ProviderServer server = new ProviderServer(Provider.ALL);

  OwnRetriesTest() throws IOException {}

  @ParameterizedTest
  @CsvSource({"anthropic, anthropic", "openai, openai", "gemini, google-genai", "ollama, ollama"})
  void anAutoConfiguredModelSendsExactlyItsAttempts(String name, String module) {
    App app = autoConfigured(name, module);
    ChatModel model = app.get(ChatModel.class);

    assertThatThrownBy(() -> model.call("Hi"));
    assertThat(server.requests).hasSize(3);
    assertThat(app.get(MeterRegistry.class).get("agent.wire.requests").counter().count())
        .isEqualTo(3);

    assertThatThrownBy(() -> model.stream("Hi").blockLast());
    assertThat(server.requests).hasSize(6);

    server.then(Provider.named(name));
    assertThat(model.call("Hi")).isEqualTo("Done");
  }

  @Test
  void geminisClientKeepsItsRetriesOutsideARoundTrip() {
    Client client = autoConfigured("gemini", "google-genai").get(Client.class);
    HttpRetryOptions quickly = HttpRetryOptions.builder().initialDelay(0.001).build();
    GenerateContentConfig config =
        GenerateContentConfig.builder()
            .httpOptions(HttpOptions.builder().retryOptions(quickly).build())
            .build();

    assertThatThrownBy(() -> client.models.generateContent("gemini", "Hi", config));

    assertThat(server.requests).hasSize(5);
  }

  @Test
  void aModelOnBedrocksClientsSendsExactlyItsAttempts() {
    // Every provider is down, and AWS's client reads a 503 whatever its body.
    URI endpoint = URI.create(server.url(Provider.named("ollama")));
    try (var blocking = local(BedrockRuntimeClient.builder(), endpoint);
        var streaming = local(onHttp1(), endpoint)) {
      OnBedrock bean = new OnBedrock(blocking, streaming);
      ChatModel model =
          apps.of()
              .bean("bedrock", ChatModel.class, bean)
              .domain("model", "retry.initial-delay=1ms")
              .start()
              .get(ChatModel.class);

      assertThatThrownBy(() -> model.call("Hi")).isInstanceOf(BedrockRuntimeException.class);
      assertThat(server.requests).hasSize(3);
      assertThatThrownBy(() -> model.stream("Hi").blockLast())
          .isInstanceOf(BedrockRuntimeException.class);
      assertThat(server.requests).hasSize(6);

      assertThatThrownBy(() -> bean.call("Hi"));
      assertThat(server.requests).hasSize(6 + 4);
    }
  }

  static BedrockRuntimeAsyncClientBuilder onHttp1() {
    return BedrockRuntimeAsyncClient.builder()
        .httpClientBuilder(
            NettyNioAsyncHttpClient.builder()
                .protocol(software.amazon.awssdk.http.Protocol.HTTP1_1));
  }

  static <C> C local(AwsClientBuilder<?, C> builder, URI endpoint) {
    builder.endpointOverride(endpoint);
    builder.region(Region.US_EAST_1);
    builder.credentialsProvider(
        StaticCredentialsProvider.create(AwsBasicCredentials.create("test", "test")));
    builder.overrideConfiguration(
        client ->
            client.retryStrategy(
                retry -> retry.maxAttempts(4).backoffStrategy(BackoffStrategy.retryImmediately())));
    return builder.build();
  }

  /** An application's own model. It only ever meets an outage. */
  static class OnBedrock implements ChatModel {
    private final BedrockRuntimeClient blocking;
    private final BedrockRuntimeAsyncClient streaming;

    OnBedrock(BedrockRuntimeClient blocking, BedrockRuntimeAsyncClient streaming) {
      this.blocking = blocking;
      this.streaming = streaming;
    }

    @Override
    public ChatResponse call(Prompt prompt) {
      throw new AssertionError(blocking.converse(request -> request.modelId("claude")));
    }

    @Override
    public Flux<ChatResponse> stream(Prompt prompt) {
      return Flux.defer(
          () ->
              Mono.fromFuture(streaming.converse(request -> request.modelId("claude")))
                  .thenMany(Flux.empty()));
    }
  }

  private App autoConfigured(String name, String module) {
    String url = server.url(Provider.named(name));
    return apps.of(SpringAi.class)
        // Spring AI has no key for its address.
        .bean(Client.class, Provider.geminiClient(url))
        .properties(
            "spring.ai.model.chat=" + module,
            "spring.ai.anthropic.base-url=" + url,
            "spring.ai.anthropic.api-key=test",
            "spring.ai.openai.base-url=" + url,
            "spring.ai.openai.api-key=test",
            "spring.ai.google.genai.chat.model=gemini-3-flash-preview",
            "spring.ai.ollama.base-url=" + url)
        .domain("model", "retry.initial-delay=1ms")
        .start();
  }

  @ImportAutoConfiguration({
    AnthropicChatAutoConfiguration.class,
    OpenAiChatAutoConfiguration.class,
    GoogleGenAiChatAutoConfiguration.class,
    OllamaApiAutoConfiguration.class,
    OllamaChatAutoConfiguration.class,
    SpringAiRetryAutoConfiguration.class,
    ToolCallingAutoConfiguration.class,
    AgentResilienceHttpAutoConfiguration.class,
    HttpClientAutoConfiguration.class,
    ImperativeHttpClientAutoConfiguration.class,
    RestClientAutoConfiguration.class,
    WebClientAutoConfiguration.class
  })
  static class SpringAi {}
}
