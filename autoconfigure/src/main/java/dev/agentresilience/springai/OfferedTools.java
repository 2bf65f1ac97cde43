package dev.agentresilience.springai;

import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.MistakesException;
import dev.agentresilience.tool.ModelTools;
import java.lang.StackWalker.StackFrame;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.tool.ToolCallback;

/**
 * Looks for listed tools that reach a model with no guard around them. A {@code ChatClient} would
 * run such a tool as it is. An application's own loop may yet hand it to the {@link
 * ToolCallingHook}, which cannot be known beforehand.
 */
final class OfferedTools {
  static final String CONFIGURE =
      "Use the injected ChatClient.Builder, or pass yours through the ChatClientBuilderConfigurer"
          + " bean: configurer.configure(ChatClient.builder(model)).";

  private static final Log log = LogFactory.getLog(OfferedTools.class);
  private static final StackWalker STACK =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
  private static final Set<String> CLIENTS =
      Set.of(
          "org.springframework.ai.chat.client.advisor.ChatModelCallAdvisor",
          "org.springframework.ai.chat.client.advisor.ChatModelStreamAdvisor");

  private final ModelTools tools;
  private final Set<String> warnedOf = ConcurrentHashMap.newKeySet();

  OfferedTools(ModelTools tools) {
    this.tools = tools;
  }

  /** For a caller that is still on the stack. */
  void check(@Nullable ChatOptions options) {
    refuseOrWarn(bareIn(options));
  }

  private void refuseOrWarn(List<String> bare) {
    if (!bare.isEmpty() && isOnStack(frame -> CLIENTS.contains(frame.getClassName()))) {
      throw refusal(bare, "This ChatClient would run the tool without these settings.", CONFIGURE);
    }
    warnOf(bare);
  }

  /** A model builds a stream's request at subscription, when no trace of its caller is left. */
  void checkInsideModel(ChatOptions options) {
    List<String> bare = bareIn(options);
    if (!bare.isEmpty() && !isOnStack(OfferedTools::isBlockingCall)) {
      throw refusal(
          bare,
          "The tool is offered in a stream of a model that is not guarded, and could run without"
              + " these settings.",
          CONFIGURE + " In a tool loop of your own, stream from the injected ChatModel.");
    }
    refuseOrWarn(bare);
  }

  /** For a client that runs no tools, so that the application runs its own, unwrapped ones. */
  void warnOfListed(@Nullable ChatOptions options) {
    warnOf(
        ConversationCallback.callbacksOf(options).stream()
            .map(tool -> tool.getToolDefinition().name())
            .filter(tools::isListed)
            .toList());
  }

  /** For tools that were added inside the loop, which runs them from options of its own. */
  void warnOfBare(@Nullable ChatOptions options) {
    warnOf(bareIn(options));
  }

  /** Wraps the listed tools that are not yet, which also tells later checks to let them pass. */
  Prompt guard(Prompt prompt) {
    if (!(prompt.getOptions() instanceof ToolCallingChatOptions options)
        || bareIn(options).isEmpty()) {
      return prompt;
    }
    var source = ConversationCallback.sourceIn(prompt);
    List<ToolCallback> guarded =
        ConversationCallback.callbacksOf(options).stream()
            .map(tool -> isBare(tool) ? ConversationCallback.wrap(tool, source, tools) : tool)
            .toList();
    return new Prompt(prompt.getInstructions(), options.mutate().toolCallbacks(guarded).build());
  }

  private List<String> bareIn(@Nullable ChatOptions options) {
    return ConversationCallback.callbacksOf(options).stream()
        .filter(this::isBare)
        .map(tool -> tool.getToolDefinition().name())
        .toList();
  }

  private boolean isBare(ToolCallback tool) {
    return !(tool instanceof ConversationCallback)
        && tools.isListed(tool.getToolDefinition().name());
  }

  private void warnOf(List<String> names) {
    for (String name : names) {
      String key = keyOf(name);
      if (warnedOf.add(key)) {
        log.warn(
            key
                + " applies only if the ToolCallingManager bean runs the tool, since it is offered to a"
                + " model by a tool loop of the application's own, or added inside a loop. A manager from"
                + " ToolCallingManager.builder() would run it unguarded.");
      }
    }
  }

  private MistakesException refusal(List<String> names, String cause, String fix) {
    return new MistakesException(
        names.stream().map(name -> new Mistake(keyOf(name), cause, fix)).toList());
  }

  private String keyOf(String name) {
    return "agent.resilience.tools." + Objects.requireNonNull(tools.specOf(name)).name();
  }

  private static boolean isBlockingCall(StackFrame frame) {
    return frame.getMethodName().equals("call")
        && ChatModel.class.isAssignableFrom(frame.getDeclaringClass());
  }

  private static boolean isOnStack(Predicate<StackFrame> wanted) {
    return STACK.walk(frames -> frames.anyMatch(wanted));
  }
}
