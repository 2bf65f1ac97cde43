package dev.agentresilience.springai.conversation;

import dev.agentresilience.agent.Conversation;
import dev.agentresilience.springai.provider.FinishReasons;
import dev.agentresilience.tool.JsonArguments;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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

/**
 * One answer of a model in Spring AI's loop of tool calls. That loop would run a call that was cut
 * off, and give the text of its limit on calls as the model's answer.
 */
public final class ToolLoop {
  private static final String LIMIT = "Spring AI's limit on tool calls";

  private final Conversation conversation;
  private final List<ToolCall> calls = new ArrayList<>();
  private boolean isCutOff;

  ToolLoop(Conversation conversation) {
    this.conversation = conversation;
  }

  /** Sees a model's answer before the loop does. */
  public static ChatResponse watch(Prompt prompt, ChatResponse answer) {
    var source = ConversationCallback.sourceIn(prompt);
    if (source != null) {
      ToolLoop round = new ToolLoop(source.apply(Context.empty()));
      round.take(answer);
      round.checkDefaultLimits(prompt);
    }
    return answer;
  }

  public static Flux<ChatResponse> watch(Prompt prompt, Flux<ChatResponse> answer) {
    var source = ConversationCallback.sourceIn(prompt);
    return source == null
        ? answer
        : Flux.deferContextual(
            subscribers -> {
              ToolLoop round = new ToolLoop(source.apply(subscribers));
              return answer
                  .doOnNext(round::take)
                  .doOnComplete(() -> round.checkDefaultLimits(prompt));
            });
  }

  /** Takes the answer, or the next chunk of it. */
  synchronized void take(ChatResponse answer) {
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
    if (isCutOff && !calls.isEmpty()) {
      ToolCall last = calls.get(calls.size() - 1);
      conversation.cutOffIn(
          last.name(), JsonArguments.hashOf(Objects.toString(last.arguments(), "")));
    }
  }

  /**
   * Nothing of ours sees what the manager of a client that was made by hand does, so the limits
   * that it has by default are applied before it reaches them.
   */
  private synchronized void checkDefaultLimits(Prompt prompt) {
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
