package dev.agentresilience.springai.conversation;

import dev.agentresilience.agent.Conversation;
import dev.agentresilience.agent.ModelAnswer;
import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.springai.provider.FinishReasons;
import dev.agentresilience.tool.listed.ModelTools;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AssistantMessage.ToolCall;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.DefaultToolCallingManager;
import org.springframework.ai.model.tool.ToolCallLimitExceededException;
import reactor.core.publisher.Flux;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * One answer of a model in Spring AI's loop of tool calls. That loop would run a call that was cut
 * off, and give the text of its limit on calls as the model's answer.
 */
final class ToolLoop {
  private static final String LIMIT = "Spring AI's limit on tool calls";

  private final Conversation conversation;
  private final List<ToolCall> calls = new ArrayList<>();
  private boolean isCutOff;
  private boolean isReported;

  private ToolLoop(Conversation conversation) {
    this.conversation = conversation;
  }

  /**
   * Asks a model as a step of the conversation that the prompt or the thread belongs to, if any.
   */
  static ChatResponse ask(Prompt prompt, ModelTools tools, Supplier<ChatResponse> model) {
    Conversation conversation =
        conversationOf(prompt, Context.empty(), tools.engine().contexts().current());
    return conversation == null ? model.get() : ask(conversation, prompt, model);
  }

  static ChatResponse ask(Conversation conversation, Prompt prompt, Supplier<ChatResponse> model) {
    ChatResponse answer = model.get();
    ToolLoop round = new ToolLoop(conversation);
    round.take(answer);
    round.end(prompt);
    return answer;
  }

  /** The same for a stream, which sends nothing until it is subscribed to. */
  static Flux<ChatResponse> ask(Prompt prompt, Flux<ChatResponse> model) {
    return Flux.deferContextual(
        subscribers -> {
          Conversation conversation =
              conversationOf(prompt, subscribers, ConversationCallback.contextIn(subscribers));
          return conversation == null ? model : ask(conversation, prompt, model);
        });
  }

  /** For one subscription. */
  static Flux<ChatResponse> ask(
      Conversation conversation, Prompt prompt, Flux<ChatResponse> model) {
    ToolLoop round = new ToolLoop(conversation);
    return model.doOnNext(round::take).doOnComplete(() -> round.end(prompt));
  }

  private static @Nullable Conversation conversationOf(
      Prompt prompt, ContextView subscribers, @Nullable CallerContext caller) {
    var source = ConversationCallback.sourceIn(prompt);
    return source == null ? Conversation.of(caller) : source.apply(subscribers);
  }

  /** Notes an answer whose tools are about to run, since its model may be no bean. */
  static void note(Conversation conversation, ChatResponse answer) {
    new ToolLoop(conversation).take(answer);
  }

  /** Takes the answer, or the next chunk of it. */
  private synchronized void take(ChatResponse answer) {
    // Of several alternatives, Spring AI runs the tools of the first that has any.
    Generation chosen =
        answer.getResults().stream()
            .filter(alternative -> alternative.getOutput().hasToolCalls())
            .findFirst()
            .orElseGet(answer::getResult);
    if (chosen == null) {
      return;
    }
    calls.addAll(chosen.getOutput().getToolCalls());
    isCutOff |= FinishReasons.isCutOff(chosen);
    // An application's own loop may run the tools of this chunk before the stream completes.
    if (isCutOff && !calls.isEmpty()) {
      report();
    }
  }

  private synchronized void end(Prompt prompt) {
    report();
    checkDefaultLimits(prompt);
  }

  private void report() {
    if (!isReported) {
      isReported = true;
      conversation.noteAnswer(
          new ModelAnswer(
              calls.stream()
                  .map(call -> new ModelAnswer.ToolUse(call.name(), call.arguments()))
                  .toList(),
              isCutOff));
    }
  }

  /**
   * Nothing of ours sees what the manager of a client that was made by hand does, so the limits
   * that it has by default are applied before it reaches them.
   */
  private void checkDefaultLimits(Prompt prompt) {
    if (calls.isEmpty() || conversation.seesLimits()) {
      return;
    }
    Map<String, Integer> counts = new HashMap<>();
    for (Message message : prompt.getInstructions()) {
      if (message instanceof UserMessage) {
        counts.clear();
      } else if (message instanceof ToolResponseMessage results) {
        results.getResponses().forEach(result -> counts.merge(result.name(), 1, Integer::sum));
      }
    }
    calls.forEach(call -> counts.merge(call.name(), 1, Integer::sum));
    if (counts.values().stream()
            .anyMatch(count -> count > DefaultToolCallingManager.DEFAULT_MAX_CALLS_PER_TOOL)
        || counts.values().stream().mapToInt(count -> count).sum()
            > DefaultToolCallingManager.DEFAULT_MAX_TOTAL_TOOL_CALLS) {
      throw conversation.endAtLimit(LIMIT, null);
    }
  }

  static RuntimeException endAtLimit(
      Conversation conversation, ToolCallLimitExceededException exceeded) {
    return conversation.endAtLimit(LIMIT + ", which is " + exceeded.getLimit(), exceeded);
  }

  /** For a loop whose manager is no bean, and has thrown unseen. */
  static void refuseTextOfLimit(Conversation conversation, @Nullable ChatResponse response) {
    if (response != null
        && response.getResults().stream()
            .map(answer -> answer.getMetadata().getFinishReason())
            .anyMatch(ToolCallLimitExceededException.FINISH_REASON::equals)) {
      throw conversation.endAtLimit(LIMIT, null);
    }
  }
}
