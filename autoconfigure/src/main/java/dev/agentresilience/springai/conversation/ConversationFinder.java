package dev.agentresilience.springai.conversation;

import dev.agentresilience.agent.Conversation;
import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.run.Run;
import dev.agentresilience.springai.resume.RecordedTurns;
import dev.agentresilience.tool.listed.ModelTools;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.Prompt;
import reactor.core.publisher.Flux;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Gives each request to a model bean its conversation. One that {@link ConversationAdvisor} has not
 * seen comes from a client that was made by hand or from a direct call, and is recorded here.
 */
public final class ConversationFinder {
  private static final Log log = LogFactory.getLog(ConversationFinder.class);

  private final ModelTools tools;
  private final RecordedTurns turns;
  private final AtomicBoolean warnedOfRunId = new AtomicBoolean();

  public ConversationFinder(ModelTools tools) {
    this.tools = tools;
    turns = new RecordedTurns(tools.engine().values());
  }

  public ChatResponse call(Prompt prompt, Supplier<ChatResponse> model) {
    ClientCall client = ClientCall.of(prompt);
    CallerContext caller = tools.engine().contexts().current();
    if (client == null) {
      return isDirectInDurableRun(prompt, caller)
          ? call(Conversation.begin(tools, null), prompt, model)
          : ToolLoop.ask(prompt, tools, model);
    }
    if (client.encloses(caller)) {
      return model.get();
    }
    try {
      Conversation conversation = conversationOf(client, prompt, Context.empty());
      return ToolLoop.ask(conversation, prompt, () -> call(conversation, prompt, model));
    } finally {
      client.endRoundTrip();
    }
  }

  private ChatResponse call(
      Conversation conversation, Prompt prompt, Supplier<ChatResponse> model) {
    return conversation.resume(
        () -> conversation.isDurable() ? turns.call(conversation, prompt, model) : model.get());
  }

  public Flux<ChatResponse> stream(Prompt prompt, Flux<ChatResponse> model) {
    ClientCall client = ClientCall.of(prompt);
    if (client != null) {
      return Flux.deferContextual(
          subscribers ->
              client.encloses(ConversationCallback.contextIn(subscribers))
                  ? model
                  : stream(conversationOf(client, prompt, subscribers), prompt, model)
                      .doOnTerminate(client::endRoundTrip)
                      .doOnCancel(client::endRoundTrip));
    }
    // The stream belongs to the run of the thread that made it, unless its subscriber has one.
    Conversation asCalled =
        isDirectInDurableRun(prompt, tools.engine().contexts().current())
            ? Conversation.begin(tools, null)
            : null;
    return Flux.deferContextual(
        subscribers -> {
          Supplier<Conversation> begin = () -> Conversation.begin(tools, null, subscribers);
          PropagatedContext carried = ConversationCallback.contextIn(subscribers);
          if (carried != null && isDirectInDurableRun(prompt, carried)) {
            return stream(begin.get(), prompt, model);
          }
          return carried == null && asCalled != null
              ? stream(asCalled.resume(begin), prompt, model)
              : ToolLoop.ask(prompt, model);
        });
  }

  private Flux<ChatResponse> stream(
      Conversation conversation, Prompt prompt, Flux<ChatResponse> model) {
    return ToolLoop.ask(
            conversation,
            prompt,
            conversation.isDurable() ? turns.stream(conversation, prompt, model) : model)
        .contextWrite(context -> context.putAllMap(conversation.reactorContext()));
  }

  private static boolean isDirectInDurableRun(Prompt prompt, @Nullable CallerContext caller) {
    Run run = caller == null ? null : caller.run();
    return run != null
        && run.journal() != null
        && Conversation.of(caller) == null
        && ConversationCallback.sourceIn(prompt) == null;
  }

  /** An advisor's parameters reach only advisors, so it is not even known whether one was set. */
  private Conversation conversationOf(ClientCall client, Prompt prompt, ContextView subscribers) {
    Conversation conversation = client.beginRoundTrip(prompt, subscribers);
    if (conversation.runId() == null && !warnedOfRunId.getAndSet(true)) {
      log.warn(
          "A ChatClient that was made by hand has tools and no open run. It cannot read the advisor"
              + " parameter AgentRun.ID. If you set that, use the injected ChatClient.Builder,"
              + " or pass yours through the ChatClientBuilderConfigurer bean:"
              + " configurer.configure(ChatClient.builder(model)).");
    }
    return conversation;
  }
}
