package dev.agentresilience.langchain4j;

import dev.langchain4j.model.ModelProvider;
import dev.langchain4j.model.chat.Capability;
import dev.langchain4j.model.chat.ChatRequestOptions;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.listener.ChatModelListener;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ChatRequestParameters;
import dev.langchain4j.model.chat.response.ChatModelStreamingEvent;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Flow;
import java.util.function.Consumer;

/** The streaming counterpart of {@link RecordingChatModel}. */
record RecordingStreamingModel(StreamingChatModel target) implements StreamingChatModel {

  @Override
  public void chat(ChatRequest request, StreamingChatResponseHandler handler) {
    answer(request, handler, own -> target.chat(request, own));
  }

  @Override
  public void chat(
      ChatRequest request, ChatRequestOptions options, StreamingChatResponseHandler handler) {
    answer(request, handler, own -> target.chat(request, options, own));
  }

  @Override
  public Flow.Publisher<ChatModelStreamingEvent> chat(ChatRequest request) {
    ServiceCall call = ServiceCalls.recording(request);
    return call == null
        ? target.chat(request)
        : new EventPublisher(
            handler -> RecordedStream.start(call, handler, own -> target.chat(request, own)));
  }

  private static void answer(
      ChatRequest request,
      StreamingChatResponseHandler handler,
      Consumer<StreamingChatResponseHandler> model) {
    ServiceCall call = ServiceCalls.recording(request);
    if (call == null) {
      model.accept(handler);
    } else {
      RecordedStream.start(call, handler, model);
    }
  }

  @Override
  public ChatRequestParameters defaultRequestParameters() {
    return target.defaultRequestParameters();
  }

  @Override
  public List<ChatModelListener> listeners() {
    return target.listeners();
  }

  @Override
  public ModelProvider provider() {
    return target.provider();
  }

  @Override
  public Set<Capability> supportedCapabilities() {
    return target.supportedCapabilities();
  }
}
