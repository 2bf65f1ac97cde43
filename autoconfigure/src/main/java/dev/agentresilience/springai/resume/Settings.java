package dev.agentresilience.springai.resume;

import dev.agentresilience.store.Digests;
import dev.agentresilience.tool.listed.JsonArguments;
import dev.agentresilience.value.UnfitValueException;
import dev.agentresilience.value.ValueCodec;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.definition.ToolDefinition;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/** The digest of what shapes an answer beside the messages: options, tools and parameters. */
final class Settings {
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

  private static final int MAX_OPTION_BYTES = 1 << 20;

  private final ValueCodec values;

  Settings(ValueCodec values) {
    this.values = values;
  }

  String digest(@Nullable ChatOptions options, Map<String, ? extends @Nullable Object> parameters) {
    List<String> entries = new ArrayList<>();
    addSimple("parameter", parameters, entries);
    if (options != null) {
      addOptions(options, entries);
    }
    if (options instanceof ToolCallingChatOptions withTools) {
      addSimple(
          "context", Objects.requireNonNullElse(withTools.getToolContext(), Map.of()), entries);
      for (ToolCallback callback :
          Objects.requireNonNullElse(withTools.getToolCallbacks(), List.<ToolCallback>of())) {
        ToolDefinition tool = callback.getToolDefinition();
        entries.add(
            Digests.id(tool.name(), tool.description(), JsonArguments.hashOf(tool.inputSchema())));
      }
    }
    // Reflection finds methods and fields in another order in each JVM.
    return Digests.id(entries.stream().sorted().toArray(String[]::new));
  }

  /** Other objects there are the application's services and state, and differ in each attempt. */
  private static void addSimple(
      String kind, Map<String, ? extends @Nullable Object> named, List<String> entries) {
    named.forEach(
        (name, value) -> {
          if (value != null
              && BeanUtils.isSimpleValueType(value.getClass())
              && !name.startsWith("agent.resilience.")) {
            entries.add(Digests.id(kind, name, value.toString()));
          }
        });
  }

  /** By their fields, because each provider has options that no interface shows. */
  private void addOptions(ChatOptions options, List<String> entries) {
    ReflectionUtils.doWithFields(
        options.getClass(),
        field -> {
          ReflectionUtils.makeAccessible(field);
          Object value = field.get(options);
          if (!ObjectUtils.isEmpty(value)) {
            entries.add(Digests.id("option", field.getName(), textOf(value)));
          }
        },
        field ->
            !Modifier.isStatic(field.getModifiers()) && !IGNORED_OPTIONS.contains(field.getName()));
  }

  private String textOf(Object option) {
    if (BeanUtils.isSimpleValueType(option.getClass())) {
      return option.toString();
    }
    if (option instanceof Set<?> unordered) {
      return unordered.stream().map(this::textOf).sorted().toList().toString();
    }
    try {
      return JsonArguments.hashOf(
          "{\"\":" + values.writeUnchecked(option, MAX_OPTION_BYTES).json() + "}");
    } catch (UnfitValueException notData) {
      return "";
    }
  }
}
