package dev.agentresilience.springai.pool;

import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import java.util.List;
import java.util.Map;
import org.springframework.ai.anthropic.AnthropicChatModel;
import org.springframework.ai.anthropic.AnthropicChatOptions;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.model.chat.client.autoconfigure.ChatClientAutoConfiguration;
import org.springframework.ai.model.tool.autoconfigure.ToolCallingAutoConfiguration;
import org.springframework.ai.openai.OpenAiChatModel;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Bean;

/** The model beans "a", "b" and "c" on a real SDK, each with a key of its own name. */
@ImportAutoConfiguration({ToolCallingAutoConfiguration.class, ChatClientAutoConfiguration.class})
public class PoolApps {
  @Value("${test.url}")
  String url;

  @Value("${test.sdk}")
  String sdk;

  @Bean
  ChatModel a() {
    return model("a");
  }

  @Bean
  ChatModel b() {
    return model("b");
  }

  @Bean
  ChatModel c() {
    return model("c");
  }

  private ChatModel model(String key) {
    Map<String, String> headers = Map.of("x-" + key, "secret");
    return sdk.equals("openai")
        ? OpenAiChatModel.builder()
            .options(
                OpenAiChatOptions.builder()
                    .baseUrl(url + "/v1")
                    .apiKey(key)
                    .customHeaders(headers)
                    .model("gpt")
                    .build())
            .build()
        : AnthropicChatModel.builder()
            .options(
                AnthropicChatOptions.builder()
                    .baseUrl(url)
                    .apiKey(key)
                    .customHeaders(headers)
                    .model("claude")
                    .build())
            .build();
  }

  /** The keys form one pool, each in a domain of its name. The SDK is "openai" or "anthropic". */
  public static App of(ModelProvider provider, String sdk, List<String> keys) {
    App app = App.of(PoolApps.class).properties("test.url=" + provider.url(), "test.sdk=" + sdk);
    for (String key : keys) {
      String entry = "chat.models[" + keys.indexOf(key) + "].";
      app.settings(entry + "bean=" + key, entry + "domain=" + key, entry + "pool=keys")
          .domain(key, "preset=model");
    }
    return app;
  }

  public static String keyOf(ModelProvider.Request request) {
    Map<String, String> headers = request.headers();
    return headers.getOrDefault("x-api-key", headers.get("authorization")).replace("Bearer ", "");
  }
}
