package dev.agentresilience.springai.provider;

import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.util.ReflectionUtils;

/**
 * Takes all of a request's options over to an equal of the first bean. A {@code ChatClient} has
 * mixed them with the first bean's, so each value that is that bean's, such as its key or a header,
 * is replaced by the other's own. It goes by fields, because each provider has its own options.
 */
public final class EqualOptions {

  private EqualOptions() {}

  /** Null where the three are not of one provider. */
  public static @Nullable ChatOptions of(ChatOptions request, ChatOptions first, ChatOptions own) {
    ChatOptions result = request.mutate().build();
    Class<?> type = result.getClass();
    if (type != first.getClass() || type != own.getClass() || type.isRecord()) {
      return null;
    }
    ReflectionUtils.doWithFields(
        type,
        field -> {
          ReflectionUtils.makeAccessible(field);
          Object asked = field.get(result);
          Object firsts = field.get(first);
          if (Objects.equals(asked, firsts)) {
            field.set(result, field.get(own));
          } else if (field.getType() == Map.class && asked instanceof Map<?, ?> entries) {
            field.set(result, merged(entries, (Map<?, ?>) firsts, (Map<?, ?>) field.get(own)));
          }
        },
        field -> !Modifier.isStatic(field.getModifiers()));
    return result;
  }

  private static Map<Object, Object> merged(
      Map<?, ?> asked, @Nullable Map<?, ?> firsts, @Nullable Map<?, ?> own) {
    Map<Object, Object> all = own == null ? new HashMap<>() : new HashMap<>(own);
    asked.forEach(
        (key, value) -> {
          if (firsts == null || !Objects.equals(value, firsts.get(key))) {
            all.put(key, value);
          }
        });
    return all;
  }
}
