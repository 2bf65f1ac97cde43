package dev.agentresilience.springai.model;

import dev.agentresilience.model.Guarded;
import dev.agentresilience.model.GuardedModel;
import dev.agentresilience.model.ModelChain;
import dev.agentresilience.springai.conversation.ConversationFinder;
import dev.agentresilience.springai.conversation.OfferedTools;
import dev.agentresilience.springai.conversation.ToolGuardingOptions;
import dev.agentresilience.springai.provider.Dialect;
import dev.agentresilience.springai.provider.EqualOptions;
import dev.agentresilience.springai.provider.OptionsConverter;
import dev.agentresilience.springai.provider.PortableHistory;
import dev.agentresilience.tool.listed.ModelTools;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.beans.factory.BeanFactory;
import reactor.core.publisher.Flux;

/**
 * The guard of one {@code ChatModel} bean, or a chain of them. It sits below {@code ChatClient}'s
 * loop of tool calls, so a retry or a change of model invokes no tool again.
 */
public final class GuardedChatModel implements ChatModel, Guarded {

  /** In the metadata of a chain's answer: the domain of the model that gave it. */
  static final String DOMAIN = "agent.resilience.domain";

  private final ModelChain chain;
  private final ModelTools tools;
  private final ConversationFinder calls;
  private final List<ChainedChatModel> models = new ArrayList<>();

  public GuardedChatModel(
      ModelChain chain, BeanFactory beans, Function<String, ChatModel> beanNamed) {
    this.chain = chain;
    tools = beans.getBean(ModelTools.class);
    calls = new ConversationFinder(tools);
    for (GuardedModel guard : chain.models()) {
      models.add(new ChainedChatModel(beanNamed.apply(guard.entry().bean()), guard));
    }
  }

  @Override
  public ChatOptions getOptions() {
    return ToolGuardingOptions.of(models.get(0).options(), tools);
  }

  @Override
  public ChatResponse call(Prompt given) {
    Prompt prompt = guarded(given);
    return calls.call(prompt, () -> ask(prompt));
  }

  private Prompt guarded(Prompt given) {
    Prompt prompt = ToolGuardingOptions.plain(given);
    OfferedTools.guard(prompt, tools);
    return prompt;
  }

  private ChatResponse ask(Prompt prompt) {
    return chain.call(
        authorsIn(prompt),
        models.get(0).hasOwnKey(prompt),
        index -> {
          ChainedChatModel model = models.get(index);
          return answerOf(model, promptsFor(model, prompt).call());
        });
  }

  @Override
  public Flux<ChatResponse> stream(Prompt given) {
    Prompt prompt = guarded(given);
    // Each takes the run from this thread now, and sends nothing until it is subscribed to.
    List<Flux<ChatResponse>> streams =
        models.stream().map(model -> promptsFor(model, prompt).stream()).toList();
    return calls.stream(
        prompt,
        Flux.defer(
            () ->
                stream(streams, chain.start(authorsIn(prompt), models.get(0).hasOwnKey(prompt)))));
  }

  private Flux<ChatResponse> stream(
      List<Flux<ChatResponse>> streams, ModelChain.Position position) {
    ChainedChatModel model = models.get(position.index());
    AtomicBoolean begun = new AtomicBoolean();
    return streams
        .get(position.index())
        .doOnNext(chunk -> begun.set(true))
        .doOnComplete(position::answered)
        .map(chunk -> answerOf(model, chunk))
        .onErrorResume(
            failure -> !begun.get(),
            failure ->
                position.movesOnAfter(failure)
                    ? stream(streams, position)
                    : Flux.error(position.failure()));
  }

  /** The marks last through a durable run's journal, so a resumed one stays where it was. */
  private List<String> authorsIn(Prompt prompt) {
    return models.size() == 1
        ? List.of()
        : prompt.getInstructions().stream()
            .map(message -> message.getMetadata().get(DOMAIN))
            .filter(Objects::nonNull)
            .map(Object::toString)
            .toList();
  }

  private boolean isEqualOfFirst(ChainedChatModel model) {
    return model.guard.entry().isEqualTo(models.get(0).guard.entry());
  }

  private StandInPrompts promptsFor(ChainedChatModel model, Prompt prompt) {
    Prompt own =
        PortableHistory.of(
            new Prompt(prompt.getInstructions(), optionsFor(model, prompt.getOptions())),
            model.dialect,
            models.size() == 1 ? null : model.author());
    ChatOptions carried = own.getOptions();
    List<Prompt> prompts =
        isEqualOfFirst(model) || carried == null
            ? List.of(own)
            : OptionsConverter.fromCarriedToOwn(carried, model.options(), model.dialect).stream()
                .map(options -> new Prompt(own.getInstructions(), options))
                .toList();
    return new StandInPrompts(model, prompts, chain);
  }

  private @Nullable ChatOptions optionsFor(ChainedChatModel model, @Nullable ChatOptions request) {
    ChainedChatModel first = models.get(0);
    if (request == null) {
      return model.dialect.hasSdk() || model.guard.entry().model() != null ? model.options() : null;
    }
    boolean fitsFirst =
        !first.dialect.hasSdk() || Dialect.of(request).getClass() == first.dialect.getClass();
    if (model.guard.entry().equals(first.guard.entry()) && fitsFirst) {
      return request;
    }
    ChatOptions whole =
        isEqualOfFirst(model) ? EqualOptions.of(request, first.options(), model.options()) : null;
    if (whole != null) {
      return whole;
    }
    if (model.bean == first.bean && fitsFirst) {
      return model.named(request.mutate().model(model.bean.getOptions().getModel()).build());
    }
    ChatOptions carried =
        new OptionsConverter(request, first.options()).onto(model.options(), model.dialect);
    // Portable options can only mean the first model by a name.
    return isEqualOfFirst(model) && !Dialect.of(request).hasSdk() && request.getModel() != null
        ? model.dialect.withModel(carried, request.getModel())
        : carried;
  }

  private ChatResponse answerOf(ChainedChatModel model, ChatResponse response) {
    if (models.size() == 1) {
      return response;
    }
    PortableHistory.markAuthor(response, model.author());
    String domain = model.guard.entry().domain();
    response.getResults().forEach(each -> each.getOutput().getMetadata().put(DOMAIN, domain));
    return ChatResponse.builder().from(response).metadata(DOMAIN, domain).build();
  }
}
