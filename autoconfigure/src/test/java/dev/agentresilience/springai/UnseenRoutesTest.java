package dev.agentresilience.springai;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.MistakesException;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.service.tool.DefaultToolExecutor;
import io.modelcontextprotocol.server.McpSyncServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.mcp.McpToolUtils;
import org.springframework.ai.mcp.SyncMcpToolCallbackProvider;
import org.springframework.ai.model.chat.client.autoconfigure.ChatClientBuilderConfigurer;
import org.springframework.ai.model.tool.ToolCallingManager;
import org.springframework.ai.openai.OpenAiChatModel;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.ai.support.ToolCallbacks;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.ai.tool.definition.ToolDefinition;
import org.springframework.ai.tool.function.FunctionToolCallback;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;

/** Code in which no bean stands between a model and a tool. None of it runs here. */
class UnseenRoutesTest {
  @RegisterExtension final Apps apps = new Apps();

  public static class Disk {
    @Tool
    public void wipe(String what) {}
  }

  public static class Clock {
    @Tool
    public void tell() {}
  }

  public static class Refunds {
    @Tool
    @AgentTool(effect = Effect.ONCE, key = "#order")
    public void refund(String order) {}
  }

  static final class OwnModel implements ChatModel {
    @Override
    public ChatResponse call(Prompt prompt) {
      return new ChatResponse(List.of());
    }
  }

  record Wrapper(ChatModel target) implements ChatModel {
    @Override
    public ChatResponse call(Prompt prompt) {
      return target.call(prompt);
    }
  }

  record Logged(ToolCallback target) implements ToolCallback {
    @Override
    public ToolDefinition getToolDefinition() {
      return target.getToolDefinition();
    }

    @Override
    public String call(String input) {
      return target.call(input);
    }
  }

  private static ChatModel openAi() {
    return OpenAiChatModel.builder().build();
  }

  private static ToolCallback wipe() {
    return FunctionToolCallback.builder("wipe", (String what) -> what).build();
  }

  static class Wrong {
    private final ChatClient client =
        ChatClient.builder(new OwnModel()).defaultSystem("Hi").build();

    @Tool
    @AgentTool(effect = Effect.NONE)
    public void look() {}

    void itself() {
      client.prompt().user("Go").tools(this).call();
    }

    void annotatedWithNew() {
      ChatClient.builder(openAi()).defaultTools(new Clock(), new Refunds()).build();
    }

    void listedWithNew() {
      ChatClient.create(Map.of("a", openAi()).get("a")).prompt().tools(new Disk());
    }

    void listedCallback() {
      List<ToolCallback> all = new ArrayList<>();
      all.add(new Logged(wipe()));
      client.mutate().build().prompt().tools(all);
    }

    void inOptions() {
      client.prompt().options(OpenAiChatOptions.builder().toolCallbacks(wipe()));
    }

    void mcpClient() {
      client.prompt().tools(SyncMcpToolCallbackProvider.builder().build());
    }

    void ownLoop() {
      Prompt prompt = new Prompt("Go", OpenAiChatOptions.builder().toolCallbacks(wipe()).build());
      ToolCallingManager.builder().build().executeToolCalls(prompt, openAi().call(prompt));
    }

    void loopAroundClient(ChatClient injected) {
      Prompt prompt = new Prompt("Go", OpenAiChatOptions.builder().toolCallbacks(wipe()).build());
      ChatResponse answer = injected.prompt(prompt).call().chatResponse();
      ToolCallingManager.builder().build().executeToolCalls(prompt, answer);
    }

    void directly() {
      for (ToolCallback callback : ToolCallbacks.from(new Refunds())) {
        callback.call("{}");
      }
    }

    void underLangChain4j(ToolExecutionRequest request) {
      new DefaultToolExecutor(this, request).execute(request, "1");
    }

    void served(McpSyncServer server) {
      server.addTool(McpToolUtils.toSyncToolSpecification(wipe()));
    }
  }

  static class Right {
    @Tool
    @AgentTool(effect = Effect.NONE)
    public void look() {}

