package dev.agentresilience.springai.provider;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** OpenAI's Responses API. Its options are reached by name, because Spring AI 2.0 lacks them. */
final class ResponsesDialect extends OpenAiDialect {

  @Override
  public ChatOptions withModel(ChatOptions options, String model) {
    return set(options.mutate().model(model), "deploymentName", String.class, null);
  }

  @Override
  public ChatOptions withMaxTokens(ChatOptions options, @Nullable Integer maxTokens) {
    return options.mutate().maxTokens(maxTokens).build();
  }

  @Override
  public ChatOptions forStream(ChatOptions options, String streamId) {
    return set(
        options.mutate(),
        "customHeaders",
        Map.class,
        Dialect.withStreamId(headersOf(options), streamId));
  }

  @Override
  @SuppressWarnings("unchecked") // The getter declares this type.
  public @Nullable Map<String, String> headersOf(ChatOptions options) {
    return (Map<String, String>) get(options, "customHeaders");
  }

  @Override
  public @Nullable String modelOf(ChatOptions options) {
    return get(options, "deploymentName") instanceof String name ? name : options.getModel();
  }

  @Override
  public @Nullable String[] connectionOf(ChatOptions options) {
    return new @Nullable String[] {
      (String) get(options, "apiKey"), (String) get(options, "baseUrl")
    };
  }

  private static @Nullable Object get(ChatOptions options, String option) {
    return PropertyAccessorFactory.forBeanPropertyAccess(options).getPropertyValue(option);
  }

  private static ChatOptions set(
      ChatOptions.Builder<?> builder, String option, Class<?> type, @Nullable Object value) {
    ReflectionUtils.invokeMethod(
        requireNonNull(ClassUtils.getMethodIfAvailable(builder.getClass(), option, type)),
        builder,
        value);
    return builder.build();
  }
}
