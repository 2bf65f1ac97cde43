package dev.agentresilience.springai.resume;

import dev.agentresilience.agent.Conversation;
import dev.agentresilience.agent.Turn;
import dev.agentresilience.journal.RecordedAnswer;
import dev.agentresilience.springai.answer.AnswerChunks;
import dev.agentresilience.springai.answer.AnswerCodec;
import dev.agentresilience.springai.answer.NotRecordableException;
import dev.agentresilience.springai.provider.MessageParts;
import dev.agentresilience.springai.provider.TokenUsages;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.value.ValueCodec;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.metadata.EmptyUsage;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.util.StringUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Gives a conversation its next answer from the journal, or asks for it and records it. */
public final class RecordedTurns {
  private static final Log log = LogFactory.getLog(RecordedTurns.class);

  final PromptSetting settings;
  private final AnswerCodec codec;
  private final AtomicBoolean hasWarned = new AtomicBoolean();

  public RecordedTurns(ValueCodec values) {
    codec = new AnswerCodec(values);
    settings = new PromptSetting(values);
  }

  /** For a conversation that no advisor has seen, which is known by its first prompt. */
  public ChatResponse call(Conversation conversation, Prompt prompt, Supplier<ChatResponse> model) {
    identifyOnce(conversation, prompt);
    return call(conversation, model);
  }

  public Flux<ChatResponse> stream(
      Conversation conversation, Prompt prompt, Flux<ChatResponse> model) {
    identifyOnce(conversation, prompt);
    return stream(conversation, model);
  }

  private void identifyOnce(Conversation conversation, Prompt prompt) {
    if (!conversation.isRecorded()) {
      Questions.identify(conversation, prompt, settings);
    }
  }

  public ChatResponse call(Conversation conversation, Supplier<ChatResponse> model) {
    return StoreFailures.await(conversation.nextTurn()).answer(model, this::write, this::read);
  }

  public Flux<ChatResponse> stream(Conversation conversation, Flux<ChatResponse> model) {
    return Mono.defer(() -> offStoreThread(conversation.nextTurn()))
        .flatMapMany(
            turn -> {
              RecordedAnswer recorded = turn.recorded();
              return recorded != null
                  ? Flux.fromIterable(AnswerChunks.of(read(recorded)))
                  : new LiveStream(turn).of(model);
            });
  }

  /** The application's code must not run on the thread that serves the store. */
  private static <T> Mono<T> offStoreThread(CompletableFuture<T> reply) {
    boolean isDone = reply.isDone();
    Mono<T> value = Mono.fromFuture(reply, true);
    return isDone ? value : value.publishOn(Schedulers.boundedElastic());
  }

  /**
   * Passes chunks on as they come, but holds back tool calls and the end until the answer is
   * recorded, since a subscriber may act on them before the stream completes.
   */
  private final class LiveStream {
    private final Turn turn;
    private final AnswerChunks answer = new AnswerChunks();
    private final List<ChatResponse> held = new ArrayList<>();
    private final AtomicBoolean hasEnded = new AtomicBoolean();
    private @Nullable Throwable failure;

    LiveStream(Turn turn) {
      this.turn = turn;
    }

    Flux<ChatResponse> of(Flux<ChatResponse> model) {
      // The aggregator would log the failure once more.
      return answer
          .watch(model.doOnError(thrown -> failure = thrown).onErrorComplete())
          .filter(chunk -> !hold(chunk))
          .concatWith(Flux.defer(this::end))
          .doOnCancel(() -> fail(new CancellationException("The stream was cancelled")));
    }

    private boolean hold(ChatResponse chunk) {
      Generation result = chunk.getResult();
      boolean isEnd =
          result != null
              && StringUtils.hasText(result.getMetadata().getFinishReason())
              && !StringUtils.hasLength(result.getOutput().getText());
      return (isEnd || chunk.hasToolCalls() || !held.isEmpty()) && held.add(chunk);
    }

    private Flux<ChatResponse> end() {
      if (failure != null) {
        fail(failure);
        return Flux.error(failure);
      }
      if (hasEnded.getAndSet(true)) {
        return Flux.empty();
      }
      RecordedAnswer own = write(answer.whole());
      return offStoreThread(turn.record(own))
          .flatMapMany(
              first -> first.equals(own) ? Flux.fromIterable(held) : Flux.error(turn.lost()));
    }

    private void fail(Throwable cause) {
      if (!hasEnded.getAndSet(true)) {
        turn.failed(cause);
      }
    }
  }

  private RecordedAnswer write(ChatResponse answer) {
    String json = null;
    try {
      json = codec.write(answer);
    } catch (NotRecordableException notWhole) {
      if (!hasWarned.getAndSet(true)) {
        log.warn(
            "A model's answer cannot be recorded whole, because %s. After a crash or an approval its conversation is asked afresh.%s"
                .formatted(
                    notWhole.getMessage(),
                    MessageParts.exist()
                        ? ""
                        : " Upgrade to Spring AI 2.1, which keeps a model's reasoning in a form that can be stored."));
      }
    }
    TokenUsages.Counts tokens =
        TokenUsages.of(
            Objects.requireNonNullElseGet(answer.getMetadata().getUsage(), EmptyUsage::new));
    return new RecordedAnswer(
        AnswerCodec.FORMAT,
        json,
        Objects.toString(answer.getMetadata().getModel(), ""),
        tokens.limitedInput(),
        tokens.output());
  }

  private ChatResponse read(RecordedAnswer recorded) {
    return codec.read(recorded.jsonIn(AnswerCodec.FORMAT), recorded.model());
  }
}
