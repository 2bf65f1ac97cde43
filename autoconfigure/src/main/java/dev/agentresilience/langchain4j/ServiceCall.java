package dev.agentresilience.langchain4j;

import dev.agentresilience.agent.Conversation;
import dev.agentresilience.agent.ModelAnswer;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.tool.listed.ModelTools;
import dev.langchain4j.internal.CurrentInvocation;
import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.output.FinishReason;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One call of an AI service, as a conversation. */
final class ServiceCall {
  final ModelTools tools;

  private final Thread caller = Thread.currentThread();
  private final UUID id;
  private volatile Conversation conversation;
  private volatile @Nullable Question question;
  private volatile @Nullable DeferredMemory memory;
  private volatile @Nullable RuntimeException ownEnding;
  private volatile boolean hasAsked;
  private volatile boolean countsLastAnswer;
  private volatile @Nullable ChatResponse latest;
  private int toolRounds;

  ServiceCall(ModelTools tools, UUID id) {
    this.id = id;
    this.tools = tools;
    conversation = Conversation.begin(tools, null);
  }

  Conversation conversation() {
    return conversation;
  }

  void onStart(Question asked) {
    question = asked;
  }

  /**
   * The memory that this call works with. Only one that is asked for before the start is deferred,
   * since a call must not change memories halfway.
   */
  @Nullable ChatMemory deferredMemory(Supplier<ChatMemory> target) {
    if (memory == null && question == null && conversation.isDurable()) {
      memory = new DeferredMemory(target.get(), this);
    }
    return memory;
  }

  boolean defersMemory() {
    return memory != null;
  }

  void onCompleted() {
    DeferredMemory deferred = memory;
    if (deferred != null) {
      inContext(
          () -> {
            deferred.write();
            return true;
          });
    }
  }

  /** Has a durable run record it, and says whether one does. */
  boolean identify(@Nullable ChatRequest first) {
    Question asked = question;
    if (asked != null && !conversation.isRecorded() && conversation.isDurable()) {
      asked.identify(conversation, first, tools.engine().values());
    }
    return conversation.isRecorded();
  }

  AnswerCodec answers() {
    return new AnswerCodec(tools.engine().values());
  }

  /** For what waits for the journal. It also keeps a long replay from deepening the stack. */
  <T> CompletableFuture<T> onOwnThread(Supplier<T> work) {
    return CompletableFuture.supplyAsync(() -> inContext(work), tools.engine().resumingExecutor());
  }

  private <T> T inContext(Supplier<T> work) {
    return conversation.resume(() -> CurrentInvocation.callWithId(id, work));
  }

  /** Ends it before its next request. */
  void end(RuntimeException failure) {
    ownEnding = failure;
  }

  /** Null while it goes on. */
  @Nullable RuntimeException ending() {
    return conversation.ending() != null ? conversation.ending() : ownEnding;
  }

  /** A stream may be started later than it was made, in a run or for a tenant that is new. */
  void onRequest() {
    if (!hasAsked
        && memory == null
        && (Thread.currentThread().equals(caller) || Conversation.isInRun(tools))) {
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
    Supplier<T> request = () -> roundTrip.apply(answer -> report(answer, current));
    // A tool that calls a model itself is in the run already, and must stay in its own attempt.
    return Conversation.isInRun(tools) ? request.get() : current.resume(request);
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
    noteAnswer(answer);
  }

  void noteAnswer(ChatResponse answer) {
    report(answer, conversation);
  }

  /** Reports an answer once, although both a model's guard and the AI service see it. */
  private void report(ChatResponse answer, Conversation to) {
    if (!Causes.isSame(answer, latest)) {
      latest = answer;
      to.noteAnswer(
          new ModelAnswer(
              answer.aiMessage().toolExecutionRequests().stream()
                  .map(call -> new ModelAnswer.ToolUse(call.name(), call.arguments()))
                  .toList(),
              answer.finishReason() == FinishReason.LENGTH));
    }
  }
}
