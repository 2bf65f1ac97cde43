package dev.agentresilience.langchain4j;

import dev.agentresilience.langchain4j.http.TrackedHttpClient;
import dev.agentresilience.model.ModelKind;
import dev.agentresilience.model.ModelType;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.embedding.EmbeddingModel;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Set;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** LangChain4j's interfaces for models, and what guards a bean of each. */
public final class LangChain4jModels {
  private LangChain4jModels() {}

  public static List<ModelType> types() {
    return List.of(
        chat(ChatModel.class),
        chat(StreamingChatModel.class),
        new ModelType(
            EmbeddingModel.class,
            ModelKind.EMBEDDING,
            LangChain4jModels::stopRetries,
            (model, alone, isGuardedBy) -> new EmbeddingInterceptor(alone.models().get(0))));
  }

  private static ModelType chat(Class<?> api) {
    return new ModelType(
        api,
        ModelKind.CHAT,
        LangChain4jModels::stopRetries,
        (model, alone, isGuardedBy) -> new ModelInterceptor(alone.models().get(0)));
  }

  /** The models take the number only from their builders, and every call is an attempt. */
  private static void stopRetries(Object model) {
    ReflectionUtils.doWithFields(
        model.getClass(),
        field -> {
          ReflectionUtils.makeAccessible(field);
          field.set(model, 0);
        },
        LangChain4jModels::isRetryCount);
    TrackedHttpClient.installIn(model);
  }

  private static boolean isRetryCount(Field field) {
    return Set.of("maxRetries", "maximumRetries").contains(field.getName())
        && field.getDeclaringClass().getName().startsWith("dev.langchain4j.")
        && !Modifier.isStatic(field.getModifiers())
        && ClassUtils.isAssignable(field.getType(), int.class);
  }
}
