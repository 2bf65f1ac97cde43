package dev.agentresilience.langchain4j;

import dev.agentresilience.ToolCall;
import dev.agentresilience.call.CurrentToolCall;
import dev.agentresilience.call.SentRequests;
import dev.agentresilience.call.driver.CallbackStream;
import dev.agentresilience.langchain4j.http.CheckedRequest;
import dev.agentresilience.langchain4j.http.ResponseHeaders;
import dev.agentresilience.quota.TokenEstimate;
import dev.agentresilience.spend.BilledTokens;
import dev.langchain4j.exception.UnsupportedFeatureException;
import dev.langchain4j.model.ModelProvider;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.CompleteToolCall;
import dev.langchain4j.model.chat.response.PartialToolCall;
import dev.langchain4j.model.chat.response.PartialToolCallContext;
import dev.langchain4j.model.chat.response.StreamingHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Listens to one request. It holds back the events that show nothing until one does, so that a
 * retry stays possible and unseen.
 */
final class StreamAttempt extends PartialEvents {
  private static final Log log = LogFactory.getLog(StreamAttempt.class);
  private static final int MOST_HELD = 64;

  final CompletableFuture<ChatResponse> answer = new CompletableFuture<>();

  private final GuardedStream stream;
  private final CheckedRequest request;
  private final SentRequests sent = SentRequests.ofThisAttempt();
  private final ToolCall attempt = ToolCall.current();
  private final CallbackStream chunks = CallbackStream.ofThisAttempt();
  private final List<Object> held = new ArrayList<>();
  private final AtomicLong estimatedOutput = new AtomicLong();
  private final AtomicBoolean isUsageRecorded = new AtomicBoolean();
  private boolean begun;
  private @Nullable CompleteToolCall latestCall;
  private volatile @Nullable StreamingHandle connection;

  StreamAttempt(GuardedStream stream, CheckedRequest request) {
    super(stream.caller);
    this.stream = stream;
    this.request = request;
    var unused =
        answer.whenComplete(
            (whole, failure) -> {
              if (answer.isCancelled()) {
                closeConnection();
              }
            });
    if (stream.provider == ModelProvider.ANTHROPIC) {
      request.whenCutShort(answer::completeExceptionally);
    }
    chunks.stopBy(() -> answer.cancel(true));
  }

  @Override
  StreamingHandle callersHandle() {
    return stream;
  }

  @Override
  public void onPartialToolCall(PartialToolCall part, @Nullable PartialToolCallContext context) {
    if (latestCall != null && latestCall.index() != part.index()) {
      passLatestCall();
    }
    super.onPartialToolCall(part, context);
  }

  /**
   * An AI service may start the tool when it gets this. Only the end of the answer shows whether
   * the token limit has cut its last call off, so that one waits for it.
   */
  @Override
  public void onCompleteToolCall(CompleteToolCall call) {
    passLatestCall();
    latestCall = call;
    if (stream.onAnswer == null) {
      passLatestCall();
    }
  }

  private void passLatestCall() {
    CompleteToolCall call = latestCall;
    latestCall = null;
    if (call != null) {
      forward("", null, () -> caller.onCompleteToolCall(call));
    }
  }

  @Override
  public void onUnmappedRawEvent(Object event) {
    if (begun) {
      super.onUnmappedRawEvent(event);
    } else if (held.size() < MOST_HELD) {
      held.add(event);
    }
  }

  @Override
  public void onCompleteResponse(ChatResponse whole) {
    if (answer.isDone()) {
      // LangChain4j reads on after a chunk that has failed.
      return;
    }
    boolean endsWithReason =
        stream.provider == ModelProvider.OPEN_AI || stream.provider == ModelProvider.ANTHROPIC;
    if (whole.tokenUsage() != null && isUsageRecorded.compareAndSet(false, true)) {
      TokenCounts.recordUsage(attempt, whole, !endsWithReason || whole.finishReason() != null);
    }
    try {
      request.requireWhole(whole, endsWithReason);
    } catch (RuntimeException noAnswer) {
      answer.completeExceptionally(noAnswer);
      return;
    }
    if (stream.onAnswer != null) {
      stream.onAnswer.accept(whole);
    }
    passLatestCall();
    if (!held.isEmpty()) {
      forward("", null, () -> {});
    }
    answer.complete(whole);
  }

  @Override
  public void onError(Throwable failure) {
    ResponseHeaders.keep(failure, sent);
    answer.completeExceptionally(request.failureFor(failure));
  }

  @Override
  void forward(String text, @Nullable StreamingHandle handle, Runnable callback) {
    if (handle != null) {
      connection = handle;
    }
    begun = true;
    estimatedOutput.addAndGet(TokenEstimate.of(text));
    boolean wanted =
        !answer.isDone()
            && !stream.isCancelled()
            && chunks.pass(
                () -> {
                  held.forEach(event -> stream.callHandler(() -> caller.onUnmappedRawEvent(event)));
                  held.clear();
                  stream.callHandler(callback);
                });
    if (!wanted) {
      closeConnection();
    }
  }

  /** Usage comes last, so a cancelled stream has only estimates. */
  void recordEstimatedUsage() {
    if (!answer.isDone() && isUsageRecorded.compareAndSet(false, true)) {
      long output = estimatedOutput.get();
      attempt.recordUsage(stream.tokens.input(), output);
      // Before it shows anything, a model may have reasoned up to its reservation.
      if (output > 0) {
        CurrentToolCall.recordBill(
            attempt, new BilledTokens(null, stream.tokens.input(), 0, 0, output));
      }
    }
  }

  /** LangChain4j hands out the means only with a chunk, so before one it happens at the first. */
  private void closeConnection() {
    StreamingHandle handle = connection;
    try {
      if (handle != null) {
        handle.cancel();
      }
    } catch (UnsupportedFeatureException cannot) {
      log.debug("This model's stream cannot be closed early", cannot);
    }
  }
}
