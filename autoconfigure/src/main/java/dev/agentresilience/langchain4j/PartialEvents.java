package dev.agentresilience.langchain4j;

import dev.langchain4j.model.chat.response.PartialResponse;
import dev.langchain4j.model.chat.response.PartialResponseContext;
import dev.langchain4j.model.chat.response.PartialThinking;
import dev.langchain4j.model.chat.response.PartialThinkingContext;
import dev.langchain4j.model.chat.response.PartialToolCall;
import dev.langchain4j.model.chat.response.PartialToolCallContext;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import dev.langchain4j.model.chat.response.StreamingHandle;
import org.jspecify.annotations.Nullable;

/** A handler that passes every form of a partial event on to another through one method. */
abstract class PartialEvents implements StreamingChatResponseHandler {
  final StreamingChatResponseHandler caller;

  PartialEvents(StreamingChatResponseHandler caller) {
    this.caller = caller;
  }

  /** What the caller cancels the stream with. */
  abstract StreamingHandle callersHandle();

  /**
   * Runs the callback, which gives the event to the caller, unless the stream is over.
   *
   * @param handle the model's, if it has sent one
   */
  abstract void forward(String text, @Nullable StreamingHandle handle, Runnable callback);

  @Override
  public void onPartialResponse(String text) {
    if (!text.isEmpty()) {
      onPartialResponse(new PartialResponse(text), null);
    }
  }

  @Override
  public void onPartialResponse(PartialResponse part, @Nullable PartialResponseContext context) {
    forward(
        part.text(),
        context == null ? null : context.streamingHandle(),
        () -> caller.onPartialResponse(part, new PartialResponseContext(callersHandle())));
  }

  @Override
  public void onPartialThinking(PartialThinking part) {
    onPartialThinking(part, null);
  }

  @Override
  public void onPartialThinking(PartialThinking part, @Nullable PartialThinkingContext context) {
    forward(
        part.text(),
        context == null ? null : context.streamingHandle(),
        () -> caller.onPartialThinking(part, new PartialThinkingContext(callersHandle())));
  }

  @Override
  public void onPartialToolCall(PartialToolCall part) {
    onPartialToolCall(part, null);
  }

  @Override
  public void onPartialToolCall(PartialToolCall part, @Nullable PartialToolCallContext context) {
    forward(
        part.partialArguments(),
        context == null ? null : context.streamingHandle(),
        () -> caller.onPartialToolCall(part, new PartialToolCallContext(callersHandle())));
  }

  @Override
  public void onUnmappedRawEvent(Object event) {
    forward("", null, () -> caller.onUnmappedRawEvent(event));
  }
}
