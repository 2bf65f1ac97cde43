package dev.agentresilience.langchain4j;

import dev.agentresilience.agent.Conversation;
import dev.agentresilience.agent.ModelAnswer;
import dev.agentresilience.agent.ModelRequest;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.tool.listed.ModelTools;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.output.FinishReason;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One call of an AI service, as a conversation. */
final class ServiceCall {
  final ModelTools tools;

  private final Thread caller = Thread.currentThread();
  private volatile Conversation conversation;
  private volatile boolean hasAsked;
  private volatile boolean countsLastAnswer;
  private volatile @Nullable ChatResponse latest;
  private int toolRounds;

  ServiceCall(ModelTools tools) {
    this.tools = tools;
    conversation = Conversation.begin(tools, null);
  }

  Conversation conversation() {
    return conversation;
  }

  /** A stream may be started later than it was made, in a run or for a tenant that is new. */
  void onRequest() {
    if (!hasAsked && (Thread.currentThread().equals(caller) || Conversation.isInRun(tools))) {
      conversation = Conversation.begin(tools, null);
    }
    hasAsked = true;
  }

  /**
   * Makes a round trip a step of the conversation.
   *
   * @param roundTrip reports the whole answer to the consumer that it is given
   */
  <T extends @Nullable Object> T askModel(Function<Consumer<ChatResponse>, T> roundTrip) {
    Conversation current = conversation;
    ModelRequest<T> request = onAnswer -> roundTrip.apply(answer -> report(answer, onAnswer));
    // A tool that calls a model itself is in the run already, and must stay in its own attempt.
    return Conversation.isInRun(tools)
        ? current.askModel(request)
        : current.resume(() -> current.askModel(request));
  }

  /** Outside a stream, LangChain4j's limit on round trips refuses even the final answer. */
  void markNotStreamed() {
    countsLastAnswer = true;
  }

  /** Throws where LangChain4j is about to, which has only a text to say that it was the limit. */
  synchronized void answered(ChatResponse answer, int mostRoundTrips) {
    boolean callsTools = answer.aiMessage().hasToolExecutionRequests();
    if (toolRounds == mostRoundTrips && (callsTools || countsLastAnswer)) {
      throw conversation.endAtLimit("maxToolCallingRoundTrips, which is " + mostRoundTrips, null);
    }
    toolRounds = callsTools ? toolRounds + 1 : 0;
    report(answer, conversation::noteAnswer);
  }

  /** Reports an answer once, although both a model's guard and the AI service see it. */
  private void report(ChatResponse answer, Consumer<ModelAnswer> onAnswer) {
    if (!Causes.isSame(answer, latest)) {
      latest = answer;
      onAnswer.accept(
          new ModelAnswer(
              answer.aiMessage().toolExecutionRequests().stream()
                  .map(call -> new ModelAnswer.ToolUse(call.name(), call.arguments()))
                  .toList(),
              answer.finishReason() == FinishReason.LENGTH));
    }
  }
}
