package dev.agentresilience.langchain4j;

import dev.agentresilience.agent.Conversation;
import dev.agentresilience.tool.JsonArguments;
import dev.agentresilience.tool.ModelTools;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.output.FinishReason;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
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
    conversation = Conversation.begin(tools.engine(), null);
  }

  Conversation conversation() {
    return conversation;
  }

  /** A stream may be started later than it was made, in a run or for a tenant that is new. */
  void asking() {
    if (!hasAsked
        && (Thread.currentThread().equals(caller) || Conversation.isInRun(tools.engine()))) {
      conversation = Conversation.begin(tools.engine(), null);
    }
    hasAsked = true;
  }

  /** A tool that calls a model itself is in the run already, and must stay in its own attempt. */
  <T extends @Nullable Object> T inRun(Supplier<T> roundTrip) {
    return Conversation.isInRun(tools.engine()) ? roundTrip.get() : conversation.resume(roundTrip);
  }

  /** Outside a stream, LangChain4j's limit on round trips refuses even the final answer. */
  void isNoStream() {
    countsLastAnswer = true;
  }

  /** Throws where LangChain4j is about to, which has only a text to say that it was the limit. */
  synchronized void answered(ChatResponse answer, int mostRoundTrips) {
    boolean callsTools = answer.aiMessage().hasToolExecutionRequests();
    if (toolRounds == mostRoundTrips && (callsTools || countsLastAnswer)) {
      throw conversation.endAtLimit("maxToolCallingRoundTrips, which is " + mostRoundTrips, null);
    }
    toolRounds = callsTools ? toolRounds + 1 : 0;
    noteCutOff(answer);
  }

  /** Notes an answer once, although a stream does so early and again when it is whole. */
  @SuppressWarnings("ReferenceEquality") // The next answer may be an equal one.
  void noteCutOff(ChatResponse answer) {
    List<ToolExecutionRequest> calls = answer.aiMessage().toolExecutionRequests();
    if (answer != latest && answer.finishReason() == FinishReason.LENGTH && !calls.isEmpty()) {
      latest = answer;
      ToolExecutionRequest last = calls.get(calls.size() - 1);
      conversation.cutOffIn(
          last.name(), JsonArguments.hashOf(Objects.toString(last.arguments(), "")));
    }
  }
}
