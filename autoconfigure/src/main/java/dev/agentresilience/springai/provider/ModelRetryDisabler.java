package dev.agentresilience.springai.provider;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import okhttp3.OkHttpClient;
import org.springframework.core.retry.RetryTemplate;
import org.springframework.util.ReflectionUtils;

/**
 * Stops, inside an attempt, the retries of a model's clients that no customizer and no {@code
 * RetryTemplate} bean reaches. A model takes its clients only from its builder, so they are found
 * through its fields.
 */
public final class ModelRetryDisabler {
  /** The types that lead from an SDK's client down to its OkHttp. */
  private static final Pattern SDK_CLIENT =
      Pattern.compile("com\\.(?:anthropic|openai)\\..*Client(?:Async|Options)?");

  private static final Pattern BEDROCK_CLIENT =
      Pattern.compile("software\\.amazon\\.awssdk\\.services\\.bedrockruntime\\.\\w+Client");

  /** Such as OllamaApi and MistralAiApi. */
  private static final Pattern SPRING_AI_API =
      Pattern.compile("org\\.springframework\\.ai\\..*Api");

  private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());

  private ModelRetryDisabler() {}

  public static void stop(Object model) {
    ModelRetryDisabler search = new ModelRetryDisabler();
    ReflectionUtils.doWithFields(
        model.getClass(),
        field -> {
          Object value = field.get(model);
          if (value instanceof RetryTemplate template) {
            RetryTemplateDisabler.install(template);
          } else if (value != null && isSdkClient(field)) {
            search.intercept(value, ioFailureOf(field.getType()));
          } else if (value != null) {
            stopOtherClient(model, field, value);
          }
        },
        ModelRetryDisabler::isReadable);
  }

  private static void stopOtherClient(Object model, Field field, Object client)
      throws IllegalAccessException {
    String type = field.getType().getName();
    if (type.equals("com.google.genai.Client")) {
      replace(
          client,
          "com.google.genai.ApiClient",
          api -> replace(api, "okhttp3.OkHttpClient", GeminiRetries::stopped));
    } else if (BEDROCK_CLIENT.matcher(type).matches() && !model.getClass().isRecord()) {
      field.set(model, BedrockRetries.stopped(field.getType(), client));
    } else if (SPRING_AI_API.matcher(type).matches()) {
      replace(client, "org.springframework.web.client.RestClient", RestClientRetries::stopped);
    }
  }

  /** Changes the owner's fields of this type, and returns the owner. */
  private static Object replace(Object owner, String type, UnaryOperator<Object> change) {
    ReflectionUtils.doWithFields(
        owner.getClass(),
        field -> {
          Object value = field.get(owner);
          if (value != null) {
            field.set(owner, change.apply(value));
          }
        },
        field -> field.getType().getName().equals(type) && isReadable(field));
    return owner;
  }

  private static Function<IOException, RuntimeException> ioFailureOf(Class<?> client) {
    return client.getName().startsWith("com.openai.")
        ? OpenAiReader::ioFailure
        : AnthropicReader::ioFailure;
  }

  private void intercept(Object client, Function<IOException, RuntimeException> ioFailure) {
    if (!seen.add(client)) {
      return;
    }
    ReflectionUtils.doWithFields(
        client.getClass(),
        field -> {
          Object value = field.get(client);
          if (value != null && isSdkClient(field)) {
            intercept(value, ioFailure);
          } else if (value != null && field.getType().getName().equals("okhttp3.OkHttpClient")) {
            field.set(client, WithOkHttp.intercepted(value, ioFailure));
          }
        },
        // A record's fields cannot be set.
        field -> isReadable(field) && !client.getClass().isRecord());
  }

  private static boolean isSdkClient(Field field) {
    return SDK_CLIENT.matcher(field.getType().getName()).matches();
  }

  private static boolean isReadable(Field field) {
    return !Modifier.isStatic(field.getModifiers()) && field.trySetAccessible();
  }

  /** Loaded only where OkHttp is present. */
  private static final class WithOkHttp {
    static Object intercepted(Object client, Function<IOException, RuntimeException> ioFailure) {
      OkHttpClient http = (OkHttpClient) client;
      return http.interceptors().stream().anyMatch(SdkInterceptor.class::isInstance)
          ? http
          : http.newBuilder().addInterceptor(new SdkInterceptor(ioFailure)).build();
    }
  }
}
