package dev.agentresilience.springai.provider;

import dev.agentresilience.model.ChatSettings;
import dev.agentresilience.model.PortableToolCalls;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AssistantMessage.ToolCall;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.metadata.Usage;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.core.NestedExceptionUtils;

/** What differs between providers. The defaults serve one that we know nothing of. */
public interface Dialect {
  Dialect UNKNOWN = new Dialect() {};

  String GEMINI_OPTIONS = "org.springframework.ai.google.genai.GoogleGenAiChatOptions";
  String RESPONSES_OPTIONS = "org.springframework.ai.openai.responses.OpenAiResponsesChatOptions";

  /** Goes by the options, which an application's own decorator of a model passes on. */
  static Dialect of(@Nullable ChatOptions options) {
    if (is(options, "org.springframework.ai.anthropic.AnthropicChatOptions")) {
      return new AnthropicDialect();
    }
    if (MessageParts.exist() && is(options, RESPONSES_OPTIONS)) {
      return new ResponsesDialect();
    }
    if (is(options, GEMINI_OPTIONS)) {
      return new GeminiDialect();
    }
    return is(options, "org.springframework.ai.openai.OpenAiChatOptions")
        ? new OpenAiDialect()
        : UNKNOWN;
  }

  /** Goes by the SDK's own usage, since in a chain the options are those of the first model. */
  static Dialect ofUsage(Usage usage) {
    Object own = usage.getNativeUsage();
    String type = own == null ? "" : own.getClass().getName();
    if (type.startsWith("com.anthropic.")) {
      return new AnthropicDialect();
    }
    if (type.startsWith("com.google.genai.")) {
      return new GeminiDialect();
    }
    return type.startsWith("com.openai.") ? new OpenAiDialect() : UNKNOWN;
  }

  /**
   * Whether the object is of a class that the application may lack. It goes by name, since looking
   * for a missing class searches the whole class path each time.
   */
  static boolean is(@Nullable Object object, String className) {
    Class<?> type = object == null ? null : object.getClass();
    while (type != null && !type.getName().equals(className)) {
      type = type.getSuperclass();
    }
    return type != null;
  }

  static boolean isFromAnSdk(Throwable failure) {
    String type = NestedExceptionUtils.getMostSpecificCause(failure).getClass().getName();
    return type.startsWith("com.anthropic.") || type.startsWith("com.openai.");
  }

  static Map<String, String> withStreamId(@Nullable Map<String, String> headers, String id) {
    Map<String, String> all = new HashMap<>(Objects.requireNonNullElse(headers, Map.of()));
    all.put(RoundTrip.HEADER, id);
    return all;
  }

  /** Whether it runs on one of the two SDKs, whose whole streams end with a finish reason. */
  default boolean hasSdk() {
    return false;
  }

  /** Whether its stream sends its request and reads the answer on the thread that subscribes. */
  default boolean streamBlocks() {
    return false;
  }

  default ChatOptions withModel(ChatOptions options, String model) {
    return options.mutate().model(model).build();
  }

  default ChatOptions withMaxTokens(ChatOptions options, @Nullable Integer maxTokens) {
    return options.mutate().maxTokens(maxTokens).build();
  }

  default @Nullable Integer maxTokens(ChatOptions options) {
    return options.getMaxTokens();
  }

  /** The name that a request with these options is sent under. */
  default @Nullable String modelOf(ChatOptions options) {
    return options.getModel();
  }

  /** How many answers a request asks for, each of which may have the most tokens. */
  default int answersOf(ChatOptions options) {
    return 1;
  }

  default double maxTemperature() {
    return Double.MAX_VALUE;
  }

  /** The headers that a request with these options adds or replaces. */
  default @Nullable Map<String, String> headersOf(ChatOptions options) {
    return null;
  }

  /** The key and the address in these options, of which either may be unset. */
  default @Nullable String[] connectionOf(ChatOptions options) {
    return new String[2];
  }

  /** The options of one stream, with the id of its {@link RoundTrip}. */
  default ChatOptions forStream(ChatOptions options, String streamId) {
    return options;
  }

  /** The name under which this model's answers count as its own, reasoning and ids included. */
  default String author(ChatSettings.Entry entry) {
    return entry.name();
  }

  default boolean needsIds() {
    return true;
  }

  default boolean acceptsId(String id) {
    return true;
  }

  /** A tool's result as it is sent. */
  default String result(@Nullable String result) {
    return PortableToolCalls.resultText(result);
  }

  /** What the model of this name needs in the metadata of a message that another wrote. */
  default Map<String, Object> metadataOfForeign(List<ToolCall> calls, String model) {
    return Map.of();
  }

  /** The messages in a number and an order that it accepts. */
  default List<Message> arranged(List<Message> messages) {
    return messages;
  }

  /** The prompt, with options that fit a history of which others wrote parts. */
  default Prompt inChain(Prompt prompt) {
    return prompt;
  }

  default long promptTokens(Usage usage) {
    return TokenUsages.count(usage.getPromptTokens());
  }

  /** Whether a cache's reads and writes are part of {@link #promptTokens}. */
  default boolean promptIncludesCache() {
    return false;
  }

  /** Whether the provider's limit on input counts what its cache served. */
  default boolean limitsCacheReads() {
    return false;
  }
}
