package dev.agentresilience.springai.conversation;

import dev.agentresilience.springai.provider.OptionsConverter;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.MistakesException;
import dev.agentresilience.tool.listed.ModelTools;
import dev.agentresilience.tool.listed.ToolTargets;
import java.util.List;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.beans.DirectFieldAccessor;

/** Guards the tools that are on their way to a model with nothing of ours around them. */
public final class OfferedTools {
  private static final String FIELD = "toolCallbacks";

  private OfferedTools() {}

  /**
   * It changes the options themselves, because the loop that has sent them runs its tools from the
   * same object, with a manager that may be no bean. The options may be kept, so the wrappers
   * belong to no conversation.
   */
  public static void guard(Prompt prompt, ModelTools tools) {
    ChatOptions options = prompt.getOptions();
    List<ToolCallback> offered = OptionsConverter.toolsOf(options);
    if (options == null || offered.stream().noneMatch(tool -> isUnwrapped(tool, tools))) {
      return;
    }
    List<ToolCallback> guarded =
        offered.stream()
            .map(
                tool ->
                    isUnwrapped(tool, tools) ? ConversationCallback.wrap(tool, null, tools) : tool)
            .toList();
    DirectFieldAccessor fields = new DirectFieldAccessor(options);
    if (!options.getClass().isRecord() && fields.getPropertyType(FIELD) == List.class) {
      fields.setPropertyValue(FIELD, guarded);
    }
    for (ToolCallback tool : OptionsConverter.toolsOf(options)) {
      String name = tool.getToolDefinition().name();
      if (isUnwrapped(tool, tools)
          && tools.isListed(name)
          && !CallbackBeans.guardsItself(tool, name)) {
        throw new MistakesException(
            List.of(
                new Mistake(
                    "agent.resilience.tools." + name,
                    "The tool cannot be guarded in options of " + options.getClass() + ".",
                    "Make its ToolCallback a bean, and use the injected one.")));
      }
    }
  }

  private static boolean isUnwrapped(ToolCallback tool, ModelTools tools) {
    String name = tool.getToolDefinition().name();
    return ToolTargets.layersOf(tool).stream()
        .noneMatch(
            layer ->
                layer instanceof ConversationCallback wrapped
                    && wrapped.tools() == tools
                    && wrapped.getToolDefinition().name().equals(name));
  }
}
