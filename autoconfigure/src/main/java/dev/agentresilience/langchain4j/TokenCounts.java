package dev.agentresilience.langchain4j;

import static org.springframework.util.ReflectionUtils.invokeMethod;

import dev.agentresilience.ToolCall;
import dev.agentresilience.call.CurrentToolCall;
import dev.agentresilience.langchain4j.chain.CarriedParameters;
import dev.agentresilience.model.GuardedModel.Tokens;
import dev.agentresilience.quota.TokenEstimate;
import dev.agentresilience.spend.BilledTokens;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ChatRequestParameters;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.output.TokenUsage;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ReflectionUtils;

/** Estimates the tokens of a request, and reads those of its answer. */
final class TokenCounts {
  private TokenCounts() {}

  static Tokens of(ChatRequest request, @Nullable ChatRequestParameters defaults) {
    long input = request.messages().stream().mapToLong(TokenCounts::estimate).sum();
    for (ToolSpecification tool :
        Objects.requireNonNullElse(request.toolSpecifications(), List.<ToolSpecification>of())) {
      input += TokenEstimate.of(tool.toJson());
    }
    long own = maximumIn(request.parameters());
    long most = own < 0 ? maximumIn(defaults) : own;
    long answers = Math.max(answersIn(request.parameters()), answersIn(defaults));
    return new Tokens(input, most < 0 ? most : most * answers, modelOf(request, defaults));
  }

  /** OpenAI's {@code n}, for which LangChain4j has no parameter of its own. */
  private static int answersIn(@Nullable ChatRequestParameters parameters) {
    return parameters != null
            && valueOf(parameters, "customParameters") instanceof Map<?, ?> custom
            && custom.get("n") instanceof Number answers
        ? Math.max(1, answers.intValue())
        : 1;
  }

  /**
   * Under a limit on money, a request with no most output could cost more than it has reserved.
   *
   * @param most null while there is no such limit
   */
  static ChatRequest bounded(
      ChatRequest request, @Nullable ChatRequestParameters defaults, @Nullable Integer most) {
    if (most == null || maximumIn(request.parameters()) > 0 || maximumIn(defaults) > 0) {
      return request;
    }
    return request.toBuilder()
        .parameters(CarriedParameters.withLimit(request.parameters(), most, defaults))
        .build();
  }

  static String modelOf(@Nullable ChatRequest request, @Nullable ChatRequestParameters defaults) {
    return Tokens.nameOf(
        request == null ? null : request.modelName(),
        defaults == null ? null : defaults.modelName());
  }

  private static long maximumIn(@Nullable ChatRequestParameters parameters) {
    if (parameters == null) {
      return -1;
    }
    Integer common = parameters.maxOutputTokens();
    return common != null ? common : providersOwn(parameters, "maxCompletionTokens");
  }

  static void recordUsage(ToolCall attempt, ChatResponse response) {
    recordUsage(attempt, response, true);
  }

  /** The usage of a stream that was cut short is only what it had counted by then. */
  static void recordUsage(ToolCall attempt, ChatResponse response, boolean isFinal) {
    TokenUsage usage = response.tokenUsage();
    if (usage == null || usage.inputTokenCount() == null) {
      return;
    }
    attempt.recordUsage(inputOf(usage), outputOf(usage));
    if (isFinal) {
      CurrentToolCall.recordBill(attempt, billOf(response.modelName(), usage));
    }
  }

  /** OpenAI's and Gemini's input includes what a cache has served, and the others' does not. */
  private static BilledTokens billOf(@Nullable String model, TokenUsage usage) {
    long input = Math.max(0, Objects.requireNonNullElse(usage.inputTokenCount(), 0));
    Object details = valueOf(usage, "inputTokensDetails");
    long included =
        Math.max(
            0,
            details == null
                ? providersOwn(usage, "cachedContentTokenCount")
                : providersOwn(details, "cachedTokens"));
    return new BilledTokens(
        model,
        Math.max(0, input - included),
        included + Math.max(0, providersOwn(usage, "cacheReadInputTokens")),
        inputOf(usage) - input,
        outputOf(usage));
  }

  /**
   * Anthropic's and Bedrock's input leaves out both kinds of cached token, and only writes count
   * for limits.
   */
  static long inputOf(TokenUsage usage) {
    return Math.max(0, Objects.requireNonNullElse(usage.inputTokenCount(), 0))
        + Math.max(0, providersOwn(usage, "cacheCreationInputTokens"))
        + Math.max(0, providersOwn(usage, "cacheWriteInputTokens"));
  }

  /** Gemini's output leaves out its thinking. */
  static long outputOf(TokenUsage usage) {
    return Math.max(0, Objects.requireNonNullElse(usage.outputTokenCount(), 0))
        + Math.max(0, providersOwn(usage, "thoughtsTokenCount"));
  }

  /** A count that only a provider's subclass has, whose library may be absent; else -1. */
  private static long providersOwn(Object source, String accessor) {
    return valueOf(source, accessor) instanceof Number count ? count.longValue() : -1;
  }

  private static @Nullable Object valueOf(Object source, String accessor) {
    var method = BeanUtils.findMethod(source.getClass(), accessor);
    if (method == null) {
      return null;
    }
    ReflectionUtils.makeAccessible(method);
    return invokeMethod(method, source);
  }

  private static long estimate(ChatMessage message) {
    if (message instanceof SystemMessage system) {
      return TokenEstimate.of(system.text());
    }
    if (message instanceof AiMessage answer) {
      return TokenEstimate.of(answer.text())
          + TokenEstimate.of(answer.thinking())
          + answer.toolExecutionRequests().stream()
              .mapToLong(call -> TokenEstimate.of(call.arguments()))
              .sum();
    }
    if (message instanceof ToolExecutionResultMessage result) {
      return estimate(result.contents());
    }
    return message instanceof UserMessage user ? estimate(user.contents()) : 0;
  }

  private static long estimate(List<Content> contents) {
    return contents.stream()
        .mapToLong(
            content -> content instanceof TextContent text ? TokenEstimate.of(text.text()) : 0)
        .sum();
  }
}
