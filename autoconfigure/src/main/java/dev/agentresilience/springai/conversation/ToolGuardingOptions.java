package dev.agentresilience.springai.conversation;

import dev.agentresilience.springai.provider.OptionsConverter;
import dev.agentresilience.tool.listed.ModelTools;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.cglib.core.SpringNamingPolicy;
import org.springframework.cglib.proxy.Callback;
import org.springframework.cglib.proxy.Enhancer;
import org.springframework.cglib.proxy.Factory;
import org.springframework.cglib.proxy.MethodInterceptor;
import org.springframework.cglib.proxy.MethodProxy;
import org.springframework.core.NativeDetector;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.util.ReflectionUtils;

/**
 * A model's options, from which only options with guarded tools can be built. A client from {@code
 * ChatClient.create(model)} uses no bean but the model, and puts each call's tools into the model's
 * options, so that is where they are wrapped.
 *
 * <p>The options and their builder are subclasses with the same state, because applications cast
 * them, and one builder reads another's fields.
 */
public final class ToolGuardingOptions {
  private static final SpringObjenesis INSTANCES = new SpringObjenesis();

  private static final ClassValue<Class<?>> SUBCLASSES =
      new ClassValue<>() {
        @Override
        protected Class<?> computeValue(Class<?> type) {
          Enhancer enhancer = new Enhancer();
          enhancer.setSuperclass(type);
          enhancer.setNamingPolicy(SpringNamingPolicy.INSTANCE);
          enhancer.setCallbackType(MethodInterceptor.class);
          return enhancer.createClass();
        }
      };

  private ToolGuardingOptions() {}

  /** Options of a final class are returned as they are, and guarded once a model is sent them. */
  public static ChatOptions of(ChatOptions options, ModelTools tools) {
    return watch(plain(options), true, tools);
  }

  /** The prompt with options of their own class. */
  public static Prompt plain(Prompt prompt) {
    ChatOptions options = prompt.getOptions();
    return options == null || plain(options) == options
        ? prompt
        : new Prompt(prompt.getInstructions(), plain(options));
  }

  public static ChatOptions plain(ChatOptions options) {
    return options instanceof Factory subclass && subclass.getCallback(0) instanceof Watch watch
        ? (ChatOptions) watch.original
        : options;
  }

  private static ChatOptions watch(ChatOptions options, boolean beginsCall, ModelTools tools) {
    return options instanceof ToolCallingChatOptions
        ? subclass(
            options,
            "mutate",
            builder ->
                subclass(builder, "build", built -> guard((ChatOptions) built, beginsCall, tools)))
        : options;
  }

  /** An advisor may build on the result to add a tool, which then joins the same call. */
  private static ChatOptions guard(ChatOptions built, boolean beginsCall, ModelTools tools) {
    if (OptionsConverter.toolsOf(built).isEmpty()) {
      return watch(built, true, tools);
    }
    var source = beginsCall ? null : ConversationCallback.sourceIn(built);
    return watch(
        ConversationCallback.wrapAll(built, source == null ? new ClientCall(tools) : source, tools),
        false,
        tools);
  }

  @SuppressWarnings("unchecked") // It is a subclass of the original's.
  private static <T> T subclass(T original, String method, UnaryOperator<Object> onResult) {
    Class<?> type = original.getClass();
    if (!canSubclass(type)) {
      return original;
    }
    Factory copy = (Factory) INSTANCES.newInstance(SUBCLASSES.get(type));
    // Spring's shallowCopyFieldState leaves out final fields, and options have no others.
    ReflectionUtils.doWithFields(
        type,
        field -> {
          ReflectionUtils.makeAccessible(field);
          field.set(copy, field.get(original));
        },
        field -> !Modifier.isStatic(field.getModifiers()));
    copy.setCallbacks(new Callback[] {new Watch(original, method, onResult)});
    return (T) copy;
  }

  private static boolean canSubclass(Class<?> type) {
    return !NativeDetector.inNativeImage()
        && !Modifier.isFinal(type.getModifiers())
        && Stream.of(type.getDeclaredConstructors())
            .anyMatch(constructor -> !Modifier.isPrivate(constructor.getModifiers()));
  }

  private record Watch(Object original, String watched, UnaryOperator<Object> onResult)
      implements MethodInterceptor {

    @Override
    public @Nullable Object intercept(
        Object copy, Method method, Object[] arguments, MethodProxy inherited) throws Throwable {
      if (method.getName().equals("equals") && original instanceof ChatOptions) {
        // Options compare their classes too.
        return original.equals(
            arguments[0] instanceof ChatOptions other ? plain(other) : arguments[0]);
      }
      Object result = inherited.invokeSuper(copy, arguments);
      // A bridge passes the call on to the method itself.
      return method.getName().equals(watched) && !(result instanceof Factory)
          ? onResult.apply(result)
          : result;
    }
  }
}
