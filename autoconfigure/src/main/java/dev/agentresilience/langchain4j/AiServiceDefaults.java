package dev.agentresilience.langchain4j;

import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.memory.chat.ChatMemoryProvider;
import dev.langchain4j.observability.api.AiServiceListenerRegistrar;
import dev.langchain4j.observability.api.event.AiServiceCompletedEvent;
import dev.langchain4j.observability.api.event.AiServiceEvent;
import dev.langchain4j.observability.api.event.AiServiceRequestIssuedEvent;
import dev.langchain4j.observability.api.event.AiServiceResponseReceivedEvent;
import dev.langchain4j.observability.api.event.AiServiceStartedEvent;
import dev.langchain4j.observability.api.listener.AiServiceListener;
import dev.langchain4j.service.AiServiceContext;
import dev.langchain4j.service.memory.ChatMemoryService;
import dev.langchain4j.spi.services.AiServiceContextFactory;

/**
 * Makes each call of every AI service a conversation. LangChain4j finds it with its service loader.
 */
public final class AiServiceDefaults implements AiServiceContextFactory {

  @Override
  public AiServiceContext create(Class<?> service) {
    return new Context(service);
  }

  private static final class Context extends AiServiceContext {
    Context(Class<?> service) {
      super(service);
      toolService = new ConversationToolService();
      eventListenerRegistrar = new Events(eventListenerRegistrar, this);
    }

    @Override
    public void initChatMemories(ChatMemory memory) {
      chatMemoryService = new Memories(memory);
    }

    @Override
    public void initChatMemories(ChatMemoryProvider provider) {
      chatMemoryService = new Memories(provider);
    }

    /** It is done at the first call in a durable run, so that other services pay nothing. */
    synchronized void wrapModels() {
      if (chatModel != null && !(chatModel instanceof RecordingChatModel)) {
        chatModel = new RecordingChatModel(chatModel);
      }
      if (streamingChatModel != null && !(streamingChatModel instanceof RecordingStreamingModel)) {
        streamingChatModel = new RecordingStreamingModel(streamingChatModel);
      }
    }
  }

  /** Gives a call in a durable run a {@link DeferredMemory}. */
  private static final class Memories extends ChatMemoryService {
    Memories(ChatMemory memory) {
      super(memory);
    }

    Memories(ChatMemoryProvider provider) {
      super(provider);
    }

    @Override
    public ChatMemory getOrCreateInvocationChatMemory(InvocationContext invocation) {
      ChatMemory own = super.getOrCreateInvocationChatMemory(invocation);
      ServiceCall call = ServiceCalls.inRun(invocation);
      ChatMemory deferred = call == null ? null : call.deferredMemory(() -> unwrap(own));
      return deferred == null ? own : deferred;
    }
  }

  /** It is no listener, because what a listener throws is only logged. */
  private record Events(AiServiceListenerRegistrar listeners, Context service)
      implements AiServiceListenerRegistrar {

    @Override
    public <T extends AiServiceEvent> void fireEvent(T event) {
      // A listener may read the memory.
      ServiceCall completed =
          event instanceof AiServiceCompletedEvent
              ? ServiceCalls.known(event.invocationContext())
              : null;
      if (completed != null) {
        completed.onCompleted();
      }
      listeners.fireEvent(event);
      boolean matters =
          event instanceof AiServiceStartedEvent
              || event instanceof AiServiceRequestIssuedEvent
              || event instanceof AiServiceResponseReceivedEvent;
      ServiceCall call = matters ? ServiceCalls.of(event.invocationContext()) : null;
      if (call == null) {
        return;
      }
      if (event instanceof AiServiceStartedEvent started) {
        call.onStart(Question.of(service, started));
      } else if (event instanceof AiServiceResponseReceivedEvent received) {
        call.answered(received.response(), service.toolService.maxToolCallingRoundTrips());
      } else {
        call.onRequest();
      }
      if (call.conversation().isDurable()) {
        service.wrapModels();
      }
    }

    @Override
    public <T extends AiServiceEvent> void register(AiServiceListener<T> listener) {
      listeners.register(listener);
    }

    @Override
    public <T extends AiServiceEvent> void unregister(AiServiceListener<T> listener) {
      listeners.unregister(listener);
    }

    @Override
    public void shouldThrowExceptionOnEventError(boolean shouldThrow) {
      listeners.shouldThrowExceptionOnEventError(shouldThrow);
    }
  }
}
