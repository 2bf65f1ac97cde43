package dev.agentresilience.langchain4j;

import dev.langchain4j.observability.api.AiServiceListenerRegistrar;
import dev.langchain4j.observability.api.event.AiServiceEvent;
import dev.langchain4j.observability.api.event.AiServiceRequestIssuedEvent;
import dev.langchain4j.observability.api.event.AiServiceResponseReceivedEvent;
import dev.langchain4j.observability.api.event.AiServiceStartedEvent;
import dev.langchain4j.observability.api.listener.AiServiceListener;
import dev.langchain4j.service.AiServiceContext;
import dev.langchain4j.service.tool.ToolService;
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
      eventListenerRegistrar = new Events(eventListenerRegistrar, toolService);
    }
  }

  /** It is no listener, because what a listener throws is only logged. */
  private record Events(AiServiceListenerRegistrar listeners, ToolService loop)
      implements AiServiceListenerRegistrar {

    @Override
    public <T extends AiServiceEvent> void fireEvent(T event) {
      listeners.fireEvent(event);
      boolean matters =
          event instanceof AiServiceStartedEvent
              || event instanceof AiServiceRequestIssuedEvent
              || event instanceof AiServiceResponseReceivedEvent;
      ServiceCall call = matters ? ServiceCalls.of(event.invocationContext()) : null;
      if (call != null && event instanceof AiServiceRequestIssuedEvent) {
        call.onRequest();
      } else if (call != null && event instanceof AiServiceResponseReceivedEvent received) {
        call.answered(received.response(), loop.maxToolCallingRoundTrips());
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
