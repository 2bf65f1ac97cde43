package dev.agentresilience.actuate;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.TransientToolException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.ai.chat.metadata.ChatResponseMetadata;
import org.springframework.ai.chat.metadata.DefaultUsage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import tools.jackson.databind.json.JsonMapper;

/** An agent with tenants, whose model orders what it is asked to and reports what it is told. */
@Import({Shop.Orders.class, Shop.Tasks.class, Shop.Clerk.class})
class Shop {
  static final String[] SETTINGS = {
    "agent.resilience.defaults.breaker.enabled=false",
    "agent.resilience.scheduler.poll-interval=100ms",
    "agent.resilience.domains.orders.rate-limit.requests=500/m",
    "agent.resilience.prices.clerk.input=100",
    "agent.resilience.prices.clerk.output=500",
    "agent.resilience.tasks.restock.retry.max-attempts=1"
  };

  private static final ThreadLocal<String> tenant = ThreadLocal.withInitial(() -> "acme");

  @Bean
  AgentScope tenants() {
    return tenant::get;
  }

  static void as(String scope, Runnable work) {
    tenant.set(scope);
    try {
      work.run();
    } finally {
      tenant.remove();
    }
  }

  public record Line(String sku, long cents) {}

  public record Order(String number, long cents) {}

  public static class Orders {
    /** What has reached the supplier, from any process. */
    static final List<String> arrived = new CopyOnWriteArrayList<>();

    @Tool
    @AgentTool(
        domain = "orders",
        effect = Effect.ONCE,
        key = "#quote",
        approveWhen = "#line.cents > 100000",
        undo = "cancelOrder")
    public Order placeOrder(String quote, Line line, String note) {
      arrived.add(quote + " " + line.cents());
      if (note.equals("lose the reply")
          && Collections.frequency(arrived, quote + " " + line.cents()) == 1) {
        throw new TransientToolException("No reply");
      }
      return new Order("PO-" + quote, line.cents());
    }

    void cancelOrder(String quote, Line line, String note) {
      arrived.add(quote + " cancelled");
    }
  }

  public static class Tasks {
    private final Orders orders;
    private final ChatClient chat;

    Tasks(Orders orders, ChatModel model) {
      this.orders = orders;
      chat = ChatClient.builder(model).defaultTools(orders).build();
    }

    @AgentTask(name = "negotiate")
    public String negotiate(Map<String, Object> arguments) {
      String json = JsonMapper.shared().writeValueAsString(arguments);
      String answer = chat.prompt().messages(new UserMessage(json)).call().content();
      if (answer.contains("give up")) {
        throw new ToolRefusedException("Nothing was ordered");
      }
      return answer;
    }

    @AgentTask(name = "reorder")
    public void reorder(String note) {
      orders.placeOrder(AgentRun.current().id(), new Line("BOLT-M8", 200_000), note);
    }

    @AgentTask(name = "restock")
    public void restock(String error) {
      if (!error.isEmpty()) {
        throw new IllegalStateException(error);
      }
    }
  }

  /** Each answer costs 0.15. */
  public static class Clerk implements ChatModel {
    @Override
    public ChatResponse call(Prompt prompt) {
      AssistantMessage answer =
          prompt.getLastUserOrToolResponseMessage() instanceof ToolResponseMessage told
              ? new AssistantMessage(told.getResponses().get(0).responseData())
              : AssistantMessage.builder()
                  .toolCalls(
                      List.of(
                          new AssistantMessage.ToolCall(
                              "1", "function", "placeOrder", prompt.getUserMessage().getText())))
                  .build();
      return new ChatResponse(
          List.of(new Generation(answer)),
          ChatResponseMetadata.builder()
              .model("clerk")
              .usage(new DefaultUsage(1_000, 100))
              .build());
    }

    @Override
    public ChatOptions getOptions() {
      return ToolCallingChatOptions.builder().model("clerk").build();
    }
  }
}