    void onAModelBean(ChatModel injected) {
      ChatClient.create(injected).prompt().tools(this, new Disk(), new Logged(wipe()));
      ChatClient.create(new Wrapper(injected)).prompt().tools(wipe());
      ChatClient.create(model()).prompt().tools(wipe());
    }

    void configured(ChatClientBuilderConfigurer configurer) {
      configurer.configure(ChatClient.builder(openAi())).build().prompt().tools(wipe());
      ChatClient.Builder builder = ChatClient.builder(openAi()).defaultTools(wipe());
      configurer.configure(builder);
      builder.build().prompt().tools(this);
    }

    void withNothingToGuard(ChatClient injected) {
      ChatClient own = ChatClient.create(openAi());
      String summary = injected.prompt().tools(this, wipe()).call().content();
      own.prompt(summary)
          .tools(new Clock(), FunctionToolCallback.builder("other", () -> toString()).build());
    }

    void ownLoops(ChatModel injected, ToolCallingManager manager) {
      Prompt prompt = new Prompt("Go", OpenAiChatOptions.builder().toolCallbacks(wipe()).build());
      manager.executeToolCalls(prompt, openAi().call(prompt));
      ToolCallingManager.builder().build().executeToolCalls(prompt, injected.call(prompt));
    }

    void directly(ToolCallback injected, Refunds bean) {
      injected.call("{}");
      ToolCallbacks.from(bean)[0].call("{}");
    }

    @Bean
    @Lazy
    ChatModel model() {
      return new OwnModel();
    }

    @Bean
    @Lazy
    ChatClient client() {
      return ChatClient.builder(openAi()).defaultTools(wipe()).build();
    }
  }

  static class WithBeans {
    void annotated(Refunds injected) {
      ChatClient.create(openAi()).prompt().tools(injected);
    }

    void listed(Disk injected) {
      ChatClient.create(openAi()).prompt().tools(injected);
    }
  }

  static class Desk {
    @AgentTask
    public void answer(String ticket) {}
  }

  private App app(Class<?>... beans) {
    return apps.of(beans).settings("tools.wipe.effect=none", "tools.wipe.approve-when=true");
  }

  private List<Mistake> mistakesOf(Class<?>... beans) {
    MistakesException failed = catchThrowableOfType(MistakesException.class, app(beans)::start);
    assertThat(failed).as("start-up fails").isNotNull();
    return failed.mistakes();
  }

  private static String methodOf(Mistake mistake) {
    return mistake.where().replaceAll(".*\\.(\\w+), line \\d+", "$1");
  }

  @Test
  void eachFailsStartUpWithItsPlaceAndItsFix() {
    List<Mistake> mistakes = mistakesOf(Wrong.class);

    assertThat(mistakes)
        .extracting(UnseenRoutesTest::methodOf)
        .containsExactlyInAnyOrder(
            "itself",
            "annotatedWithNew",
            "listedWithNew",
            "listedCallback",
            "inOptions",
            "mcpClient",
            "ownLoop",
            "loopAroundClient",
            "directly",
            "underLangChain4j",
            "served");
    assertThat(mistakes)
        .filteredOn(mistake -> methodOf(mistake).equals("listedCallback"))
        .singleElement()
        .satisfies(
            mistake -> {
              assertThat(mistake.cause()).contains("the tool wipe", "a model that is no bean");
              assertThat(mistake.fix()).contains("ChatClientBuilderConfigurer");
            });
  }

  @Test
  void codeThatIsGuardedOrHasNothingToGuardStarts() {
    assertThatCode(app(Right.class, Desk.class)::start).doesNotThrowAnyException();
  }

  @Test
  void beansGuardThemselvesButATaskWouldNotLearnThatOneFailed() {
    assertThatCode(app(WithBeans.class)::start).doesNotThrowAnyException();
    assertThat(mistakesOf(WithBeans.class, Desk.class))
        .extracting(UnseenRoutesTest::methodOf)
        .containsExactlyInAnyOrder("annotated", "listed");
  }
}
