package dev.agentresilience.springai.provider;

import dev.agentresilience.store.Digests;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.aop.framework.AopProxyUtils;

/** Tells whether a request to one model carries a key or an address that is not the bean's own. */
public final class RequestCredentials {
  private static final Set<String> KEY_HEADERS =
      Set.of("authorization", "x-api-key", "api-key", "x-goog-api-key");

  private final Dialect dialect;
  private final boolean mayConnectByRequest;
  private final Map<String, String> ofBean;

  public RequestCredentials(ChatModel bean, Dialect dialect) {
    this.dialect = dialect;
    // Spring AI's models read apiKey and baseUrl once, and send such a request with their own.
    mayConnectByRequest =
        !AopProxyUtils.ultimateTargetClass(bean).getName().startsWith("org.springframework.ai.");
    ofBean = in(bean.getOptions());
  }

  /** Only a digest, since it is kept. Null where the request goes out under the bean's own. */
  public @Nullable String digestOf(@Nullable ChatOptions request) {
    Map<String, String> carried = in(request);
    return ofBean.entrySet().containsAll(carried.entrySet())
        ? null
        : Digests.id(carried.toString());
  }

  private Map<String, String> in(@Nullable ChatOptions options) {
    Map<String, String> found = new TreeMap<>();
    if (options == null || Dialect.of(options).getClass() != dialect.getClass()) {
      return found;
    }
    Objects.requireNonNullElse(dialect.headersOf(options), Map.<String, String>of())
        .forEach(
            (name, value) -> {
              if (KEY_HEADERS.contains(name.toLowerCase(Locale.ROOT))) {
                found.put(name.toLowerCase(Locale.ROOT), value);
              }
            });
    if (mayConnectByRequest) {
      @Nullable String[] connection = dialect.connectionOf(options);
      found.compute("key", (name, none) -> connection[0]);
      found.compute("address", (name, none) -> connection[1]);
    }
    return found;
  }
}
