package dev.agentresilience.springai.model;

import dev.agentresilience.ToolCall;
import dev.agentresilience.call.CurrentToolCall;
import dev.agentresilience.model.AnswerCheck;
import dev.agentresilience.spend.BilledTokens;
import dev.agentresilience.springai.provider.Dialect;
import dev.agentresilience.springai.provider.MessageParts;
import dev.agentresilience.springai.provider.RoundTrip;
import dev.agentresilience.springai.provider.TokenUsages;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.metadata.Usage;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.util.ObjectUtils;
import org.springframework.util.StringUtils;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/**
 * The stream of one attempt. It holds back the chunks that show nothing until one does, so that a
 * retry stays possible and unseen; fails if it is cut short; and records its usage.
 */
final class StreamedAnswer {
  private static final int MAX_HELD_CHUNKS = 64;

  /** Under these keys the models pass on reasoning and refusals, with no text. */
  private static final List<String> SHOWN_METADATA =
      List.of("thinking", "signature", "data", "reasoningContent", "refusal");

  private final RoundTrip trip;
  private final ToolCall attempt;
  private final Dialect dialect;
  private final AnswerSummary summary;
  private final long estimatedInput;
  private final List<ChatResponse> held = new ArrayList<>();
  private boolean begun;
  private boolean isUsageRecorded;
  private boolean hasCompleted;
  private long estimatedOutput;
  private @Nullable String model;

  StreamedAnswer(
      RoundTrip trip, ToolCall attempt, Dialect dialect, Prompt prompt, long estimatedInput) {
    this.trip = trip;
    this.attempt = attempt;
    this.dialect = dialect;
    summary = new AnswerSummary(prompt, dialect.hasSdk());
    this.estimatedInput = estimatedInput;
  }

  Flux<ChatResponse> of(Flux<ChatResponse> chunks) {
    Flux<ChatResponse> sent = trip.subscribing(chunks);
    return (dialect.streamBlocks() ? sent.subscribeOn(Schedulers.boundedElastic()) : sent)
        // Without the interceptor, closing the SDK's stream blocks until its next byte.
        .cancelOn(Schedulers.boundedElastic())
        .doFirst(trip::streamBegins)
        // Reactor would log the error that hanging up causes, as nobody is left to take it.
        .onErrorResume(
            failure -> trip.isAbandoned() ? Flux.never() : Flux.error(trip.realFailureOf(failure)))
        .concatMap(chunk -> Flux.fromIterable(take(chunk)))
        .concatWith(Flux.defer(this::end))
        .doOnTerminate(() -> recordUsage(false))
        .doOnCancel(
            () -> {
              // In this order, or the closed connection's error could end the stream first.
              recordUsage(true);
              trip.abandon();
            });
  }

  /** Returns the chunks that may now be passed on. */
  private synchronized List<ChatResponse> take(ChatResponse chunk) {
    if (StringUtils.hasText(chunk.getMetadata().getModel())) {
      model = chunk.getMetadata().getModel();
    }
    summary.add(chunk);
    boolean shows = false;
    for (Generation generation : chunk.getResults()) {
      String reason = generation.getMetadata().getFinishReason();
      AnswerCheck.requireNoFailure(reason, trip.response());
      shows |= shows(generation.getOutput());
      shows |= StringUtils.hasText(reason) && summary.hasToolCalls();
      estimatedOutput += TokenUsages.estimate(generation.getOutput());
    }
    held.add(chunk);
    begun |= shows || held.size() > MAX_HELD_CHUNKS;
    return begun ? release() : List.of();
  }

  /** A tool call shows nothing before its finish reason, and without one it is half a call. */
  private static boolean shows(AssistantMessage message) {
    return StringUtils.hasLength(message.getText())
        || !message.getMedia().isEmpty()
        || MessageParts.hasReasoning(message)
        || SHOWN_METADATA.stream()
            .anyMatch(key -> !ObjectUtils.isEmpty(message.getMetadata().get(key)));
  }

  private List<ChatResponse> release() {
    List<ChatResponse> chunks = List.copyOf(held);
    held.clear();
    return chunks;
  }

  private synchronized Flux<ChatResponse> end() {
    trip.warnUnlessIntercepted();
    if (dialect.hasSdk() && !summary.isWhole(trip.response())) {
      throw AnswerCheck.cutShort(trip.response());
    }
    hasCompleted = true;
    summary.requireAnswer(trip.response());
    return Flux.fromIterable(release());
  }

  /** Usage comes last, so a cancelled stream has only estimates. */
  private synchronized void recordUsage(boolean cancelled) {
    trip.streamEnds();
    if (isUsageRecorded) {
      return;
    }
    isUsageRecorded = true;
    Usage usage = summary.usage();
    TokenUsages.Counts counts = usage == null ? null : TokenUsages.of(usage, dialect);
    if (counts != null) {
      attempt.recordUsage(counts.limitedInput(), counts.output());
    } else if (cancelled) {
      attempt.recordUsage(estimatedInput, estimatedOutput);
    }
    recordBill(counts, cancelled);
  }

  /**
   * A stream that breaks, or is left before it shows anything, may have cost anything up to its
   * reservation. Some providers count as they go, so only a whole stream's usage is final.
   */
  private void recordBill(TokenUsages.@Nullable Counts counts, boolean cancelled) {
    if (counts != null && (hasCompleted || summary.isWhole(trip.response()))) {
      CurrentToolCall.recordBill(attempt, ChainedChatModel.billOf(model, counts));
    } else if (cancelled && begun) {
      BilledTokens known =
          counts == null
              ? new BilledTokens(model, estimatedInput, 0, 0, 0)
              : ChainedChatModel.billOf(model, counts);
      CurrentToolCall.recordBill(attempt, known.withOutputOfAtLeast(estimatedOutput));
    }
  }
}
