package dev.agentresilience.springai.resume;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.springai.SpringAi;
import dev.agentresilience.testing.ModelReply;
import dev.agentresilience.testing.ScriptedRuns;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.ChatClient.ChatClientRequestSpec;
import org.springframework.ai.tool.annotation.Tool;

/** Tools and models under Spring AI. */
final class Shop extends ScriptedRuns {
  volatile Supplier<String> inTool = () -> "";

  /** Each result differs from the last, so a body that ran again shows in the next request. */
  class Tools {
    private String did(String what) {
      done.add(what);
      return what + " #" + done.size();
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
    public String refund(String orderId) {
      return did("refund " + orderId);
    }

    @Tool
    public String research() {
      return inTool.get();
    }
  }

  /** The SDK is "anthropic" or "openai", or "both" for a chain of the two. */
  Shop(String sdk, Class<?>... beans) {
    this(sdk, List.of(), beans);
  }

  Shop(String sdk, List<String> settings, Class<?>... beans) {
    super(Stream.concat(Stream.of(beans), Stream.of(SpringAi.class)).toArray(Class[]::new));
    app.bean(Tools.class, new Tools()).properties(provider.properties());
    List<String> models = sdk.equals("both") ? List.of("anthropic", "openAi") : List.of();
    for (String model : models) {
      String entry = "chat.models[" + models.indexOf(model) + "].";
      String domain = "m" + models.indexOf(model);
      app.settings(entry + "bean=" + model + "ChatModel", entry + "domain=" + domain)
          .domain(domain, "retry.max-attempts=1", "breaker.enabled=false");
    }
    if (models.isEmpty()) {
      app.properties("spring.ai.model.chat=" + sdk)
          .domain("model", "retry.max-attempts=1", "breaker.enabled=false");
    }
    app.settings(settings.toArray(String[]::new)).start();
  }

  ChatClientRequestSpec prompt(String question) {
    return app.get(ChatClient.Builder.class).build().prompt(question).tools(tools());
  }

  Tools tools() {
    return app.get(Tools.class);
  }

  static ModelReply refunding(String orderId) {
    return ModelReply.toolCall("refund", "{\"orderId\":\"" + orderId + "\"}");
  }
}
