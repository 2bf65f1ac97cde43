package dev.agentresilience.langchain4j;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.testing.ModelReply;
import dev.agentresilience.testing.ScriptedRuns;
import dev.langchain4j.agent.tool.ReturnBehavior;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.model.anthropic.AnthropicChatModel;
import dev.langchain4j.model.anthropic.AnthropicStreamingChatModel;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.TokenStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;
import reactor.adapter.JdkFlowAdapter;

/** Tools and models under LangChain4j. */
final class Shop extends ScriptedRuns {

  interface Clerk {
    String chat(String question);

    CompletableFuture<String> chatLater(String question);

    TokenStream stream(String question);

    Flow.Publisher<String> publish(String question);
  }

  enum Style {
    BLOCKING,
    FUTURE,
    STREAM,
    PUBLISHER;

    String ask(Clerk clerk, String question) {
      CompletableFuture<String> end = new CompletableFuture<>();
      StringBuilder text = new StringBuilder();
      switch (this) {
        case BLOCKING -> end.complete(clerk.chat(question));
        case FUTURE -> {
          return clerk.chatLater(question).orTimeout(20, TimeUnit.SECONDS).join();
        }
        case STREAM ->
            clerk.stream(question)
                .onPartialResponse(text::append)
                .onCompleteResponse(whole -> end.complete(text.toString()))
                .onError(end::completeExceptionally)
                .start();
        case PUBLISHER ->
            JdkFlowAdapter.flowPublisherToFlux(clerk.publish(question))
                .subscribe(
                    text::append, end::completeExceptionally, () -> end.complete(text.toString()));
      }
      return end.orTimeout(20, TimeUnit.SECONDS).join();
    }
  }

  record Receipt(String what, int number) {}

  /** Each result differs from the last, so a body that ran again shows in the next request. */
  class Tools {
    private String did(String what) {
      done.add(what);
      return what + " #" + done.stream().filter(what::equals).count();
    }

    @Tool
    public String unannotated() {
      return did("unannotated");
    }

    @Tool
    public String broken() {
      throw new IllegalStateException(did("broken"));
    }

    @Tool
    @AgentTool(effect = Effect.NONE)
    public String stock() {
      return did("stock");
    }

    @Tool
    @AgentTool(effect = Effect.NONE)
    public String cancel() {
      throw new ToolRefusedException(did("already shipped"));
    }

    @Tool
    @AgentTool(
        effect = Effect.ONCE,
        key = "#run + #orderId",
        approveWhen = "#orderId.startsWith('big')")
    public String refund(String orderId, String reason) {
      return did("refund " + orderId + " for " + reason);
    }

    @Tool(returnBehavior = ReturnBehavior.IMMEDIATE)
    public Receipt receipt() {
      return new Receipt(did("receipt"), 7);
    }
  }

  Shop() {
    String url = provider.url() + "/v1";
    app.bean(Tools.class, new Tools())
        .bean(
            ChatModel.class,
            AnthropicChatModel.builder()
                .baseUrl(url)
                .apiKey("key")
                .modelName("claude")
                .returnThinking(true)
                .sendThinking(true)
                .build())
        .bean(
            StreamingChatModel.class,
            AnthropicStreamingChatModel.builder()
                .baseUrl(url)
                .apiKey("key")
                .modelName("claude")
                .returnThinking(true)
                .sendThinking(true)
                .build())
        .domain("model", "retry.max-attempts=1", "breaker.enabled=false")
        .start();
  }

  /** Anthropic's models are beans, and so guarded. */
  <T> AiServices<T> anthropic(Class<T> service) {
    return AiServices.builder(service)
        .chatModel(app.get(ChatModel.class))
        .streamingChatModel(app.get(StreamingChatModel.class))
        .tools(app.get(Tools.class));
  }

  /** OpenAI's are no beans. */
  <T> AiServices<T> openAi(Class<T> service) {
    String url = provider.url() + "/v1";
    return AiServices.builder(service)
        .chatModel(
            OpenAiChatModel.builder()
                .baseUrl(url)
                .modelName("gpt")
                .maxRetries(0)
                .returnThinking(true)
                .sendThinking(true)
                .build())
        .streamingChatModel(
            OpenAiStreamingChatModel.builder()
                .baseUrl(url)
                .modelName("gpt")
                .returnThinking(true)
                .sendThinking(true)
                .build())
        .tools(app.get(Tools.class));
  }

  void await(TaskState state) {
    assertThat(awaitRest().state()).isEqualTo(state);
  }

  static ModelReply refunding(String orderId, String reason) {
    return ModelReply.toolCall(
        "refund", "{\"orderId\":\"%s\",\"reason\":\"%s\"}".formatted(orderId, reason));
  }
}
