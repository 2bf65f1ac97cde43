package dev.agentresilience.springai.model;

import dev.agentresilience.model.AnswerCheck;
import dev.agentresilience.model.ResponseEnds;
import dev.agentresilience.springai.provider.TokenUsages;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.metadata.EmptyUsage;
import org.springframework.ai.chat.metadata.Usage;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.util.CollectionUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.StringUtils;

/** What {@link AnswerCheck} needs to know of a response, or of the chunks of one. */
final class AnswerSummary {
  private static final String OLLAMA_DONE = "done";
  private static final String GEMINI_USAGE = "GoogleGenAiUsage";

  private final AnswerCheck check;
  private boolean isOfProvider;
  private boolean isUndone;
  private boolean hasChoice;
  private boolean hasContent;
  private boolean hasToolCalls;
  private @Nullable String finishReason;
  private @Nullable Usage usage;

  AnswerSummary(Prompt prompt, boolean isOfProvider) {
    this.isOfProvider = isOfProvider;
    List<Message> messages = prompt.getInstructions();
    ChatOptions options = prompt.getOptions();
    check =
        new AnswerCheck(
            CollectionUtils.lastElement(messages) instanceof ToolResponseMessage
                || (options != null && !CollectionUtils.isEmpty(options.getStopSequences())));
  }

  AnswerSummary add(ChatResponse chunk) {
    if (TokenUsages.isReported(chunk.getMetadata().getUsage())) {
      usage = chunk.getMetadata().getUsage();
    }
    isOfProvider |= !(chunk.getMetadata().getUsage() instanceof EmptyUsage);
    if (chunk.getMetadata().get(OLLAMA_DONE) instanceof Boolean done) {
      isUndone = !done;
    }
    for (Generation choice : chunk.getResults()) {
      AssistantMessage message = choice.getOutput();
      hasChoice = true;
      hasToolCalls |= message.hasToolCalls();
      hasContent |=
          message.hasToolCalls()
              || StringUtils.hasLength(message.getText())
              || !message.getMedia().isEmpty()
              || !ObjectUtils.isEmpty(message.getMetadata().get("refusal"));
      if (StringUtils.hasText(choice.getMetadata().getFinishReason())) {
        finishReason = choice.getMetadata().getFinishReason();
      }
    }
    return this;
  }

  /** The last that was reported. */
  @Nullable Usage usage() {
    return usage;
  }

  boolean hasToolCalls() {
    return hasToolCalls;
  }

  /**
   * Whether a stream has ended as its protocol says. Text needs only the last line, but a tool call
   * needs a finish reason or the usage too, since a gateway may end half a call with that line.
   */
  boolean isWhole(@Nullable ResponseEnds response) {
    if (finishReason != null || (response != null && response.finishReason() != null)) {
      return true;
    }
    // Spring AI 2.0 drops a finish reason that it does not know, and the usage comes after it.
    return response == null
        ? usage != null && hasContent
        : response.isDone() && (!hasToolCalls || usage != null);
  }

  void requireAnswer(@Nullable ResponseEnds response) {
    if (isUndone) {
      throw AnswerCheck.cutShort(response);
    }
    // Gemini gives no candidate for a prompt that it has blocked, and Spring AI drops the reason.
    boolean isBlocked =
        !hasChoice && usage != null && usage.getClass().getSimpleName().equals(GEMINI_USAGE);
    // The application's own model need not give a reason or count its tokens.
    boolean isOwn = hasChoice && !isOfProvider && usage == null && finishReason == null;
    if (!isBlocked && !isOwn) {
      long outputTokens = usage == null ? 0 : TokenUsages.count(usage.getCompletionTokens());
      check.require(new AnswerCheck.Answer(hasContent, finishReason, outputTokens), response);
    }
  }
}
