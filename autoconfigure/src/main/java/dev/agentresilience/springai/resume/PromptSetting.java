package dev.agentresilience.springai.resume;

import dev.agentresilience.agent.Setting;
import dev.agentresilience.springai.provider.OptionsConverter;
import dev.agentresilience.value.ValueCodec;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.definition.ToolDefinition;

/** The digest of what shapes an answer beside the messages: options, tools and parameters. */
final class PromptSetting {
  /** How the provider is reached, which changes no answer, and what is read by its getter. */
  private static final Set<String> IGNORED_OPTIONS =
      Set.of(
          "apiKey",
          "baseUrl",
          "credential",
          "customHeaders",
          "httpHeaders",
          "maxRetries",
          "proxy",
          "timeout",
          "toolCallbacks",
          "toolContext");

  private final ValueCodec values;

  PromptSetting(ValueCodec values) {
    this.values = values;
  }

  String digest(@Nullable ChatOptions options, Map<String, ? extends @Nullable Object> parameters) {
    Setting setting = new Setting(values);
    setting.addSimple("parameter", parameters);
    if (options != null) {
      setting.addOptions(options, IGNORED_OPTIONS);
    }
    if (options instanceof ToolCallingChatOptions withTools) {
      setting.addSimple(
          "context", Objects.requireNonNullElse(withTools.getToolContext(), Map.of()));
    }
    for (ToolCallback callback : OptionsConverter.toolsOf(options)) {
      ToolDefinition tool = callback.getToolDefinition();
      setting.addTool(tool.name(), tool.description(), tool.inputSchema());
    }
    return setting.digest();
  }
}
