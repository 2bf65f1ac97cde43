package dev.agentresilience.springai;

import dev.agentresilience.call.Conversation;
import dev.agentresilience.tool.ModelTools;
import java.lang.reflect.Proxy;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.util.ReflectionUtils;
import reactor.util.context.ContextView;

/**
 * One call of a {@code ChatClient} that may lack the {@link ConversationAdvisor}, as one from
 * {@code ChatClient.create(model)} does. Such a client uses no bean but the model, whose options it
 * asks for at each call to put the tools in. So the tools are wrapped there, and they bring the
 * conversation along to each round trip.
 */
final class ClientCall implements Function<ContextView, Conversation> {
  private static final String REQUEST_BUILDER =
      "org.springframework.ai.chat.client.DefaultChatClientUtils";

  private final ModelTools tools;
  private final Thread caller = Thread.currentThread();
  private final Conversation asCalled;
  private @Nullable Conversation begun;

  private ClientCall(ModelTools tools) {
    this.tools = tools;
    asCalled = Conversation.begin(tools.engine(), null);
  }

  /**
   * Whether this class uses a model's options for one call and then drops them. Any other may cast
   * them, or keep what it builds, and with that one caller's run and tenant for the next.
   */
  static boolean isBuiltBy(Class<?> type) {
    return type.getName().equals(REQUEST_BUILDER);
  }

  /** Stands in for the options. What is built from it is of their class, with wrapped tools. */
  static ChatOptions watch(ToolCallingChatOptions options, ModelTools tools) {
    return forwarding(ToolCallingChatOptions.class, options, result -> follow(result, tools));
  }

  private static @Nullable Object follow(@Nullable Object result, ModelTools tools) {
    if (result instanceof ToolCallingChatOptions.Builder<?> builder) {
      return forwarding(ToolCallingChatOptions.Builder.class, builder, next -> follow(next, tools));
    }
    return result instanceof ChatOptions built && !ConversationCallback.callbacksOf(built).isEmpty()
        ? ConversationCallback.wrapAll(built, new ClientCall(tools), tools)
        : result;
  }

  private static <T> T forwarding(
      Class<T> type, T target, UnaryOperator<@Nullable Object> onResult) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) ->
                onResult.apply(ReflectionUtils.invokeMethod(method, target, arguments))));
  }

  /** Null where the prompt has no tools, or the advisor has taken them over. */
  static @Nullable ClientCall of(Prompt prompt) {
    return ConversationCallback.sourceIn(prompt) instanceof ClientCall call ? call : null;
  }

  /**
   * It begins at the first round trip, so that a run or tenant that an advisor or the subscriber
   * has set counts. Where an advisor has left the caller's thread by then, the caller's own do.
   */
  @Override
  public synchronized Conversation apply(ContextView subscribers) {
    if (begun == null) {
      begun =
          Thread.currentThread().equals(caller)
              ? Conversation.begin(tools.engine(), null, subscribers)
              : asCalled.resume(() -> Conversation.begin(tools.engine(), null, subscribers));
    }
    return begun;
  }
}
