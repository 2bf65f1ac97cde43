package dev.agentresilience.agent;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.journal.RecordedAnswer;
import dev.agentresilience.journal.RecordedRound;
import dev.agentresilience.store.StoreFailures;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One request of a recorded conversation: its answer is replayed, or else asked for and recorded.
 */
public final class Turn {

  private final Conversation conversation;
  private final RecordedRound round;

  Turn(Conversation conversation, RecordedRound round) {
    this.conversation = conversation;
    this.round = round;
  }

  /** Null where the model must be asked. */
  public @Nullable RecordedAnswer recorded() {
    return round.recorded();
  }

  /**
   * Records a whole answer, before its tools are invoked. It gives the same object, or the answer
   * of a process that came first, with which the conversation must go on.
   */
  public CompletableFuture<RecordedAnswer> record(RecordedAnswer answer) {
    return conversation.endingOnFailure(round.record(answer));
  }

  /** Replays the answer, or asks the model and records that. It blocks. */
  public <A> A answer(
      Supplier<A> model, Function<A, RecordedAnswer> write, Function<RecordedAnswer, A> read) {
    RecordedAnswer recorded = recorded();
    if (recorded != null) {
      return read.apply(recorded);
    }
    A answer;
    try {
      answer = model.get();
    } catch (Throwable failure) {
      failed(failure);
      throw failure;
    }
    return awaitRecord(answer, write, read);
  }

  /** Waits for {@link #record}, and gives the answer with which the conversation goes on. */
  public <A> A awaitRecord(
      A answer, Function<A, RecordedAnswer> write, Function<RecordedAnswer, A> read) {
    RecordedAnswer own = write.apply(answer);
    RecordedAnswer first = StoreFailures.await(record(own));
    return first.equals(own) || first.json() == null ? answer : read.apply(first);
  }

  /** Ends a conversation that cannot go on with another's answer, having streamed its own. */
  public RuntimeException lost() {
    return conversation.end(
        new CallRejectedException(
            RejectionReason.IN_PROGRESS,
            "Another process works on the same run, and has recorded this answer first"));
  }

  /** Notes that the request has failed or was cancelled, so that it can be made again. */
  public void failed(Throwable failure) {
    conversation.interrupt(failure);
  }
}
