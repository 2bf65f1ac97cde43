package dev.agentresilience.springai.conversation;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.agent.Conversation;
import dev.agentresilience.agent.ModelAnswer.ToolUse;
import dev.agentresilience.agent.ModelToolCall;
import dev.agentresilience.agent.ResultNote;
import dev.agentresilience.agent.ToolReply;
import dev.agentresilience.call.CurrentToolCall;
import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.springai.provider.OptionsConverter;
import dev.agentresilience.tool.listed.ModelTools;
import dev.agentresilience.tool.listed.NestedGuards;
import dev.agentresilience.tool.listed.ToolTargets;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ToolContext;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.model.tool.internal.ToolCallReactiveContextHolder;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.definition.ToolDefinition;
import org.springframework.ai.tool.execution.ToolExecutionException;
import org.springframework.ai.tool.execution.ToolExecutionExceptionProcessor;
import org.springframework.ai.tool.metadata.ToolMetadata;
import org.springframework.util.ClassUtils;
import reactor.util.context.ContextView;

/**
 * A tool as a conversation calls it.
 *
 * @param source gives the conversation, for a Reactor context; null for a callback that may be
 *     kept, and so serves whichever one calls it
 * @param offered the tools that the model was offered with it
 */
record ConversationCallback(
    ToolCallback target,
    @Nullable Function<ContextView, Conversation> source,
    ModelTools tools,
    List<ToolCallback> offered)
    implements ToolCallback {

  /** The source's conversation. With none, the recorded one that is under way, or a new one. */
  static Conversation conversationHere(
      @Nullable Function<ContextView, Conversation> source, ModelTools tools) {
    ContextView context = ToolCallReactiveContextHolder.getContext();
    if (source != null) {
      return source.apply(context);
    }
    CallerContext ofThread = tools.engine().contexts().current();
    Conversation open = Conversation.of(ofThread != null ? ofThread : contextIn(context));
    return open != null && open.isRecorded() ? open : Conversation.begin(tools, null, context);
  }

  static @Nullable PropagatedContext contextIn(ContextView subscribers) {
    return PropagatedContext.in(key -> subscribers.getOrEmpty(key).orElse(null));
  }

  static @Nullable Function<ContextView, Conversation> sourceIn(Prompt prompt) {
    return sourceIn(prompt.getOptions());
  }

  static @Nullable Function<ContextView, Conversation> sourceIn(@Nullable ChatOptions options) {
    for (ToolCallback callback : OptionsConverter.toolsOf(options)) {
      for (Object layer : ToolTargets.layersOf(callback)) {
        if (layer instanceof ConversationCallback wrapped && wrapped.source != null) {
          return wrapped.source;
        }
      }
    }
    return null;
  }

  static Prompt wrapAll(Prompt prompt, Conversation conversation, ModelTools tools) {
    ChatOptions options = prompt.getOptions();
    return options == null || OptionsConverter.toolsOf(options).isEmpty()
        ? ToolGuardingOptions.plain(prompt)
        : new Prompt(prompt.getInstructions(), wrapAll(options, context -> conversation, tools));
  }

  /** The options must have tools. */
  static ChatOptions wrapAll(
      ChatOptions options, Function<ContextView, Conversation> source, ModelTools tools) {
    List<ToolCallback> offered = OptionsConverter.toolsOf(options);
    List<ToolCallback> wrapped =
        offered.stream().map(callback -> wrap(callback, source, tools, offered)).toList();
    return ((ToolCallingChatOptions) ToolGuardingOptions.plain(options))
        .mutate()
        .toolCallbacks(wrapped)
        .build();
  }

  static ToolCallback wrap(
      ToolCallback callback,
      @Nullable Function<ContextView, Conversation> source,
      ModelTools tools) {
    return wrap(callback, source, tools, List.of());
  }

  private static ToolCallback wrap(
      ToolCallback callback,
      @Nullable Function<ContextView, Conversation> source,
      ModelTools tools,
      List<ToolCallback> offered) {
    tools.targets().useBeans(callback);
    return new ConversationCallback(unwrapped(callback), source, tools, offered);
  }

  private static ToolCallback unwrapped(ToolCallback callback) {
    return callback instanceof ConversationCallback wrapped ? wrapped.target : callback;
  }

  @Override
  public ToolDefinition getToolDefinition() {
    return target.getToolDefinition();
  }

  @Override
  public ToolMetadata getToolMetadata() {
    return target.getToolMetadata();
  }

  @Override
  public String call(String input) {
    return call(input, null);
  }

  @Override
  public String call(String input, @Nullable ToolContext context) {
    if (NestedGuards.isGuardedOutside(target.getToolDefinition().name(), target.getClass())) {
      return target.call(input, context);
    }
    Conversation conversation = conversationHere(source, tools);
    ToolExecutionExceptionProcessor processor = RunningManager.processorFor(conversation);
    ToolReply<String> reply =
        conversation.callTool(new Request(target, input, context, processor)).join();
    if (reply.ending() instanceof ApprovalRequiredException) {
      askForTheRest(conversation, context);
    }
    if (reply.ending() != null) {
      // Not as a ToolExecutionException, which a processor could turn into text.
      throw reply.ending();
    }
    if (reply.result() != null) {
      return reply.result();
    }
    if (processor != null && reply.message() != null) {
      return reply.message();
    }
    throw exceptionFor(reply, getToolDefinition());
  }

  private static RuntimeException exceptionFor(ToolReply<String> reply, ToolDefinition tool) {
    // Spring AI ends the call for a checked cause, with its text.
    RuntimeException failure =
        reply.thrown() instanceof RuntimeException own
            ? own
            : new UndeclaredThrowableException(reply.thrown());
    return reply.message() == null
        ? failure
        : new WithMessageForModel(tool, failure, reply.message());
  }

  /** Spring AI makes no further call of an answer after an exception. */
  private void askForTheRest(Conversation conversation, @Nullable ToolContext context) {
    for (ToolUse call : conversation.takeCallsLeft()) {
      offered.stream()
          .filter(tool -> tool.getToolDefinition().name().equals(call.tool()))
          .findFirst()
          .map(
              tool ->
                  new Request(unwrapped(tool), Objects.toString(call.input(), ""), context, null))
          .ifPresent(request -> conversation.callTool(request).join());
    }
  }

  private static final class Request extends ModelToolCall<String> {
    private static final boolean HAS_MCP =
        ClassUtils.isPresent(
            "org.springframework.ai.mcp.SyncMcpToolCallback", Request.class.getClassLoader());

    private final ToolCallback target;
    private final Invocation body;
    private final @Nullable ToolExecutionExceptionProcessor processor;

    Request(
        ToolCallback target,
        String input,
        @Nullable ToolContext context,
        @Nullable ToolExecutionExceptionProcessor processor) {
      super(target.getToolDefinition().name(), target.getToolDefinition().inputSchema(), input);
      this.target = target;
      this.processor = processor;
      body =
          () -> {
            if (HAS_MCP && CurrentToolCall.hasEffectHere()) {
              ToolTargets.layersOf(target).forEach(McpSessions::renewIfLost);
            }
            return target.call(inputToUse(), context);
          };
    }

    /** Throws what the tool did, without Spring AI's wrappers. */
    @Override
    protected String invoke() throws Throwable {
      try {
        return Objects.toString(
            NestedGuards.inside(target.getToolDefinition().name(), target.getClass(), body), "");
      } catch (ToolExecutionException wrapper) {
        throw Causes.of(wrapper)
            .filter(link -> !(link instanceof ToolExecutionException))
            .findFirst()
            .orElse(wrapper);
      }
    }

    @Override
    protected String textOf(String result) {
      return result;
    }

    @Override
    protected String resultOf(String text) {
      return text;
    }

    @Override
    protected ToolReply<String> asModelSees(ToolReply<String> made) {
      if (processor == null
          || made.message() == null
          || !(exceptionFor(made, target.getToolDefinition())
              instanceof WithMessageForModel failure)) {
        return made;
      }
      try {
        return new ToolReply<>(
            null, made.thrown(), Objects.toString(processor.process(failure), ""), null);
      } catch (RuntimeException notForModel) {
        return new ToolReply<>(null, notForModel, null, null);
      }
    }

    /** The result of a direct tool is the answer, which no model reads. */
    @Override
    protected String withNote(String result, ResultNote note) {
      return target.getToolMetadata().returnDirect() ? result : note.around(result);
    }

    /** The message of a direct tool would be shown as the answer. */
    @Override
    protected boolean needsMessage(Throwable thrown, boolean endsConversation) {
      return !endsConversation
          && !target.getToolMetadata().returnDirect()
          && !isCallersMistake(thrown);
    }
  }

  private static boolean isCallersMistake(Throwable failure) {
    return failure instanceof IllegalArgumentException
        && String.valueOf(failure.getMessage()).startsWith("ToolContext is required");
  }

  /**
   * Spring AI's processor sends the message to the model and decides by the cause, so its settings
   * and an application's own processor keep working.
   */
  private static final class WithMessageForModel extends ToolExecutionException {
    private static final long serialVersionUID = 1L;

    private final String message;

    WithMessageForModel(ToolDefinition tool, RuntimeException cause, String message) {
      super(tool, cause);
      this.message = message;
    }

    @Override
    public String getMessage() {
      return message;
    }
  }
}
