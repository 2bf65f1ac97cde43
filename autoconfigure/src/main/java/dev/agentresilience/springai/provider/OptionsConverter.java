package dev.agentresilience.springai.provider;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.DefaultChatOptions;
import org.springframework.ai.model.tool.StructuredOutputChatOptions;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.tool.ToolCallback;

/**
 * Takes a request's options over to another bean. A {@code ChatClient} has mixed them with the
 * first bean's, which must stay behind: its model's name, its key and headers, and values that the
 * other may refuse. So only what is portable and differs from those goes along.
 */
public final class OptionsConverter {
  private final ChatOptions request;
  private final ChatOptions first;

  public OptionsConverter(ChatOptions request, ChatOptions first) {
    this.request = request;
    this.first = first;
  }

  /** The other bean's own options, with the request's over them. */
  public ChatOptions onto(ChatOptions own, Dialect dialect) {
    ChatOptions.Builder<?> builder =
        own.getClass() == DefaultChatOptions.class
            ? ToolCallingChatOptions.builder().combineWith(own.mutate())
            : own.mutate();
    carry(
        ChatOptions::getTemperature,
        value -> builder.temperature(Math.min(value, dialect.maxTemperature())));
    carry(ChatOptions::getTopP, builder::topP);
    carry(ChatOptions::getTopK, builder::topK);
    carry(ChatOptions::getFrequencyPenalty, builder::frequencyPenalty);
    carry(ChatOptions::getPresencePenalty, builder::presencePenalty);
    carry(ChatOptions::getStopSequences, builder::stopSequences);
    if (request instanceof ToolCallingChatOptions tools
        && builder instanceof ToolCallingChatOptions.Builder<?> to) {
      to.toolCallbacks(tools.getToolCallbacks());
      to.toolContext(tools.getToolContext());
    }
    if (request instanceof StructuredOutputChatOptions structured
        && structured.getOutputSchema() != null
        && builder instanceof StructuredOutputChatOptions.Builder<?> to) {
      to.outputSchema(structured.getOutputSchema());
    }
    Integer maxTokens = changed(options -> Dialect.of(options).maxTokens(options));
    return maxTokens == null ? builder.build() : dialect.withMaxTokens(builder.build(), maxTokens);
  }

  /**
   * What to ask a stand-in with, in turn: the carried options, then those with its own sampling,
   * and then with its own maximum of tokens too. One that would be no different is left out.
   */
  public static List<ChatOptions> fromCarriedToOwn(
      ChatOptions carried, ChatOptions own, Dialect dialect) {
    Integer maxTokens = dialect.maxTokens(carried);
    // Another model of the same bean may need the maximum under another name.
    ChatOptions last = maxTokens == null ? carried : dialect.withMaxTokens(carried, maxTokens);
    List<ChatOptions> choices = new ArrayList<>(List.of(last));
    if (!samplingOf(carried).equals(samplingOf(own))) {
      ChatOptions.Builder<?> builder = last.mutate();
      builder.temperature(own.getTemperature()).topP(own.getTopP()).topK(own.getTopK());
      builder.frequencyPenalty(own.getFrequencyPenalty());
      builder.presencePenalty(own.getPresencePenalty()).stopSequences(own.getStopSequences());
      last = builder.build();
      choices.add(last);
    }
    if (!Objects.equals(maxTokens, dialect.maxTokens(own))) {
      choices.add(dialect.withMaxTokens(last, dialect.maxTokens(own)));
    }
    return choices;
  }

  /** What tells those choices apart, without the tools, which are one conversation's. */
  public static Object valuesOf(@Nullable ChatOptions options, Dialect dialect) {
    return options == null
        ? List.of()
        : List.of(samplingOf(options), Optional.ofNullable(dialect.maxTokens(options)));
  }

  public static List<ToolCallback> toolsOf(@Nullable ChatOptions options) {
    return options instanceof ToolCallingChatOptions withTools
        ? Objects.requireNonNullElse(withTools.getToolCallbacks(), List.of())
        : List.of();
  }

  private static List<@Nullable Object> samplingOf(ChatOptions options) {
    return Arrays.asList(
        options.getTemperature(),
        options.getTopP(),
        options.getTopK(),
        options.getFrequencyPenalty(),
        options.getPresencePenalty(),
        options.getStopSequences());
  }

  private <T> void carry(Function<ChatOptions, @Nullable T> option, Consumer<T> set) {
    T value = changed(option);
    if (value != null) {
      set.accept(value);
    }
  }

  private <T> @Nullable T changed(Function<ChatOptions, @Nullable T> option) {
    T value = option.apply(request);
    return Objects.equals(value, option.apply(first)) ? null : value;
  }
}
