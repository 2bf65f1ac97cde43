package dev.agentresilience.springai.conversation;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.agent.Conversation;
import dev.agentresilience.agent.ToolReply;
import dev.agentresilience.agent.UnknownToolCall;
import dev.agentresilience.springai.provider.OptionsConverter;
import java.util.ArrayList;
import java.util.List;
import org.springframework.ai.chat.messages.AssistantMessage.ToolCall;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.DefaultToolCallingManager;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.model.tool.ToolCallingManager;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.definition.ToolDefinition;
import org.springframework.ai.tool.resolution.ToolCallbackResolver;
import org.springframework.beans.DirectFieldAccessor;

/** Answers a call of a tool that does not exist, for which Spring AI would end the conversation. */
record UnknownTool(String name, Conversation conversation) implements ToolCallback, ToolDefinition {
  /** The prompt with which the manager runs the answer's calls. No model is sent it. */
  static Prompt addTo(
      Prompt prompt, ChatResponse answer, ToolCallingManager manager, Conversation conversation) {
    if (!(manager instanceof DefaultToolCallingManager)
        || !(prompt.getOptions() instanceof ToolCallingChatOptions options)) {
      return prompt;
    }
    List<ToolCallback> offered = OptionsConverter.toolsOf(options);
    List<ToolCallback> all = new ArrayList<>(offered);
    answer.getResults().stream()
        .flatMap(choice -> choice.getOutput().getToolCalls().stream())
        .map(ToolCall::name)
        .distinct()
        .filter(
            name ->
                offered.stream().noneMatch(tool -> tool.getToolDefinition().name().equals(name)))
        .filter(name -> !isResolvedBy(manager, name))
        .forEach(name -> all.add(new UnknownTool(name, conversation)));
    return all.size() == offered.size()
        ? prompt
        : new Prompt(prompt.getInstructions(), options.mutate().toolCallbacks(all).build());
  }

  private static boolean isResolvedBy(ToolCallingManager manager, String name) {
    DirectFieldAccessor fields = new DirectFieldAccessor(manager);
    return Boolean.TRUE.equals(fields.getPropertyValue("resolutionFallbackEnabled"))
        && fields.getPropertyValue("toolCallbackResolver") instanceof ToolCallbackResolver resolver
        && resolver.resolve(name) != null;
  }

  @Override
  public String call(String input) {
    ToolReply<String> reply = conversation.callTool(new UnknownToolCall(name)).join();
    if (reply.ending() != null) {
      throw reply.ending();
    }
    return requireNonNull(reply.message());
  }

  @Override
  public ToolDefinition getToolDefinition() {
    return this;
  }

  @Override
  public String description() {
    return name;
  }

  @Override
  public String inputSchema() {
    return "{}";
  }
}
