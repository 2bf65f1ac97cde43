package dev.agentresilience.springai.provider;

import dev.agentresilience.quota.TokenEstimate;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.metadata.Usage;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.definition.ToolDefinition;

/** Tokens as they are estimated before a round trip, and reported after it. */
public final class TokenUsages {
  private TokenUsages() {}

  /**
   * The tokens of one answer. No token is in two of the first four.
   *
   * @param input those of the prompt that were neither read from a cache nor written to one
   * @param output with the model's thinking
   * @param limitedInput the input as the provider's limit counts it
   */
  public record Counts(
      long input, long output, long cacheReads, long cacheWrites, long limitedInput) {}

  /** Where it is not known which model answered. */
  public static Counts of(Usage usage) {
    return of(usage, Dialect.ofUsage(usage));
  }

  public static Counts of(Usage usage, Dialect dialect) {
    long reads = count(usage.getCacheReadInputTokens());
    long writes = count(usage.getCacheWriteInputTokens());
    long prompt = dialect.promptTokens(usage);
    long input = dialect.promptIncludesCache() ? Math.max(0, prompt - reads - writes) : prompt;
    // Gemini, by either protocol, reports its thinking only in the total.
    long output =
        Math.max(
            count(usage.getCompletionTokens()),
            count(usage.getTotalTokens()) - input - reads - writes);
    return new Counts(
        input, output, reads, writes, input + writes + (dialect.limitsCacheReads() ? reads : 0));
  }

  /** Spring AI gives zeros where the provider said nothing. */
  public static boolean isReported(@Nullable Usage usage) {
    return usage != null && count(usage.getPromptTokens()) + count(usage.getCompletionTokens()) > 0;
  }

  public static long count(@Nullable Number tokens) {
    return tokens == null ? 0 : Math.max(0, tokens.longValue());
  }

  /** Images and documents are left out, and so count only once the usage is reported. */
  public static long estimate(Prompt prompt) {
    long tokens = prompt.getInstructions().stream().mapToLong(TokenUsages::estimate).sum();
    for (ToolCallback callback : OptionsConverter.toolsOf(prompt.getOptions())) {
      ToolDefinition tool = callback.getToolDefinition();
      tokens +=
          TokenEstimate.of(tool.name())
              + TokenEstimate.of(tool.description())
              + TokenEstimate.of(tool.inputSchema());
    }
    return tokens;
  }

  public static long estimate(Message message) {
    long tokens = TokenEstimate.of(message.getText());
    if (message instanceof AssistantMessage answer) {
      tokens += TokenEstimate.of(MessageParts.reasoningText(answer));
      tokens +=
          answer.getToolCalls().stream()
              .mapToLong(call -> TokenEstimate.of(call.arguments()))
              .sum();
    } else if (message instanceof ToolResponseMessage results) {
      tokens +=
          results.getResponses().stream()
              .mapToLong(each -> TokenEstimate.of(each.responseData()))
              .sum();
    }
    return tokens;
  }
}
