package dev.agentresilience.langchain4j;

import dev.agentresilience.ToolCall;
import dev.agentresilience.model.GuardedModel.Tokens;
import dev.agentresilience.quota.TokenEstimate;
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
      input += estimate(tool.toJson());
    }
    long own = maximumIn(request.parameters());
    return new Tokens(input, own < 0 ? maximumIn(defaults) : own);
  }

  private static long maximumIn(@Nullable ChatRequestParameters parameters) {
    if (parameters == null) {
      return -1;
    }
    Integer common = parameters.maxOutputTokens();
    return common != null ? common : providersOwn(parameters, "maxCompletionTokens");
  }

  static void recordUsage(ToolCall attempt, ChatResponse response) {
    TokenUsage usage = response.tokenUsage();
    if (usage == null || usage.inputTokenCount() == null) {
      return;
    }
    attempt.recordUsage(inputOf(usage), outputOf(usage));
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
    var method = BeanUtils.findMethod(source.getClass(), accessor);
    if (method == null) {
      return -1;
    }
    ReflectionUtils.makeAccessible(method);
    return ReflectionUtils.invokeMethod(method, source) instanceof Number count
        ? count.longValue()
        : -1;
  }

  private static long estimate(ChatMessage message) {
    if (message instanceof SystemMessage system) {
      return estimate(system.text());
    }
    if (message instanceof AiMessage answer) {
      return estimate(answer.text())
          + answer.toolExecutionRequests().stream()
              .mapToLong(call -> estimate(call.arguments()))
              .sum();
    }
    if (message instanceof ToolExecutionResultMessage result) {
      return estimate(result.contents());
    }
    return message instanceof UserMessage user ? estimate(user.contents()) : 0;
  }

  private static long estimate(List<Content> contents) {
    return contents.stream()
        .mapToLong(content -> content instanceof TextContent text ? estimate(text.text()) : 0)
        .sum();
  }

  static long estimate(@Nullable String text) {
    return text == null ? 0 : TokenEstimate.of(text);
  }
}
