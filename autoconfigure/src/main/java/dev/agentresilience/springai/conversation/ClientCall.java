package dev.agentresilience.springai.conversation;

import dev.agentresilience.agent.Conversation;
import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.tool.listed.ModelTools;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.internal.ToolCallReactiveContextHolder;
import reactor.util.context.ContextView;

/**
 * The conversation of the tools in {@link ToolGuardingOptions}, which bring it along to each round
 * trip. A {@code ChatClient} builds such options for one call. An application may keep them for
 * many, and then none of those must get another's run or tenant.
 */
final class ClientCall implements Function<ContextView, Conversation> {
  private final ModelTools tools;
  private final Thread caller = Thread.currentThread();
  private final Conversation callersConversation;
  private @Nullable Conversation begun;
  private @Nullable Thread firstThread;
  private boolean isAnswered;

  /** Whether the options have served several callers, who then each go by their own thread. */
  private boolean isShared;

  ClientCall(ModelTools tools) {
    this.tools = tools;
    callersConversation = Conversation.begin(tools, null);
  }

  /** Null where the prompt has no tools, or the advisor has taken them over. */
  static @Nullable ClientCall of(Prompt prompt) {
    return ConversationCallback.sourceIn(prompt) instanceof ClientCall call ? call : null;
  }

  /**
   * Begins a round trip. One that follows an answer and brings no tool's result is a new question.
   */
  synchronized Conversation beginRoundTrip(Prompt prompt, ContextView subscribers) {
    List<Message> messages = prompt.getInstructions();
    if (isAnswered
        && (messages.isEmpty()
            || !(messages.get(messages.size() - 1) instanceof ToolResponseMessage))) {
      isAnswered = false;
      isShared |= !subscribers.isEmpty() || !Thread.currentThread().equals(firstThread);
      begun = isShared ? begun : null;
    }
    return apply(subscribers);
  }

  /** Whether the caller works inside one of its round trips, as a model that wraps another does. */
  synchronized boolean encloses(@Nullable CallerContext context) {
    return begun != null && begun == Conversation.of(context);
  }

  /** Ends a round trip, however it went. */
  synchronized void endRoundTrip() {
    isAnswered = true;
  }

  /**
   * It begins at the first round trip, so that a run or tenant that an advisor or the subscriber
   * has set counts. Where an advisor has left the caller's thread by then, the caller's own do.
   *
   * @param subscribers never empty in the stream of a {@code ChatClient}
   */
  @Override
  public synchronized Conversation apply(ContextView subscribers) {
    Thread here = Thread.currentThread();
    if (begun == null) {
      boolean hasLeftCaller =
          !here.equals(caller) && (!subscribers.isEmpty() || callersConversation.runId() != null);
      firstThread = here;
      begun =
          hasLeftCaller ? callersConversation.resume(() -> begin(subscribers)) : begin(subscribers);
    }
    isShared |= subscribers.isEmpty() && !here.equals(firstThread);
    // Only a ChatClient runs a tool with that context, on a thread that knows nothing of the call.
    boolean isToolOfStream = !ToolCallReactiveContextHolder.getContext().isEmpty();
    return isShared && !isToolOfStream ? begin(subscribers) : begun;
  }

  private Conversation begin(ContextView subscribers) {
    return Conversation.begin(tools, null, subscribers);
  }
}
