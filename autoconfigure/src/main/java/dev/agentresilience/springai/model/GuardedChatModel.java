package dev.agentresilience.springai.model;

import dev.agentresilience.agent.Conversation;
import dev.agentresilience.model.Guarded;
import dev.agentresilience.model.GuardedModel;
import dev.agentresilience.model.ModelChain;
import dev.agentresilience.springai.conversation.ClientCall;
import dev.agentresilience.springai.conversation.OfferedTools;
import dev.agentresilience.springai.conversation.ToolGuardingOptions;
import dev.agentresilience.springai.conversation.ToolLoop;
import dev.agentresilience.springai.provider.Dialect;
import dev.agentresilience.springai.provider.OptionsConverter;
import dev.agentresilience.tool.ModelTools;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.beans.factory.BeanFactory;
import reactor.core.publisher.Flux;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * The guard of one {@code ChatModel} bean, or a chain of them. It sits below {@code ChatClient}'s
 * loop of tool calls, so a retry or a change of model runs no tool again.
 */
public final class GuardedChatModel implements ChatModel, Guarded {

  /** In the metadata of a chain's answer: the domain of the model that gave it. */
  static final String DOMAIN = "agent.resilience.domain";

  private static final Log log = LogFactory.getLog(GuardedChatModel.class);

  private final ModelChain chain;
  private final ModelTools tools;
  private final AtomicBoolean warnedOfRunId = new AtomicBoolean();
  private final List<ChainedChatModel> links = new ArrayList<>();

  public GuardedChatModel(ModelChain chain, BeanFactory beans, Function<String, ChatModel> models) {
    this.chain = chain;
    tools = beans.getBean(ModelTools.class);
    for (GuardedModel guard : chain.models()) {
      links.add(new ChainedChatModel(models.apply(guard.entry().bean()), guard));
    }
  }

  @Override
  public ChatOptions getOptions() {
    return ToolGuardingOptions.of(links.get(0).options(), tools);
  }

  @Override
  public ChatResponse call(Prompt given) {
    Prompt prompt = guarded(given);
    ClientCall client = ClientCall.of(prompt);
    if (client == null) {
      return ToolLoop.ask(prompt, tools, () -> ask(prompt));
    }
    try {
      Conversation conversation = conversationOf(client, prompt, Context.empty());
      return ToolLoop.ask(prompt, tools, () -> conversation.resume(() -> ask(prompt)));
    } finally {
      client.answered();
    }
  }

  private Prompt guarded(Prompt given) {
    Prompt prompt = ToolGuardingOptions.plain(given);
    OfferedTools.guard(prompt, tools);
    return prompt;
  }

  /** An advisor's parameters reach only advisors, so it is not even known whether one was set. */
  private Conversation conversationOf(ClientCall client, Prompt prompt, ContextView subscribers) {
    Conversation conversation = client.asking(prompt, subscribers);
    if (conversation.runId() == null && !warnedOfRunId.getAndSet(true)) {
      log.warn(
          "A ChatClient that was made by hand has tools and no open run. It cannot read the advisor"
              + " parameter AgentRun.ID. If you set that, use the injected ChatClient.Builder,"
              + " or pass yours through the ChatClientBuilderConfigurer bean:"
              + " configurer.configure(ChatClient.builder(model)).");
    }
    return conversation;
  }

  private ChatResponse ask(Prompt prompt) {
    return chain.call(
        place -> {
          ChainedChatModel link = links.get(place);
          return answerOf(link, link.call(promptFor(link, prompt)));
        });
  }

  @Override
  public Flux<ChatResponse> stream(Prompt given) {
    Prompt prompt = guarded(given);
    // Each takes the run from this thread now, and sends nothing until it is subscribed to.
    List<Flux<ChatResponse>> streams =
        links.stream().map(link -> link.stream(promptFor(link, prompt))).toList();
    Flux<ChatResponse> answer =
        ToolLoop.ask(prompt, Flux.defer(() -> stream(streams, chain.walk())));
    ClientCall client = ClientCall.of(prompt);
    return client == null
        ? answer
        : answer
            .doOnTerminate(client::answered)
            .doOnCancel(client::answered)
            .contextWrite(
                context ->
                    context.putAllMap(conversationOf(client, prompt, context).reactorContext()));
  }

  private Flux<ChatResponse> stream(List<Flux<ChatResponse>> streams, ModelChain.Walk walk) {
    ChainedChatModel link = links.get(walk.place());
    AtomicBoolean begun = new AtomicBoolean();
    return streams
        .get(walk.place())
        .doOnNext(chunk -> begun.set(true))
        .map(chunk -> answerOf(link, chunk))
        .onErrorResume(
            failure -> !begun.get(),
            failure ->
                walk.movesOnAfter(failure) ? stream(streams, walk) : Flux.error(walk.failure()));
  }

  private Prompt promptFor(ChainedChatModel link, Prompt prompt) {
    Prompt own = new Prompt(prompt.getInstructions(), optionsFor(link, prompt.getOptions()));
    return links.size() == 1 ? own : link.dialect.inChain(own, link.guard.entry().bean());
  }

  private @Nullable ChatOptions optionsFor(ChainedChatModel link, @Nullable ChatOptions request) {
    ChainedChatModel first = links.get(0);
    if (request == null) {
      return link.dialect.hasSdk() || link.guard.entry().model() != null ? link.options() : null;
    }
    boolean fitsFirst =
        !first.dialect.hasSdk() || Dialect.of(request).getClass() == first.dialect.getClass();
    if (link == first && fitsFirst) {
      return request;
    }
    if (link.bean == first.bean && fitsFirst) {
      return link.named(request.mutate().model(link.bean.getOptions().getModel()).build());
    }
    ChatOptions carried =
        new OptionsConverter(request, first.options()).onto(link.options(), link.dialect);
    // Portable options can only mean the first model by a name.
    return link == first && !Dialect.of(request).hasSdk() && request.getModel() != null
        ? link.dialect.withModel(carried, request.getModel())
        : carried;
  }

  private ChatResponse answerOf(ChainedChatModel link, ChatResponse response) {
    if (links.size() == 1) {
      return response;
    }
    link.dialect.answeredInChain(response, link.guard.entry().bean());
    return ChatResponse.builder()
        .from(response)
        .metadata(DOMAIN, link.guard.entry().domain())
        .build();
  }
}
