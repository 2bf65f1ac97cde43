package dev.agentresilience.springai.model;

import dev.agentresilience.ToolCall;
import dev.agentresilience.model.GuardedModel;
import dev.agentresilience.model.GuardedModel.Tokens;
import dev.agentresilience.springai.provider.Dialect;
import dev.agentresilience.springai.provider.RoundTrip;
import dev.agentresilience.springai.provider.TokenUsages;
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

  ChainedChatModel(ChatModel bean, GuardedModel guard) {
    this.bean = bean;
    this.guard = guard;
    dialect = Dialect.of(bean.getOptions());
  }

  /** The bean's own options, under the model that the list names. */
  ChatOptions options() {
    return named(bean.getOptions());
  }

  String author() {
    return dialect.author(guard.entry());
  }

  ChatOptions named(ChatOptions options) {
    String model = guard.entry().model();
    return model == null ? options : dialect.withModel(options, model);
  }

  ChatResponse call(Prompt prompt) {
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
          }
          new AnswerSummary(prompt, dialect.hasSdk()).add(response).requireAnswer(trip.response());
          return response;
        });
  }

  Flux<ChatResponse> stream(Prompt prompt) {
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
    return new Tokens(
        TokenUsages.estimate(prompt), maxTokens == null || maxTokens < 0 ? -1 : maxTokens);
  }

  private Prompt forStream(Prompt prompt, String id) {
    ChatOptions options = prompt.getOptions();
    return options == null
        ? prompt
        : new Prompt(prompt.getInstructions(), dialect.forStream(options, id));
  }
}
