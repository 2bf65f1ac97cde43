package dev.agentresilience.providers;

import com.google.genai.Client;
import com.google.genai.types.HttpOptions;
import java.util.List;
import java.util.function.Function;
import org.springframework.ai.anthropic.AnthropicChatModel;
import org.springframework.ai.anthropic.AnthropicChatOptions;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.google.genai.GoogleGenAiChatModel;
import org.springframework.ai.google.genai.GoogleGenAiChatOptions;
import org.springframework.ai.ollama.OllamaChatModel;
import org.springframework.ai.ollama.api.OllamaApi;
import org.springframework.ai.ollama.api.OllamaChatOptions;
import org.springframework.ai.openai.OpenAiChatModel;
import org.springframework.ai.openai.OpenAiChatOptions;

/**
 * A provider, and how an application builds Spring AI's model for it by hand.
 *
 * @param model builds it for a base URL
 */
record Provider(
    String name,
    Protocol protocol,
    int cacheReads,
    int cacheWrites,
    Function<String, ChatModel> model) {

  static final List<Provider> ALL =
      List.of(
          new Provider("anthropic", new AnthropicProtocol(), 40, 20, Provider::anthropic),
          new Provider("openai", ChatCompletions.OPENAI, 40, 0, url -> openAi(url, "gpt-5-mini")),
          new Provider("gateway", ChatCompletions.GATEWAY, 40, 0, url -> openAi(url, "kimi-k2")),
          new Provider(
              "mistral", ChatCompletions.MISTRAL, 0, 0, url -> openAi(url, "mistral-large")),
          new Provider("google", ChatCompletions.GOOGLE, 40, 0, url -> openAi(url, "gemini-3-pro")),
          new Provider("gemini", new GeminiProtocol(), 40, 0, Provider::gemini),
          new Provider("ollama", new OllamaProtocol(), 0, 0, Provider::ollama));

  static Provider named(String name) {
    return ALL.stream().filter(each -> each.name().equals(name)).findAny().orElseThrow();
  }

  private static ChatModel anthropic(String url) {
    return AnthropicChatModel.builder()
        .options(AnthropicChatOptions.builder().baseUrl(url).apiKey("test").model("claude").build())
        .build();
  }

  private static ChatModel openAi(String url, String model) {
    return OpenAiChatModel.builder()
        .options(OpenAiChatOptions.builder().baseUrl(url).apiKey("test").model(model).build())
        .build();
  }

  static Client geminiClient(String url) {
    return Client.builder()
        .vertexAI(false)
        .apiKey("test")
        .httpOptions(HttpOptions.builder().baseUrl(url).build())
        .build();
  }

  private static ChatModel gemini(String url) {
    return GoogleGenAiChatModel.builder()
        .genAiClient(geminiClient(url))
        .options(GoogleGenAiChatOptions.builder().model("gemini-3-flash-preview").build())
        .build();
  }

  private static ChatModel ollama(String url) {
    return OllamaChatModel.builder()
        .ollamaApi(OllamaApi.builder().baseUrl(url).build())
        .options(OllamaChatOptions.builder().model("qwen3").build())
        .build();
  }

  @Override
  public String toString() {
    return name;
  }
}
