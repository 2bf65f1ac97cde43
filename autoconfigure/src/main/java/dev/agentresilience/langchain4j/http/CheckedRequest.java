package dev.agentresilience.langchain4j.http;

import dev.agentresilience.failure.Causes;
import dev.agentresilience.model.AnswerCheck;
import dev.agentresilience.model.ResponseEnds;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.exception.ContentFilteredException;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.output.TokenUsage;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.util.CollectionUtils;
import org.springframework.util.StringUtils;

/** One attempt's request, which fails if its response has the status 200 but no answer. */
public final class CheckedRequest {
  private final ResponseWatch watch = new ResponseWatch();
  private final AnswerCheck check;

  /** The request is null for a method of the model's own. */
  public CheckedRequest(@Nullable ChatRequest request) {
    check =
        new AnswerCheck(
            request == null
                || CollectionUtils.lastElement(request.messages())
                    instanceof ToolExecutionResultMessage
                || !CollectionUtils.isEmpty(request.stopSequences()));
  }

  public <T extends @Nullable Object> T call(Supplier<T> send) {
    T answer;
    try {
      answer = watch.during(send);
    } catch (RuntimeException failure) {
      throw (RuntimeException) failureFor(failure);
    }
    requireAnswer(answer);
    return answer;
  }

  public <T> CompletableFuture<T> future(Supplier<CompletableFuture<T>> send) {
    CompletableFuture<T> sent = watch.during(send);
    CompletableFuture<T> checked =
        sent.exceptionallyCompose(
                failure -> CompletableFuture.failedFuture(failureFor(Causes.unwrap(failure))))
            .thenApply(
                answer -> {
                  requireAnswer(answer);
                  return answer;
                });
    // A cancellation does not travel up by itself.
    var unused = checked.whenComplete((answer, failure) -> sent.cancel(true));
    return checked;
  }

  /** Sends a stream's request, whose end goes to {@link #requireWhole} or {@link #failureFor}. */
  public void stream(Runnable send) {
    watch.during(
        () -> {
          send.run();
          return true;
        });
  }

  /** Anthropic's model calls no handler when a stream ends without its last event. */
  public void whenCutShort(Consumer<RuntimeException> fail) {
    var unused =
        watch.read.thenRun(
            () -> {
              ResponseEnds response = watch.response();
              if (response != null && !response.isDone()) {
                fail.accept(AnswerCheck.cutShort(response));
              }
            });
  }

  /** Text needs only the protocol's last line, but a gateway may end half a tool call with that. */
  public void requireWhole(ChatResponse answer, boolean expectsFinishReason) {
    ResponseEnds response = watch.response();
    boolean isWhole =
        answer.finishReason() != null
            || (response != null && response.finishReason() != null)
            || (response != null
                && response.isDone()
                && !answer.aiMessage().hasToolExecutionRequests());
    if (expectsFinishReason && !isWhole) {
      throw AnswerCheck.cutShort(response);
    }
    requireAnswer(answer);
  }

  private void requireAnswer(@Nullable Object result) {
    if (!(result instanceof ChatResponse answer)) {
      return;
    }
    ResponseEnds response = watch.response();
    TokenUsage usage = answer.tokenUsage();
    // The application's own model need not give a reason or count its tokens.
    if (response == null && usage == null && answer.finishReason() == null) {
      return;
    }
    AiMessage message = answer.aiMessage();
    check.require(
        new AnswerCheck.Answer(
            StringUtils.hasLength(message.text())
                || message.hasToolExecutionRequests()
                || !message.images().isEmpty(),
            Objects.toString(answer.finishReason(), ""),
            usage == null ? 0 : Objects.requireNonNullElse(usage.outputTokenCount(), 0)),
        response);
  }

  /** The same failure, unless LangChain4j has thrown it while it read a 200. */
  public Throwable failureFor(Throwable thrown) {
    ResponseEnds response = watch.response();
    return response != null && isOfReading(NestedExceptionUtils.getMostSpecificCause(thrown))
        ? AnswerCheck.unreadable(thrown, response)
        : thrown;
  }

  /** It has no type for that: a parser's exception, a null pointer and its own all occur. */
  private static boolean isOfReading(Throwable cause) {
    if (cause.getClass().getName().contains(".jackson.")) {
      return true;
    }
    return cause instanceof RuntimeException
        && !(cause instanceof ContentFilteredException)
        && Arrays.stream(cause.getStackTrace())
            .map(StackTraceElement::getClassName)
            .filter(type -> !type.startsWith("java.") && !type.startsWith("jdk."))
            .limit(1)
            .anyMatch(type -> type.startsWith("dev.langchain4j."));
  }
}
