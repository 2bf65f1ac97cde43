package dev.agentresilience.langchain4j;

import dev.langchain4j.model.chat.response.ChatModelStreamingEvent;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.CompleteResponse;
import dev.langchain4j.model.chat.response.CompleteToolCall;
import dev.langchain4j.model.chat.response.PartialResponse;
import dev.langchain4j.model.chat.response.PartialThinking;
import dev.langchain4j.model.chat.response.PartialToolCall;
import dev.langchain4j.model.chat.response.RawStreamingEvent;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import dev.langchain4j.model.chat.response.StreamingHandle;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.SubmissionPublisher;
import java.util.function.Function;

/**
 * A guarded stream as a publisher. Each subscription is one call.
 *
 * @param start begins a stream that reports to the handler
 */
record EventPublisher(Function<StreamingChatResponseHandler, StreamingHandle> start)
    implements Flow.Publisher<ChatModelStreamingEvent> {

  @Override
  public void subscribe(Flow.Subscriber<? super ChatModelStreamingEvent> subscriber) {
    // With no executor of its own, events arrive in the caller's context. A full buffer blocks.
    SubmissionPublisher<ChatModelStreamingEvent> events =
        new SubmissionPublisher<>(Runnable::run, Flow.defaultBufferSize());
    CompletableFuture<Boolean> cancelled = new CompletableFuture<>();
    events.subscribe(new Watched(subscriber, cancelled));
    if (!cancelled.isDone()) {
      var unused = cancelled.thenRun(start.apply(new Forwarder(events))::cancel);
    }
  }

  private record Forwarder(SubmissionPublisher<ChatModelStreamingEvent> events)
      implements StreamingChatResponseHandler {
    @Override
    public void onPartialResponse(String text) {
      events.submit(new PartialResponse(text));
    }

    @Override
    public void onPartialThinking(PartialThinking part) {
      events.submit(part);
    }

    @Override
    public void onPartialToolCall(PartialToolCall part) {
      events.submit(part);
    }

    @Override
    public void onCompleteToolCall(CompleteToolCall call) {
      events.submit(call);
    }

    @Override
    public void onUnmappedRawEvent(Object event) {
      events.submit(RawStreamingEvent.of(event));
    }

    @Override
    public void onCompleteResponse(ChatResponse whole) {
      events.submit(new CompleteResponse(whole));
      events.close();
    }

    @Override
    public void onError(Throwable failure) {
      events.closeExceptionally(failure);
    }
  }

  /** Reports a cancellation, which the publisher keeps to itself. */
  private record Watched(
      Flow.Subscriber<? super ChatModelStreamingEvent> subscriber,
      CompletableFuture<Boolean> cancelled)
      implements Flow.Subscriber<ChatModelStreamingEvent> {
    @Override
    public void onSubscribe(Flow.Subscription subscription) {
      subscriber.onSubscribe(
          new Flow.Subscription() {
            @Override
            public void request(long more) {
              subscription.request(more);
            }

            @Override
            public void cancel() {
              subscription.cancel();
              cancelled.complete(true);
            }
          });
    }

    @Override
    public void onNext(ChatModelStreamingEvent event) {
      subscriber.onNext(event);
    }

    @Override
    public void onError(Throwable failure) {
      cancelled.complete(true);
      subscriber.onError(failure);
    }

    @Override
    public void onComplete() {
      subscriber.onComplete();
    }
  }
}
