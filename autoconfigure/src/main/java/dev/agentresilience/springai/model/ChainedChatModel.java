package dev.agentresilience.springai.model;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import dev.agentresilience.ToolCall;
import dev.agentresilience.call.CurrentToolCall;
import dev.agentresilience.model.GuardedModel;
import dev.agentresilience.model.GuardedModel.Tokens;
import dev.agentresilience.spend.BilledTokens;
import dev.agentresilience.springai.provider.Dialect;
import dev.agentresilience.springai.provider.RequestCredentials;
import dev.agentresilience.springai.provider.RoundTrip;
import dev.agentresilience.springai.provider.TokenUsages;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.metadata.Usage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import reactor.core.publisher.Flux;

/** One bean of the chain: its round trips, each with the prompt as that bean needs it. */
final class ChainedChatModel {
  final ChatModel bean;
  final Dialect dialect;
  final GuardedModel guard;
  private final RequestCredentials credentials;

  ChainedChatModel(ChatModel bean, GuardedModel guard) {
    this.bean = bean;
    this.guard = guard;
    dialect = Dialect.of(bean.getOptions());
    credentials = new RequestCredentials(bean, dialect);
  }

  /** The bean's own options, under the model that the list names. */
  ChatOptions options() {
    return named(bean.getOptions());
  }

  boolean hasOwnKey(Prompt prompt) {
    return credentials.digestOf(prompt.getOptions()) != null;
  }

  String author() {
    return dialect.author(guard.entry());
  }

  ChatOptions named(ChatOptions options) {
    String model = guard.entry().model();
    return model == null ? options : dialect.withModel(options, model);
  }

  ChatResponse call(Prompt given) {
    Prompt prompt = bounded(given);
    return guard.call(
        tokens(prompt),
        () -> {
          ToolCall attempt = ToolCall.current();
          RoundTrip trip = new RoundTrip(dialect.hasSdk());
          ChatResponse response = trip.block(() -> bean.call(prompt));
          Usage usage = response.getMetadata().getUsage();
          if (TokenUsages.isReported(usage)) {
            TokenUsages.Counts counts = TokenUsages.of(usage, dialect);
            attempt.recordUsage(counts.limitedInput(), counts.output());
            CurrentToolCall.recordBill(attempt, billOf(response.getMetadata().getModel(), counts));
          }
          new AnswerSummary(prompt, dialect.hasSdk()).add(response).requireAnswer(trip.response());
          return response;
        });
  }

  Flux<ChatResponse> stream(Prompt given) {
    Prompt prompt = bounded(given);
    Tokens tokens = tokens(prompt);
    return guard.stream(
        tokens,
        () -> {
          RoundTrip trip = new RoundTrip(dialect.hasSdk());
          return new StreamedAnswer(trip, ToolCall.current(), dialect, prompt, tokens.input())
              .of(bean.stream(forStream(prompt, trip.id)));
        });
  }

  private Tokens tokens(Prompt prompt) {
    ChatOptions options = prompt.getOptions();
    Integer maxTokens = options == null ? null : dialect.maxTokens(options);
    ChatOptions own = bean.getOptions();
    return new Tokens(
        TokenUsages.estimate(prompt),
        options == null || maxTokens == null || maxTokens < 0
            ? -1
            : (long) maxTokens * dialect.answersOf(options),
        Tokens.nameOf(
            options == null ? null : dialect.modelOf(options),
            own == null ? null : dialect.modelOf(own)),
        credentials.digestOf(options));
  }

  /** Under a limit on money, a request with no most output could cost more than it has reserved. */
  private Prompt bounded(Prompt prompt) {
    Integer most = guard.maxOutput();
    if (most == null) {
      return prompt;
    }
    ChatOptions own = requireNonNullElseGet(bean.getOptions(), () -> ChatOptions.builder().build());
    ChatOptions options = requireNonNullElse(prompt.getOptions(), own);
    return new Prompt(
        prompt.getInstructions(),
        isBounded(options)
            ? options
            : dialect.withMaxTokens(options, isBounded(own) ? dialect.maxTokens(own) : most));
  }

  private boolean isBounded(ChatOptions options) {
    return requireNonNullElse(dialect.maxTokens(options), 0) > 0;
  }

  static BilledTokens billOf(@Nullable String model, TokenUsages.Counts counts) {
    return new BilledTokens(
        model, counts.input(), counts.cacheReads(), counts.cacheWrites(), counts.output());
  }

  private Prompt forStream(Prompt prompt, String id) {
    ChatOptions options = prompt.getOptions();
    return options == null
        ? prompt
        : new Prompt(prompt.getInstructions(), dialect.forStream(options, id));
  }
}
