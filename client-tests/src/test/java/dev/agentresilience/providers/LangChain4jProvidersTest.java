package dev.agentresilience.providers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentRun;
import dev.agentresilience.RunHistory;
import dev.agentresilience.Runs;
import dev.agentresilience.providers.Protocol.Call;
import dev.agentresilience.testing.App;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.model.anthropic.AnthropicChatModel;
import dev.langchain4j.model.anthropic.AnthropicStreamingChatModel;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.googleai.GoogleAiGeminiChatModel;
import dev.langchain4j.model.googleai.GoogleAiGeminiStreamingChatModel;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.TokenStream;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;

/** LangChain4j's real models for Gemini and Anthropic in a chain. */
class LangChain4jProvidersTest {
  private static final Provider GEMINI = Provider.named("gemini");
  private static final Provider ANTHROPIC = Provider.named("anthropic");

  @AutoClose private static ProviderServer server;
  @AutoClose private static App app;

  private final Stock stock = new Stock();

  interface Clerk {
    String chat(String question);

    TokenStream stream(String question);
  }

  static class Stock {
    final AtomicInteger calls = new AtomicInteger();

    @Tool
    public String stock() {
      return "left: " + calls.incrementAndGet();
    }
  }

  static class Models {
    @Bean
    ChatModel gemini() {
      return GoogleAiGeminiChatModel.builder()
          .baseUrl(server.url(GEMINI))
          .apiKey("test")
          .modelName("gemini-3")
          .returnThinking(true)
          .sendThinking(true)
          .build();
    }

    @Bean
    StreamingChatModel geminiStream() {
      return GoogleAiGeminiStreamingChatModel.builder()
          .baseUrl(server.url(GEMINI))
          .apiKey("test")
          .modelName("gemini-3")
          .returnThinking(true)
          .sendThinking(true)
          .build();
    }

    @Bean
    ChatModel claude() {
      return AnthropicChatModel.builder()
          .baseUrl(server.url(ANTHROPIC))
          .apiKey("test")
          .modelName("claude")
          .returnThinking(true)
          .build();
    }

    @Bean
    StreamingChatModel claudeStream() {
      return AnthropicStreamingChatModel.builder()
          .baseUrl(server.url(ANTHROPIC))
          .apiKey("test")
          .modelName("claude")
          .returnThinking(true)
          .build();
    }
  }

  @BeforeAll
  static void start() throws IOException {
    server = new ProviderServer(List.of(GEMINI, ANTHROPIC));
    app = App.of(Models.class);
    List<String> beans = List.of("gemini", "claude", "geminiStream", "claudeStream");
    for (String bean : beans) {
      String key = "chat.models[" + beans.indexOf(bean) + "].";
      String domain = bean.replace("Stream", "");
      app.settings(key + "bean=" + bean, key + "domain=" + domain)
          .domain(domain, "preset=model", "retry.initial-delay=1ms", "retry.max-attempts=2")
          .domain(domain, "breaker.enabled=false", "retry.budget.enabled=false")
          .domain(domain, "rate-limit.max-cooldown=0");
    }
    app.start();
  }

  @BeforeEach
  void reset() {
    server.reset();
  }

  private String ask(boolean streamed) {
    Clerk clerk =
        AiServices.builder(Clerk.class)
            .chatModel(app.get(ChatModel.class))
            .streamingChatModel(app.get(StreamingChatModel.class))
            .tools(stock)
            .build();
    if (!streamed) {
      return clerk.chat("Check");
    }
    CompletableFuture<String> end = new CompletableFuture<>();
    clerk.stream("Check")
        .onPartialResponse(part -> {})
        .onCompleteResponse(whole -> end.complete(whole.aiMessage().text()))
        .onError(end::completeExceptionally)
        .start();
    return end.orTimeout(20, TimeUnit.SECONDS).join();
  }

  private static List<Provider> asked() {
    return server.requests.stream().map(ProviderServer.Request::provider).toList();
  }

  private static RunHistory historyOf(String run, Runnable work) {
    try (AgentRun ignored = app.resilience().openDurableRun(run)) {
      work.run();
    }
    return app.get(Runs.class).find(run).orElseThrow();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anOutageSendsMaxAttemptsToEach(boolean streamed) {
    assertThatThrownBy(() -> ask(streamed)).hasMessageContaining("Down");
    assertThat(asked()).containsExactly(GEMINI, GEMINI, ANTHROPIC, ANTHROPIC);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aConversationWithToolCallsMovesAwayAndBack(boolean streamed) {
    server.then(GEMINI, new Call("", "stock", "{}"), new Call("", "stock", "{}"));
    server.then(ANTHROPIC, new Call(ANTHROPIC.protocol().id(1), "stock", "{}"));
    server.then(GEMINI);

    assertThat(ask(streamed)).isEqualTo("Done");

    assertThat(asked()).containsExactly(GEMINI, GEMINI, GEMINI, ANTHROPIC, GEMINI);
    assertThat(server.requests).allMatch(request -> request.reading().refusals.isEmpty());
    assertThat(server.last().body()).contains(GEMINI.protocol().signature(), "left: 3");
    assertThat(stock.calls).hasValue(3);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void geminisThinkingCountsAsOutput(boolean streamed) {
    server.then(GEMINI);
    assertThat(historyOf("gemini-" + streamed, () -> ask(streamed)).outputTokens()).isEqualTo(15);
  }
}
